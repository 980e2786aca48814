// vmap: run the function once on placeholders for one example, then replay what it did with batch rules.
import { checkFunction, checkNoMore, checkOptions, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { check, wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { addressOf, adopt, type Tensor } from '../tensor/tensor.js';
import { receiveTensors, send } from '../tensor/transfer.js';
import { Structure } from '../tree/structure.js';
import { withTrace } from './trace.js';

/** A batch axis, or `null` for none. A tree of them gives each part of a value its own. */
export type Axes = number | null | readonly Axes[] | { readonly [key: string]: Axes } | ReadonlyMap<unknown, Axes>;

/** Options of `vmap`. */
export interface VmapOptions {
  /** The batch axis of every argument, or an array with one entry for each. By default 0. */
  inAxes?: Axes;
  /** Where the batch axis goes in the results. By default 0. */
  outAxes?: Axes;
}

const isAxis = (value: unknown): boolean => value === null || typeof value === 'number';

function checkAxis(name: string, axis: unknown, ndim: number, path: string): number {
  const whole = checkWhole('vmap', `each of ${name}, unless it is null,`, axis);
  if (whole < -ndim || whole >= ndim)
    fail('Index', 'vmap', `the axis ${whole} of ${name} is out of range for ${path}, which has ${ndim} dimensions`);
  return whole < 0 ? whole + ndim : whole;
}

export function moveDim(tensor: Tensor, from: number, to: number): Tensor {
  if (from === to) return tensor;
  const order = tensor.shape.map((_, dim) => dim).filter((dim) => dim !== from);
  order.splice(to, 0, from);
  return tensor.permute(order);
}

/** Each tensor with its batch axis in front, or `null` if it has none; and the size that those agree on. */
function findBatches(inputs: Structure, inAxes: Axes): [(Tensor | null)[], number] {
  const moved = new Map<Tensor, Tensor[]>(); // by axis, so that a tensor which is given twice is one batch
  const batches = inputs.align(inAxes, 'inAxes', isAxis).map((given, i) => {
    if (given === null) return null;
    const tensor = inputs.tensors[i];
    const axis = checkAxis('inAxes', given, tensor.ndim, inputs.paths[i]);
    const byAxis = moved.get(tensor) ?? [];
    byAxis[axis] ??= moveDim(tensor, axis, 0);
    moved.set(tensor, byAxis);
    return byAxis[axis];
  });
  const sizes = batches.flatMap((batch, i) => (batch ? [{ size: batch.shape[0], path: inputs.paths[i] }] : []));
  if (!sizes.length) fail('Argument', 'vmap', 'no argument is a tensor with a batch axis');
  const odd = sizes.find(({ size }) => size !== sizes[0].size);
  if (odd)
    fail(
      'Shape',
      'vmap',
      `the batch has ${sizes[0].size} examples in ${sizes[0].path}, but ${odd.size} in ${odd.path}. Give what is shared the axis null`,
    );
  return [batches, sizes[0].size];
}

function placeBatch(value: Tensor, example: Tensor, size: number, axis: unknown, path: string): Tensor {
  const isBatched = value.ndim > example.ndim;
  if (axis === null)
    return isBatched
      ? fail('Argument', 'vmap', `${path} differs by example, so its axis in outAxes cannot be null`)
      : value;
  return moveDim(
    isBatched ? value : value.expand([size, ...value.shape]),
    0,
    checkAxis('outAxes', axis, example.ndim + 1, path),
  );
}

function map(f: (...args: unknown[]) => unknown, args: unknown[], inAxes: Axes, outAxes: Axes): unknown {
  if (Array.isArray(inAxes) && inAxes.length !== args.length) {
    fail('Argument', 'vmap', `inAxes has ${inAxes.length} entries, but the call has ${args.length} arguments`);
  }
  const inputs = new Structure('vmap', 'data', args, 'arguments');
  const [batches, size] = findBatches(inputs, inAxes);
  return withTrace('vmap', 'staging', (staging) => {
    const exampleOf = (batch: Tensor) =>
      adopt(check('vmap', wasm.example_of(staging.address, addressOf('vmap', batch))));
    const standIns = new Map(Array.from(new Set(batches), (batch) => [batch, batch && exampleOf(batch)]));
    const examples = batches.map((batch, i) => standIns.get(batch) ?? inputs.tensors[i]);
    const keys = examples.map((example) => example.key);
    const outputs = new Structure(
      'vmap',
      'data',
      staging.run(() => f(...(inputs.rebuild(examples) as unknown[]))),
      'result',
    );
    const axes = outputs.align(outAxes, 'outAxes', isAxis);
    send('vmap', outputs.tensors);
    check('vmap', wasm.replay(staging.address, outputs.tensors.length));
    return outputs.rebuild(
      receiveTensors().map((value, i) => placeBatch(value, outputs.tensors[i], size, axes[i], outputs.paths[i])),
      () => examples.map((tensor, i) => ({ tensor, key: keys[i], by: inputs.tensors[i] })),
    );
  });
}

/**
 * Turns a function of one example into one of a batch, which runs as batched kernels. Each example draws its own random
 * numbers. Inside, a batched tensor has no values to read, and state cannot be written.
 * @example
 * ```js
 * const [rows, w] = [wg.tensor([[1, 2], [3, 4]]), wg.tensor([10, 1])];
 * // `rows` is batched along dim 0, and every example shares `w`.
 * const dots = wg.vmap((row, w) => row.dot(w), { inAxes: [0, null] });
 * console.log(dots(rows, w).toArray()); // [12, 34]
 * ```
 */
export function vmap<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: Args) => R,
  options?: VmapOptions,
  ...surplus: never[]
): (...args: Args) => R {
  checkNoMore('vmap', surplus);
  checkFunction('vmap', 'f', f);
  const { inAxes = 0, outAxes = 0 } = checkOptions('vmap', options, ['inAxes', 'outAxes']);
  return (...args) => within('vmap', () => map(f as never, args, inAxes, outAxes)) as R;
}

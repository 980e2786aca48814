// The tape as a first-class object.

import { checkFunction, checkNoMore, checkOptions, checkText, reject } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { isDifferentiable } from '../engine/dtype.js';
import { type Address, check, wasm } from '../engine/engine.js';
import { OWNED, Resource, within } from '../memory/scopes.js';
import { type Operation, operationAt } from '../ops/operation.js';
import { isParameter } from '../ops/state.js';
import { derivativeOrThrow, nameOf } from '../tensor/refusals.js';
import { addressOf, checkTensor, type Tensor } from '../tensor/tensor.js';
import { type Flow, send } from '../tensor/transfer.js';
import { unitSeed } from '../transforms/arguments.js';
import { type Backward, type Rules, registerRules } from '../transforms/rules.js';
import { type Seeds, Trace } from '../transforms/trace.js';
import { checkZeros, ZERO_OPTIONS, type ZeroOptions } from '../transforms/zeros.js';
import { fitDirection } from '../tree/direction.js';
import { type GradientMap, gradientMapOf } from '../tree/gradient-map.js';
import type { Gradient } from '../tree/gradient-types.js';
import { Structure } from '../tree/structure.js';
import { type TapeJSON, toDot, toJSON } from './export.js';
import { type Step, stepsOf } from './steps.js';

/** Options of a backward pass. */
export interface BackwardOptions extends ZeroOptions {
  /** The cotangent of the output. It may be left out where that has one element. */
  seed?: Tensor | number;
}

/** A node of the caller's own. */
export interface OwnOperation {
  /** The name that it has on the tape and in errors. */
  op: string;
  /** The tensors that the output depends on. */
  inputs: readonly Tensor[];
  /** The tensor that was computed from them. */
  output: Tensor;
  /** The derivative rule, as in `customOp`. */
  backward?: Backward;
}

/**
 * Records the operations that run inside it, so that they can be differentiated, listed and stepped through.
 * @example
 * ```js
 * const x = wg.tensor(3, { requiresGrad: true });
 * const tape = new wg.Tape();
 * const y = tape.run(() => x.mul(x).add(x));
 * console.log(tape.operations().map(({ op }) => op)); // ['mul', 'add']
 * console.log(tape.backward(y).get(x).item()); // 7
 * ```
 */
export class Tape {
  readonly #trace: Trace;
  readonly #resource: Resource;
  #isEnabled = true;

  constructor(...surplus: never[]) {
    checkNoMore('Tape', surplus);
    this.#trace = new Trace('Tape', 'tape');
    this.#trace.freeOnceForgotten();
    this.#resource = new Resource(() => this.#trace.free()).disposeWithScope();
  }

  #live(op: string): Trace {
    if (this.#resource.isDisposed)
      fail('Disposed', op, 'the tape was disposed of, by dispose() or at the end of a scope');
    return this.#trace;
  }

  /** Whether it records. A new tape does. */
  get isEnabled(): boolean {
    return this.#isEnabled;
  }

  /** Resumes recording. */
  enable(): void {
    wasm.trace_enable(this.#live('enable').address, true);
    this.#isEnabled = true;
  }

  /** Pauses recording, and keeps what there is. */
  disable(): void {
    wasm.trace_enable(this.#live('disable').address, false);
    this.#isEnabled = false;
  }

  /** Forgets every operation. */
  clear(): void {
    this.#live('clear').clear();
  }

  /** Runs `fn`, and records each operation in it that has an input which requires a gradient. */
  run<T>(fn: () => T, ...surplus: never[]): T {
    checkNoMore('run', surplus);
    return this.#live('run').run(fn);
  }

  /** What was recorded, oldest first. */
  operations(): Operation[] {
    const { address } = this.#live('operations');
    const known = new Map<Address, Operation>();
    return Array.from({ length: wasm.trace_length(address) }, (_, i) =>
      operationAt(wasm.trace_node(address, i) >>> 0, known),
    );
  }

  /** Records a node of the caller's own, if the tape is enabled, and gives its output. Use the output only afterwards. */
  record(operation: OwnOperation, ...surplus: never[]): Tensor {
    checkNoMore('record', surplus);
    const { op, inputs, output, backward } = checkOptions('record', operation, ['op', 'inputs', 'output', 'backward']);
    const name = checkText('record', 'op', op);
    if (!Array.isArray(inputs)) reject('record', 'inputs', 'an array of tensors', inputs);
    const slots = [
      checkTensor('record', 'output', output),
      ...Array.from(inputs, (input) => checkTensor('record', 'each input', input)),
    ];
    if (backward !== undefined) checkFunction('record', 'backward', backward);
    const trace = this.#live('record');
    const rules = { name, backward } as Rules;
    trace.rules.add(rules);
    send('record', slots, name);
    check('record', wasm.declare(trace.address, registerRules(rules), backward !== undefined, inputs.length));
    return slots[0];
  }

  #seeds(op: string, output: Tensor, seed: BackwardOptions['seed']): Seeds {
    if (!wasm.trace_holds(this.#live(op).address, addressOf(op, checkTensor(op, 'the output', output)))) {
      const why = 'the output is not on this tape';
      throw new VjpRefusal(
        'UnknownOutput',
        op,
        nameOf(output),
        why,
        `${why}. Compute ${nameOf(output)} inside run(), while the tape is enabled, from tensors with { requiresGrad: true }`,
      );
    }
    const cotangent = fitDirection(op, 'the seed', seed ?? null, output);
    return [[output, cotangent ?? unitSeed(op, output, 'Reduce it with sum() or mean(), or pass { seed }')]];
  }

  #sweep(
    op: string,
    output: Tensor,
    options: BackwardOptions | undefined,
    sources?: Tensor[],
  ): [Map<number, Flow>, boolean] {
    const given = checkOptions(op, options, ['seed', ...ZERO_OPTIONS]);
    const { allowZero, strongZeros } = checkZeros(op, given);
    return [this.#trace.reverse(this.#seeds(op, output, given.seed), sources, strongZeros), allowZero];
  }

  /** The gradient of `output` by every tensor on the tape, intermediates too. The tape stays as it is. */
  backward(output: Tensor, options?: BackwardOptions, ...surplus: never[]): GradientMap {
    checkNoMore('backward', surplus);
    return within('backward', () => {
      const [flows, allowZero] = this.#sweep('backward', output, options);
      return gradientMapOf(flows.values(), allowZero);
    });
  }

  /** The gradient of `output` by a value tree. It computes only the paths that lead there. */
  gradient<T>(output: Tensor, value: T, options?: BackwardOptions, ...surplus: never[]): Gradient<T> {
    checkNoMore('gradient', surplus);
    const structure = new Structure('gradient', 'gradient', value);
    // As in grad(), whole numbers are followed only when asked for directly, to say why they have no gradient.
    const isAsked = (leaf: Tensor) =>
      isDifferentiable(leaf.dtype) ? leaf.requiresGrad || !isParameter(leaf) : leaf === (value as unknown);
    return within('gradient', () => {
      const [flows, allowZero] = this.#sweep('gradient', output, options, structure.tensors.filter(isAsked));
      const gradients = structure.tensors.map((leaf, i) => {
        if (!isAsked(leaf)) return null;
        const name = () => leaf.name ?? (structure.paths[i] || nameOf(leaf));
        if (leaf.requiresGrad || !isDifferentiable(leaf.dtype))
          return derivativeOrThrow(flows.get(leaf.key) as Flow, name, allowZero);
        const why = 'it requires no gradient, so its uses were not recorded';
        throw new VjpRefusal(
          'NotDifferentiated',
          'gradient',
          name(),
          why,
          `the tape cannot differentiate by ${name()}: ${why}. Make it with { requiresGrad: true }, or wrap it in wg.aux()`,
        );
      });
      return structure.mirror(gradients) as Gradient<T>;
    });
  }

  /** The backward pass of `output`, one operation at a time. Each is computed when it is asked for. */
  steps(output: Tensor, options?: Pick<BackwardOptions, 'seed'>, ...surplus: never[]): Generator<Step, void> {
    checkNoMore('steps', surplus);
    const { seed } = checkOptions('steps', options, ['seed']);
    const sweep = within('steps', () => this.#trace.startReverse(this.#seeds('steps', output, seed)));
    return stepsOf(sweep, this.#trace.rules);
  }

  /** The tape as plain data, without the tensors' values. */
  toJSON(): TapeJSON {
    return within('toJSON', () => toJSON(this.operations()));
  }

  /** The tape in Graphviz's DOT language. */
  toDot(): string {
    return toDot(this.toJSON());
  }

  /** Frees the tape and what it holds. It is safe to repeat. */
  dispose(): void {
    this.#resource.dispose();
  }

  /** `dispose()`, for `using`. */
  [DISPOSE](): void {
    this.dispose();
  }

  /** @internal */
  get [OWNED](): Resource {
    return this.#resource;
  }
}

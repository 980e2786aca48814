// Clipping by the norm of all the gradients together.
import { isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { option, readOptions } from '../base/options.js';
import { isComplex, isDifferentiable } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { div, stack, zeros } from '../ops/all.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { MAX_DEPTH } from '../tree/structure.js';

/** Gradients in records and arrays, nested to any depth. `null` stands for none. */
export type Gradients = { readonly [name: string]: Tensor | Gradients | null } | readonly (Tensor | Gradients | null)[];

/** Above 0. Infinity is allowed: as a limit it measures without clipping. */
export const checkPositive = (op: string, name: string, value: unknown): number =>
  typeof value === 'number' && value > 0 ? value : reject(op, name, 'a number above 0', value);

export const normOf = (x: Tensor, p = 2): Tensor => (isComplex(x.dtype) ? x.abs() : x).norm({ p });

/** Gives the gradients scaled down to a joint norm of at most `max`, and the norm before. It reads no value. */
export function clip(gradients: readonly Tensor[], max: number, p = 2): [clipped: Tensor[], norm: Tensor] {
  const norms = gradients.filter((gradient) => gradient.size).map((gradient) => normOf(gradient, p));
  const norm = norms.length ? stack(norms).norm({ p }) : zeros([]);
  const scale = div(max, norm.add(1e-6)).minimum(1);
  return [gradients.map((gradient) => gradient.mul(scale.to(gradient.dtype))), norm];
}

/**
 * Replaces the gradients in a record or an array, at any depth, so that their joint norm is at most `max`. It skips
 * `null`. Gives the norm before clipping.
 */
export function clipGradNorm(
  gradients: Gradients,
  max: number,
  options?: {
    /** The p of the p-norm; by default 2. It may be `Infinity`. */
    normType?: number;
  },
  ...surplus: never[]
): Tensor {
  const op = 'clipGradNorm';
  const { normType } = readOptions(op, options, surplus, { normType: option(2, checkPositive) });
  checkPositive(op, 'max', max);
  const places: [holder: Record<string, unknown>, key: string][] = [];
  const given: Tensor[] = [];
  const isHolder = (value: unknown) => isPlainObject(value) || Array.isArray(value);
  const search = (holder: Record<string, unknown>, path: string[]): void => {
    if (!isHolder(holder) || Object.isFrozen(holder))
      reject(op, 'gradients', 'a record of tensors that can be written to', holder);
    if (path.length === MAX_DEPTH) fail('Limit', op, `a tree may nest ${MAX_DEPTH} levels deep at most`);
    for (const [key, gradient] of Object.entries(holder)) {
      if (isHolder(gradient)) search(gradient as never, [...path, key]);
      else if (gradient !== null) {
        const what = `the gradient of "${[...path, key].join('.')}"`;
        const tensor = checkTensor(op, what, gradient);
        if (!isDifferentiable(tensor.dtype)) fail('DType', op, `${what} must be of floats, but is ${tensor.dtype}`);
        places.push([holder, key]);
        given.push(tensor);
      }
    }
  };
  search(gradients as never, []);
  const [clipped, norm] = within(op, () => clip(given, max, normType));
  for (const [i, [holder, key]] of places.entries()) holder[key] = clipped[i];
  return norm;
}

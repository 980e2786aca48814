// Clipping by the norm of all the gradients together.
import { isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { option, readOptions } from '../base/options.js';
import { isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { div, stack, zeros } from '../ops/all.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';

/** Above 0. Infinity is allowed: as a limit it measures without clipping. */
export const checkPositive = (op: string, name: string, value: unknown): number =>
  typeof value === 'number' && value > 0 ? value : reject(op, name, 'a number above 0', value);

/** Gives the gradients scaled down to a joint norm of at most `max`, and the norm before. It reads no value. */
export function clip(gradients: readonly Tensor[], max: number, p = 2): [clipped: Tensor[], norm: Tensor] {
  const norms = gradients.filter((gradient) => gradient.size).map((gradient) => gradient.norm({ p }));
  const norm = norms.length ? stack(norms).norm({ p }) : zeros([]);
  const scale = div(max, norm.add(1e-6)).minimum(1);
  return [gradients.map((gradient) => gradient.mul(scale.to(gradient.dtype))), norm];
}

/**
 * Replaces the entries of a record or array of gradients, so that their joint norm is at most `max`. It skips `null`.
 * Gives the norm before clipping.
 */
export function clipGradNorm(
  gradients: Record<string, Tensor | null> | (Tensor | null)[],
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
  if ((!isPlainObject(gradients) && !Array.isArray(gradients)) || Object.isFrozen(gradients))
    reject(op, 'gradients', 'a record of tensors that can be written to', gradients);
  const names: string[] = [];
  const given: Tensor[] = [];
  for (const [name, gradient] of Object.entries(gradients)) {
    if (gradient === null) continue;
    const { dtype } = checkTensor(op, `the gradient of "${name}"`, gradient);
    if (!isFloat(dtype)) fail('DType', op, `the gradient of "${name}" must be of floats, but is ${dtype}`);
    names.push(name);
    given.push(gradient);
  }
  const [clipped, norm] = within(op, () => clip(given, max, normType));
  for (const [i, name] of names.entries()) (gradients as Record<string, Tensor>)[name] = clipped[i];
  return norm;
}

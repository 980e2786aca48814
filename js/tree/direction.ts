// Cotangents and tangents, as callers give them.
import { reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { isComplex } from '../engine/dtype.js';
import { full } from '../ops/making.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';

/** A cotangent or tangent in the shape and dtype of `like`. A number stands for that value throughout, and `null` for zeros. */
export function fitDirection(op: string, name: string, given: unknown, like: Tensor): Tensor | null {
  if (given === null) return null;
  if (typeof given === 'number') return full(like.shape, given, { dtype: like.dtype });
  if (!isTensor(given)) return reject(op, name, 'a tensor, a number or null', given);
  if (showShape(given.shape) !== showShape(like.shape))
    fail('Shape', op, `${name} must have the shape ${showShape(like.shape)}, not ${showShape(given.shape)}`);
  if (isComplex(given.dtype) && !isComplex(like.dtype)) fail('DType', op, `${name} must be real, not ${given.dtype}`);
  return given.dtype === like.dtype ? given : given.to(like.dtype);
}

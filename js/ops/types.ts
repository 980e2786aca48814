// What the ops' signatures are made of.
import type { DType } from '../engine/dtype.js';
import type { TensorLike } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';

/** A tensor, or a number that takes the other operands' dtype. */
export type Operand = Tensor | number | boolean;

/** Positions or class labels: an int32 or uint8 tensor, or whole numbers in (nested) arrays. */
export type Indices = Tensor | TensorLike;

/** A bool tensor, or booleans in (nested) arrays. */
export type Mask = Tensor | TensorLike;

/** The extent of each dimension. */
export type Shape = readonly number[];

/** One dim or several. A negative one counts from the end. */
export type Dims = number | readonly number[];

/**
 * The optional arguments of an op, and then its options, which may also come straight after the required ones.
 * @inline
 */
export type Rest<Optional extends unknown[], Options> = [...Optional, options?: Options] | [options: Options];

/**
 * The option of the ops that make a tensor from nothing.
 * @inline
 */
export interface DTypeOption {
  /** The type of the elements. */
  dtype?: DType;
}

/**
 * An op of one operand.
 * @inline
 */
export type Unary = (x: Operand) => Tensor;

/**
 * An op of two operands, which broadcast.
 * @inline
 */
export type Binary = (a: Operand, b: Operand) => Tensor;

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
 * An argument that is given by its name.
 * @inline
 */
export type ByKey<Name extends string, Value> = { [Key in Name]: Value };

/** The first of some optional arguments, under the first of `Names`, and so on. */
type ByName<Optional, Names> = [Optional, Names] extends [
  [(infer First)?, ...infer Later],
  [infer Name extends string, ...infer Others],
]
  ? { [Key in Name]?: First } & ByName<Later, Others>
  : unknown;

/** The calls in which the options come before the last optional argument, and may name those that are left. */
type Early<Optional, Options, Names, Given extends unknown[] = []> = Optional extends []
  ? never
  : Optional extends [(infer First)?, ...infer Later]
    ?
        | [...Given, options: Options & ByName<Optional, Names>]
        | Early<Later, Options, Names extends [unknown, ...infer Others] ? Others : [], [...Given, First | undefined]>
    : never;

/**
 * The optional arguments of an op, and then its options, which may also follow any earlier argument. The options then
 * take the arguments that are left, by their `Names`.
 * @inline
 */
export type Rest<Optional extends unknown[], Options, Names extends string[] = []> =
  [...Optional, options?: Options] | Early<Optional, Options, Names>;

/**
 * The same, for an op that has no other options.
 * @inline
 */
export type Either<Optional extends unknown[], Names extends string[]> = Optional | Early<Optional, unknown, Names>;

/**
 * A required dim and the arguments after it. The dim may also be named, after those.
 * @inline
 */
export type Along<After extends unknown[] = [], Options = never> = [Options] extends [never]
  ? [dim: number, ...After] | [...After, options: ByKey<'dim', number>]
  : [dim: number, ...After, options?: Options] | [...After, options: Options & ByKey<'dim', number>];

/**
 * The option of the ops that make a tensor from nothing.
 * @inline
 */
export interface DTypeOption {
  /** The type of the elements. */
  dtype?: DType;
}

/**
 * The options of the ops that make floats from nothing.
 * @inline
 */
export type MakeOptions = DTypeOption & {
  /** Makes it a leaf that tapes follow. */
  requiresGrad?: boolean;
};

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

/**
 * The option of the ops that can work in another dtype.
 * @inline
 */
export type InDType = {
  /** The dtype that `x` is converted to first, and that the result has. */
  dtype?: DType;
};

/**
 * The options of a variance.
 * @inline
 */
export type Spread = {
  /** Taken off n in the divisor; by default 1. */
  correction?: number;
  /** False is a `correction` of 0. */
  unbiased?: boolean;
};

/**
 * An op that folds some dims, or all.
 * @inline
 */
export type Reduction<Options = unknown, Result = Tensor> = (
  x: Operand,
  ...rest: Rest<
    [dim?: Dims | null],
    {
      /** Whether a reduced dim stays, with an extent of 1. */
      keepdim?: boolean;
    } & Options,
    ['dim']
  >
) => Result;

/**
 * The option of every loss.
 * @inline
 */
export type Reduced<More = never> = {
  /** How the losses are combined; by default 'mean'. 'none' gives them all. */
  reduction?: 'mean' | 'sum' | 'none' | More;
};

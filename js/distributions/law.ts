// A law is the formulas of one kind of distribution. The Distribution class does the rest: arguments, checks and dtypes.
import type { DType } from '../engine/dtype.js';
import type { Shape } from '../ops/types.js';
import type { Tensor } from '../tensor/tensor.js';

/** The parameters that were given, in one dtype, and not yet broadcast. */
export type Values = Record<string, Tensor>;

/** Fails with "`subject` must be `words`", and an element of `x`, unless `holds` is true everywhere. */
export type Expect = (x: Tensor, holds: Tensor, words: string) => void;

export type Constraint = (x: Tensor, expect: Expect, values: Values) => void;

/** `dtype` is that of the result, which may be narrower than the values'. */
export type Formula = (values: Values, dtype: DType) => Tensor;
export type FormulaAt = (values: Values, x: Tensor, dtype: DType) => Tensor;

/** `shape` is that of the samples and then the batch. */
export type Draw = (values: Values, shape: Shape, dtype: DType) => Tensor;

export interface Law {
  name: string;
  /** In the order of the constructor's arguments. */
  parameters: Record<string, Constraint>;
  /** What is not required has a default, or is one of some alternatives. */
  defaults?: Record<string, number>;
  alternatives?: readonly string[];
  /** How many of a parameter's last dims are not the batch's. Their extents all agree. */
  ranks?: Record<string, number>;
  /** A value is a vector of that extent, or a position within it. */
  event?: 'vector' | 'position';
  /** Its formulas cancel or underflow, so they work in float64. */
  isDelicate?: boolean;
  /** Its draws have no gradient. */
  isDiscrete?: boolean;
  support: Constraint;
  draw: Draw;
  logProb: FormulaAt;
  cdf?: FormulaAt;
  icdf?: FormulaAt;
  entropy: Formula;
  mean: Formula;
  variance: Formula;
  /** From one of its kind to another, if that is not in divergence.ts, whose imports every user of it downloads. */
  divergence?: (p: Values, q: Values) => Tensor;
  /** The parameters that follow from those given. */
  derived?: Record<string, Formula>;
}

export const real: Constraint = (x, expect) => expect(x, x.eq(x), 'a number');
export const positive: Constraint = (x, expect) => expect(x, x.gt(0), 'positive');
export const nonNegative: Constraint = (x, expect) => expect(x, x.ge(0), 'at least 0');
export const unitInterval: Constraint = (x, expect) => expect(x, x.ge(0).logicalAnd(x.le(1)), 'from 0 to 1');

/** The gap between 1 and the next number, and the least normal number. */
export const epsilonOf = (dtype: DType): number => (dtype === 'float64' ? 2 ** -52 : 2 ** -23);
export const tinyOf = (dtype: DType): number => (dtype === 'float64' ? 2 ** -1022 : 2 ** -126);

export const LOG_ROOT_TWO_PI = 0.9189385332046728;

// The statistics that are functions only.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Reduction, Rest, Spread } from '../types.js';
import { link } from './link.js';

/** @inline */
type Spacing = {
  /** The distance between two points, where there is no `x`; by default 1. */
  dx?: number;
};
/** @inline */
type Integral = (
  y: Tensor,
  ...rest: Rest<[x?: Tensor | null, dim?: number], Spacing, ['x', 'dim']> | [dim: number, options?: Spacing]
) => Tensor;

/** `[var(x), mean(x)]`. */
export const varMean: Reduction<Spread, [Tensor, Tensor]> = op('varMean', link);

/** `[std(x), mean(x)]`. */
export const stdMean: Reduction<Spread, [Tensor, Tensor]> = op('stdMean', link);

/** The integral of `y` over the points `x` by the trapezoidal rule, along a dim, by default the last. */
export const trapezoid: Integral = op('trapezoid', link);

/** The same from the first point to each later one. */
export const cumulativeTrapezoid: Integral = op('cumulativeTrapezoid', link);

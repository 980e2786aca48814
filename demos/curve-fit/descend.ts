// The way down from one start, by `leastSquares`.
import * as wg from 'wengert';
import { numbersOf } from '../../web/formula/curve';
import { float64 } from '../../web/formula/formula';

/** From a vector of parameters to a vector of residuals. */
export type Residuals = (parameters: wg.Tensor) => wg.Tensor;

export interface Trial {
  values: number[];
  /** The sum of the squares of the residuals. It is Infinity where they, or their slopes, have no value. */
  cost: number;
}

const NUDGE = 1e-6;

/** Each parameter is counted in units of its own size, so that one of 1e-200 and one of 1e9 are alike to the solver. */
export const unitsOf = (values: wg.Tensor): wg.Tensor => wg.where(values.eq(0), 1, values.abs());

/** The slopes of `f` along each row of `axes`. */
export const slopesAlong = (f: Residuals, at: wg.Tensor, axes: wg.Tensor): wg.Tensor =>
  wg.vmap((axis: wg.Tensor) => wg.jvp(f, [at], [axis], { allowZero: true, strongZeros: true })[1])(axes);

/**
 * The same function, with slopes at more points. Where a value passes through infinity, as 1 / (1 + (k / x)^n) does at
 * x = 0, the chain rule gives NaN for a slope that exists. Only there, a central difference stands in.
 */
export function withMendedSlopes(f: Residuals): Residuals {
  function slopesAt(at: wg.Tensor): wg.Tensor {
    const axes = unitsOf(at).diag();
    const slopes = slopesAlong(f, at, axes);
    if (slopes.sum().isfinite().item()) return slopes;
    const differences = wg.vmap((step: wg.Tensor) => f(at.add(step)).sub(f(at.sub(step))))(axes.mul(NUDGE));
    return wg.where(slopes.isfinite(), slopes, differences.div(2 * NUDGE));
  }
  return wg.customOp({
    name: 'residuals',
    forward: (at: wg.Tensor) => wg.scope(() => f(at)),
    backward: (cotangent, [at]) => [slopesAt(at).matmul(cotangent).div(unitsOf(at))],
    jvp: ([tangent], [at]) => wg.scope(() => tangent.div(unitsOf(at)).matmul(slopesAt(at))),
  });
}

/** The parameters that the solver's unknowns stand for. All the unknowns start at 1. */
type Steps = (start: wg.Tensor, unknowns: wg.Tensor) => wg.Tensor;

export const byAmount: Steps = (start, unknowns) => unknowns.sub(1).mul(unitsOf(start)).add(start);

/** No sign can change, but the valley of a e^(bx) is straight, where by amounts it bends too much to follow if x is a year. */
export const byRatio: Steps = (start, unknowns) => unknowns.sub(1).exp().mul(start);

/** Takes up to `maxIter` steps from `start`. */
export function descend(residuals: Residuals, start: number[], steps: Steps, maxIter: number) {
  return wg.scope((): Trial & { iterations: number } => {
    const from = float64(start);
    const f = (unknowns: wg.Tensor) => residuals(steps(from, unknowns));
    try {
      const { x, cost, iterations } = wg.solvers.leastSquares(f, wg.onesLike(from), { maxIter });
      return { values: numbersOf(steps(from, x)), cost, iterations };
    } catch (error) {
      if (!(error instanceof wg.WengertError && error.kind === 'NonFinite')) throw error;
      return { values: start, cost: Infinity, iterations: 0 };
    }
  });
}

export const byCost = (a: Trial, b: Trial): number => a.cost - b.cost || 0;

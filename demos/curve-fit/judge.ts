// What may be said of the values at which the solver stopped. It is judged afresh from the Jacobian there, since a solver
// also comes to rest on a plateau, where a parameter is on its way to infinity.
import * as wg from 'wengert';
import { numbersOf } from '../../web/formula/curve';
import { float64 } from '../../web/formula/formula';
import { byAmount, type Residuals, unitsOf } from './descend';
import { sizeOf, sumOf } from './points';

export type Verdict =
  /** A minimum. The errors are the roots of the diagonal of inv(JᵀJ) · cost / freedom. */
  | { kind: 'converged'; errors: number[]; correlations: number[][] }
  /** The residuals are only rounding. */
  | { kind: 'exact' }
  /** There are no more points than parameters. */
  | { kind: 'tooFew' }
  /** The parameters at these places can change, alone or together, and leave the curve as it is at every point. */
  | { kind: 'undetermined'; places: number[] }
  | { kind: 'unconverged' };

/** A direction whose singular value is a smaller share of the largest is lost in rounding. */
const LOST = 1e-13;
/** At a minimum, one more Gauss-Newton step is shorter than this many standard errors: Bates and Watts's relative offset. */
const OFFSET = 1e-3;

/** Whether residuals, in the order of x, are far more like their neighbours than chance would make them. */
export function hasPattern(residuals: Float64Array): boolean {
  const size = sizeOf(residuals);
  const r = residuals.map((value) => value / size);
  const alike = sumOf(r.map((value, i) => value * (r[i - 1] ?? 0))) / sumOf(r.map((value) => value ** 2));
  return alike > Math.max(0.3, 2.5 / Math.sqrt(r.length));
}

/** The place of the largest residual, if normal scatter would give it such a share of the cost in under one fit in 1,000. */
export function outlierOf(residuals: Float64Array, freedom: number): number | undefined {
  const size = sizeOf(residuals);
  const rest = 1 - 1 / sumOf(residuals.map((value) => (value / size) ** 2));
  // The power bounds both tails of Student's t, for the residual against the scatter of the others.
  const chance = residuals.length * rest ** ((freedom - 1) / 2);
  return chance < 1e-3 ? residuals.findIndex((value) => Math.abs(value) === size) : undefined;
}

/** The singular value decomposition of the Jacobian's columns, scaled to length 1, and the parameters that it leaves free. */
function decompose(residuals: Residuals, at: wg.Tensor) {
  const slopes = wg.scope(() => wg.jacfwd((u: wg.Tensor) => residuals(byAmount(at, u)))(wg.onesLike(at)).T);
  const norms = wg.scope(() => slopes.square().sum(1).sqrt());
  if (!norms.isfinite().all().item()) return null;
  const { U, S, Vh } = wg.linalg.svd(slopes.div(wg.where(norms.gt(0), norms, 1).unsqueeze(1)), { fullMatrices: false });
  const rank = numbersOf(S).filter((s, _, [largest]) => s > LOST * largest).length;
  const shares = numbersOf(U.slice(1, rank).square().sum(1));
  return { norms, U, S, Vh, rank, places: [...shares.keys()].filter((i) => shares[i] > 1e-8) };
}

/** The residuals are in units of the largest y. */
export function judge(residuals: Residuals, values: number[]): Verdict {
  const at = float64(values);
  const r = residuals(at);
  const freedom = r.size - values.length;
  if (freedom <= 0) return { kind: 'tooFew' };
  const parts = decompose(residuals, at);
  if (!parts) return { kind: 'unconverged' };
  const { norms, U, S, Vh, rank, places } = parts;

  const length = r.norm().item();
  const deviation = length / Math.sqrt(freedom);
  // As much as the last digits of y and of the parameters move the residuals.
  const rounding = 4 * Number.EPSILON * (Math.sqrt(r.size) + norms.mul(at.sign()).norm().item());
  const step = Vh.slice(0, 0, rank).matmul(r).norm().item();
  if (!(step <= OFFSET * deviation + rounding)) return { kind: 'unconverged' };
  if (places.length > 0) return { kind: 'undetermined', places };

  const root = U.div(S);
  const spreads = root.square().sum(1).sqrt();
  if (length <= rounding) {
    if (rounding >= 1e-9) return { kind: 'unconverged' };
    // A value that is only rounding stands for 0, which may set others free, as a does b in a e^(bx) + c on a level line.
    const free = decompose(residuals, wg.where(spreads.mul(rounding).gt(norms), 0, at))?.places ?? [];
    return free.length > 0 ? { kind: 'undetermined', places: free } : { kind: 'exact' };
  }

  const directions = root.div(spreads.unsqueeze(1));
  return {
    kind: 'converged',
    errors: numbersOf(spreads.div(norms).mul(deviation).mul(unitsOf(at))),
    correlations: directions.matmul(directions.T).toArray() as number[][],
  };
}

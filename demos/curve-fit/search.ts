// Finds starting values. The parameters in which the formula is linear are solved for (variable projection), so only the
// others are guessed: thousands of guesses are scored at once, and the best of them are followed downhill.
import * as wg from 'wengert';
import { numbersOf } from '../../web/formula/curve';
import { float64 } from '../../web/formula/formula';
import { byAmount, byCost, byRatio, type Residuals, slopesAlong, type Trial } from './descend';
import { gapOf, guesser } from './guess';
import { hasPattern } from './judge';
import type { Curve } from './model';
import { type Points, sampleOf, seeded, sizeOf } from './points';

/** A starting value for each parameter, or `null` where it is to be found. */
export type Starts = (number | null)[];

const SCORED_POINTS = 160;
const GUESSES = 600;
const FOLLOWED = 8;
const STEPS = 14;
const KEPT = 4;
/** While the best fit leaves a pattern, the search starts afresh, since its best guesses soon all lie in one valley. */
const ATTEMPTS = 4;
const [WINDOWS, PROBES] = [8, 6];

/** The parameters, of those that are `free`, in which the curve is linear all at once. It is tried at each of `rows`. */
function linearOf(curve: Curve, x: wg.Tensor, free: number[], rows: number[][]): number[] {
  const isLinear = (places: number[]) =>
    wg.scope(() => {
      const scaled = (by: number) => float64(rows.map((row) => row.map((v, i) => (places.includes(i) ? by * v : v))));
      const [zero, one, other] = [0, 1, -2].map((by) => wg.vmap((row: wg.Tensor) => curve(row, x))(scaled(by)));
      const bend = one.mul(2).add(other).sub(zero.mul(3)).abs();
      const terms = scaled(1).sub(scaled(0)).abs().sum(1).unsqueeze(1);
      const rounding = one.abs().add(zero.abs()).mul(1e-12).add(terms.mul(1e-14));
      return wg.where(one.abs().lt(1e100), bend.le(rounding), true).all().item();
    });
  const linear: number[] = [];
  for (const i of free) if (isLinear([...linear, i])) linear.push(i);
  return linear;
}

/** Whether a curve turns twice between neighbouring points. A wave that fast can be made to pass through any data. */
function isTooFast(probed: Float64Array): boolean {
  for (let window = 0; window < probed.length; window += PROBES) {
    let [turns, last] = [0, 0];
    for (let i = window + 1; i < window + PROBES; i++) {
      const rise = probed[i] - probed[i - 1];
      if (Math.abs(rise) < 1e-9) continue;
      if (rise * last < 0) turns++;
      last = rise;
    }
    if (turns > 1) return true;
  }
  return false;
}

/** The fit as a problem in the `guessed` parameters alone. Those that are not `linear` either keep their `starts`. */
function project(curve: Curve, points: Points, probes: number[], starts: Starts, guessed: number[], linear: number[]) {
  const [count, size] = [points.x.length, sizeOf(points.y)];
  // The probes ride along after the points, and count in no sum.
  const [x, y] = [float64([...points.x, ...probes]), float64([...points.y, ...probes.map(() => 0)])];
  const head = (values: wg.Tensor) => values.slice(0, 0, count);
  const axesOf = (places: number[]) => places.map((place) => starts.map((_, i) => Number(i === place)));
  const [held, spread] = [float64(starts.map((start) => start ?? 0)), float64(axesOf(guessed))];
  const axes = axesOf(linear).map(float64);

  /** What the linear parameters have to explain, and what each adds, as a column whose largest value is 1. */
  function split(guess: wg.Tensor) {
    const values = guessed.length > 0 ? held.add(guess.matmul(spread)) : held;
    const base = curve(values, x);
    const columns = axes.map((axis) => curve(values.add(axis.mul(size)), x).sub(base));
    const sizes = columns.map((column) => head(column).abs().max().add(1e-300).detach());
    return { values, rest: y.sub(base).div(size), sizes, columns: columns.map((column, i) => column.div(sizes[i])) };
  }

  /** What is left when the columns are taken off, by Gram-Schmidt. One that repeats the others takes off nothing. */
  function residuals(guess: wg.Tensor): wg.Tensor {
    const { rest, columns } = split(guess);
    let pending = [...columns, rest];
    while (pending.length > 1) {
      const [column, ...others] = pending;
      const dual = head(column).div(head(column).square().sum().add(1e-22));
      pending = others.map((other) => other.sub(column.mul(head(other).dot(dual))));
    }
    return pending[0];
  }

  return {
    residuals: (guess: wg.Tensor) => head(residuals(guess)),

    /** The guesses that have a value at every point and are not too fast, with the best first. */
    score(guesses: number[][]): Trial[] {
      const all = wg.scope(() => wg.vmap(residuals)(float64(guesses)).data() as Float64Array);
      const trials = guesses.map((values, i) => {
        const row = all.subarray(i * x.size, (i + 1) * x.size);
        let cost = 0;
        for (let j = 0; j < count; j++) cost += row[j] ** 2;
        return { values, cost: isTooFast(row.subarray(count)) ? Infinity : cost };
      });
      return trials.filter(({ cost }) => cost < Infinity).sort(byCost);
    },

    /** Every parameter's value, from the guessed ones. */
    complete(guess: number[]): number[] {
      const { values, rest, sizes, columns } = split(float64(guess));
      const found = numbersOf(values);
      if (linear.length === 0) return found;
      const matrix = head(wg.stack(columns, 1));
      if (!matrix.sum().add(head(rest).sum()).isfinite().item())
        return found.map((v, i) => (linear.includes(i) ? 1 : v));
      const { solution } = wg.linalg.lstsq(matrix, head(rest).unsqueeze(1));
      for (const [i, amount] of numbersOf(solution).entries())
        found[linear[i]] = amount * size * (size / sizes[i].item());
      return found;
    },
  };
}

/**
 * Takes damped Gauss-Newton steps from many guesses at once, which is far cheaper than a call of the solver for each.
 * Every other step is by ratios.
 */
function follow(residuals: Residuals, guesses: number[][]): number[][] {
  const eye = wg.eye(guesses[0].length, { dtype: 'float64' });
  function step(at: wg.Tensor, damping: wg.Tensor, steps: typeof byAmount): [wg.Tensor, wg.Tensor] {
    const [f, ones] = [(u: wg.Tensor) => residuals(steps(at, u)), wg.onesLike(at)];
    const [r, slopes] = [f(ones), slopesAlong(f, ones, eye).nanToNum(0, 0, 0)];
    const norms = slopes.square().sum(1).sqrt().add(1e-100);
    const J = slopes.div(norms.unsqueeze(1));
    const move = wg.linalg.solve(J.matmul(J.T).add(eye.mul(damping)), J.matmul(r)).div(norms);
    const next = steps(at, ones.sub(move));
    const isBetter = residuals(next).square().sum().lt(r.square().sum());
    return [wg.where(isBetter, next, at), wg.where(isBetter, damping.div(10).maximum(1e-12), damping.mul(10))];
  }
  return wg.scope(() => {
    let state = [float64(guesses), float64(guesses.map(() => 0.01))];
    for (let i = 0; i < STEPS; i++) {
      const all = wg.vmap((at: wg.Tensor, damping: wg.Tensor) => step(at, damping, i % 2 ? byRatio : byAmount));
      state = wg.scope(() => all(state[0], state[1]));
    }
    return state[0].toArray() as number[][];
  });
}

/** Of two trials that are as good, the one with fewer negative values is ahead. */
const rankOf = ({ cost, values }: Trial) => cost * (1 + 1e-6 * values.filter((value) => value < 0).length);

/** The best few, less those that are the same minimum again. */
const bestOf = (trials: Trial[], count: number): Trial[] =>
  [...trials]
    .sort((a, b) => rankOf(a) - rankOf(b))
    .filter(({ cost }, i, all) => i === 0 || cost > all[i - 1].cost * (1 + 1e-4))
    .slice(0, count);

/**
 * Starting values for all the parameters, with the most promising first. The `points` are in the order of x.
 * If no guess has a value at every point, it gives the one that lacks the fewest.
 */
export function search(
  curve: Curve,
  points: Points,
  starts: Starts,
  isLate: () => boolean,
): { found: number[][]; isLinear?: boolean } {
  const random = seeded(2);
  const [guess, sample, gap] = [guesser(points, random), sampleOf(points, SCORED_POINTS), gapOf(points.x)];
  const rows = Array.from({ length: 100 }, () => starts.map((start) => start ?? guess([])));
  const few = float64(sampleOf(sample, 16).x);
  const free = [...starts.keys()].filter((i) => starts[i] === null);
  const linear = linearOf(curve, few, free, rows);
  const guessed = free.filter((i) => !linear.includes(i));
  const probes = Array.from({ length: WINDOWS }, () => points.x[Math.floor(random() * (points.x.length - 1))]).flatMap(
    (from) => Array.from({ length: PROBES }, (_, i) => from + (gap * (i + random() / 2)) / (PROBES - 1)),
  );
  const { residuals, score, complete } = project(curve, sample, probes, starts, guessed, linear);
  if (guessed.length === 0) return { found: [complete([])], isLinear: linear.length === starts.length };

  function fresh(): number[] {
    const others = guessed.map(() => guess([]));
    return others.map((value, i) => (random() < 0.5 ? value : guess(others.filter((_, j) => j !== i))));
  }
  /** One of the best with a few neighbouring values guessed anew, which finds a second peak once the first is in place. */
  function varied(best: Trial[]): number[] {
    const { values } = best[Math.floor(random() ** 2 * best.length)];
    const changed = Math.floor(random() * values.length);
    const chanceOf = (i: number) => [1, 0.5][i - changed] ?? 1 / values.length;
    return values.map((value, i) => (random() < chanceOf(i) ? guess(values) : value));
  }
  function attempt(): Trial[] {
    let best: Trial[] = [];
    for (let round = 0; round <= guessed.length && !(round > 0 && isLate()); round++) {
      const chosen = [fresh, best.length > 0 ? () => varied(best) : fresh]
        .flatMap((draw) => bestOf(score(Array.from({ length: GUESSES }, draw)), FOLLOWED))
        .concat(best.slice(0, 1))
        .map(({ values }) => values);
      if (chosen.length > 0) best = bestOf([...best, ...score(follow(residuals, chosen))], KEPT);
    }
    return best;
  }
  const isGood = ({ values, cost }: Trial) =>
    cost < 1e-20 || !hasPattern(wg.scope(() => residuals(float64(values)).data() as Float64Array));

  let best = attempt();
  for (let i = 1; i < ATTEMPTS && !best.slice(0, 1).some(isGood) && !isLate(); i++)
    best = bestOf([...best, ...attempt()], KEPT);
  if (best.length > 0) return { found: best.map(({ values }) => complete(values)) };
  const counts = wg.vmap((row: wg.Tensor) => curve(row, float64(sample.x)).isfinite().sum())(float64(rows));
  return { found: [rows[counts.argmax().item()]] };
}

// The sandbox's job: from a formula and points to all that the page shows.
import * as wg from 'wengert';
import { float64 } from '../../web/formula/formula';
import { byAmount, byCost, byRatio, descend, type Residuals, type Trial, withMendedSlopes } from './descend';
import { hasPattern, judge, outlierOf, type Verdict } from './judge';
import { type Curve, modelOf } from './model';
import { type Points, type Range, sampleOf, sizeOf, spaced, sumOf } from './points';
import { type Starts, search } from './search';
import { tidy } from './tidy';

export interface Request {
  formula: string;
  /** The name that stands for the points' x. */
  variable: string;
  /** The starting values that were typed. */
  starts: [name: string, value: number][];
  points: Points;
  /** Where the curve is to be drawn. */
  across: Range;
  /** The time by which there must be an answer. */
  seconds: number;
}

export interface Fit {
  verdict: Verdict;
  values: number[];
  /** y less the curve, for each point. */
  residuals: Points;
  freedom: number;
  /** The residual standard deviation, if there is any freedom. */
  deviation: number | null;
  /** R², unless y never changes. */
  explained: number | null;
  hasPattern: boolean;
  /** The place of a point that is much further from the curve than the scatter of the others allows. */
  outlier?: number;
  curve: Points;
}

export interface Answer {
  names: string[];
  /** The formula as it was read. */
  text: string;
  variable: string;
  /** There is none without points, or with `gaps`. */
  fit?: Fit;
  /** Whether the formula is linear in all its parameters, and so has only one minimum. */
  isLinear?: boolean;
  /** Whether the clock cut the work short. */
  wasHurried?: boolean;
  /** The places of the points at which the formula has no value, and the parameters with which that was found. */
  gaps?: { places: number[]; values: number[] };
}

const SEARCHED_POINTS = 2000;
const CURVE_POINTS = 1200;
/** The formula is computed for this many points at a time, to keep within the sandbox's memory. */
const PIECE = 20_000;
const MOST_STEPS = 2000;

function residualsOf(curve: Curve, { x, y }: Points): Residuals {
  const size = sizeOf(y);
  const [xs, ys] = [x, y].map((values) => float64(values).split(PIECE));
  const pieces = xs.map((piece, i) => withMendedSlopes((values) => ys[i].sub(curve(values, piece)).div(size)));
  return (values) => wg.cat(pieces.map((piece) => piece(values)));
}

/** Descends in stretches, between which it looks at the clock and takes the parameters' sizes anew. */
function settle(residuals: Residuals, start: number[], count: number, most: number, isLate: () => boolean): Trial {
  const stretch = Math.min(Math.ceil(1e6 / (count * start.length)), 100);
  let trial = descend(residuals, start, byAmount, stretch);
  for (let steps = stretch; steps < most && trial.iterations > 0 && !isLate(); steps += stretch) {
    const isCrawling = trial.iterations === stretch && (steps / stretch) % 2 === 1;
    const next = descend(residuals, trial.values, isCrawling ? byRatio : byAmount, stretch);
    if (next.cost < trial.cost) trial = next;
    else if (!isCrawling) break;
  }
  return trial;
}

function describe(curve: Curve, residualsAt: Residuals, values: number[], { points, across }: Request): Fit {
  const { x, y } = points;
  const [size, freedom] = [sizeOf(y), x.length - values.length];
  const r = wg.scope(() => residualsAt(float64(values)).data() as Float64Array);
  const mean = sumOf(y) / y.length;
  const [cost, total] = [r.map((v) => v ** 2), y.map((v) => ((v - mean) / size) ** 2)].map(sumOf);
  const along = spaced(across, CURVE_POINTS);
  return {
    verdict: wg.scope(() => judge(residualsAt, values)),
    values,
    residuals: { x, y: r.map((value) => value * size) },
    freedom,
    deviation: freedom > 0 ? size * Math.sqrt(cost / freedom) : null,
    explained: y.some((value) => value !== y[0]) ? 1 - cost / total : null,
    hasPattern: hasPattern(sampleOf({ x, y: r }, SEARCHED_POINTS).y),
    outlier: outlierOf(r, freedom),
    curve: { x: along, y: curve(float64(values), float64(along)).data() as Float64Array },
  };
}

/** The work is counted, so one request has one answer. Only a machine too slow for that is stopped by the clock. */
export function fit(request: Request): Answer {
  const began = performance.now();
  let wasHurried = false;
  /** It is asked only when there is more to do. */
  const isPast = (share: number) => () => {
    const isLate = performance.now() - began > 1000 * request.seconds * share;
    wasHurried ||= isLate;
    return isLate;
  };
  const { formula, variable, points } = request;
  const { names, text, curve } = modelOf(formula, variable);
  if (points.x.length === 0) return { names, text, variable };

  const typed = new Map(request.starts);
  const starts: Starts = names.map((name) => typed.get(name) ?? null);
  const free = [...starts.keys()].filter((i) => starts[i] === null);
  const sample = sampleOf(points, SEARCHED_POINTS);
  const [onSample, onAll] = [residualsOf(curve, sample), residualsOf(curve, points)];
  const { found, isLinear } = search(curve, sample, starts, isPast(0.4));
  const [best] = found.map((start) => settle(onSample, start, sample.x.length, 0, isPast(0))).sort(byCost);

  const there = wg.scope(() => onAll(float64(best.values)).data() as Float64Array);
  const places = [...there.keys()].filter((i) => !Number.isFinite(there[i]));
  if (places.length > 0) return { names, text, variable, wasHurried, gaps: { places, values: best.values } };

  const start = tidy(curve, sample, best.values, free);
  const { values } = settle(onAll, start, points.x.length, MOST_STEPS, isPast(0.65));
  return { names, text, variable, isLinear, wasHurried, fit: describe(curve, onAll, values, request) };
}

// Ordinary differential equations, on the engine's own loops. Derivatives are those of the steps that were taken.
import { callNow, checkFunction, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, readOptions, real, type Settings, whole } from '../base/options.js';
import { alike, cond, loopWhile, scan } from '../compile/control.js';
import { isComplex, isDifferentiable } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { cat, where, zerosLike } from '../ops/all.js';
import { fromData, isTypedArray, type TensorLike } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { customOp } from '../transforms/subroutines.js';
import { Structure } from '../tree/structure.js';
import { add, change, dopri5, dopri5Error, type Field, RK4, RK4_WEIGHTS, stages } from './runge-kutta.js';
import { openUnknowns } from './unknowns.js';

/** Options of `odeint`. */
export interface OdeintOptions {
  /** `'dopri5'`, the default, chooses its own steps. `'rk4'` takes one step from each time to the next. */
  method?: 'dopri5' | 'rk4';
  /** A step of dopri5 may err by `atol + rtol * abs(y)`, in the root mean square over `y`. By default 1e-7. */
  rtol?: number;
  /** By default 1e-9. */
  atol?: number;
  /** How many steps dopri5 may try from one time to the next, before it throws `Limit`; by default 10,000. */
  maxSteps?: number;
}

const OP = 'odeint';
/** How many steps dopri5 takes over all the times, if y never moves. */
const STEPS_AT_REST = 100;
const table = () => ({
  method: choice('dopri5', 'rk4'),
  rtol: real(1e-7),
  atol: real(1e-9),
  maxSteps: whole(10_000, 1, 2 ** 31 - 1),
});

/** The starts and the ends of the intervals between the times. */
type Intervals = [Tensor, Tensor];

function fixedSteps(f: Field, y0: Tensor[], intervals: Intervals): Tensor[] {
  const step = (y: Tensor[], [from, to]: Intervals): [Tensor[], Tensor[]] => {
    const h = to.sub(from);
    const next = add(y, change(h, RK4_WEIGHTS, stages(f, RK4, from, y, f(from, y), h).slopes));
    return [next, next];
  };
  return scan(step, y0, intervals)[1];
}

/** Where dopri5 stands, and the length that it will try next. */
interface Progress {
  y: Tensor[];
  slope: Tensor[];
  length: Tensor;
}

/** Gives the value of its first operand and the derivative of its second, whose value a plan then need not compute. */
const withDerivativeOf = () =>
  customOp({
    name: OP,
    forward: (value) => value.clone(),
    backward: (g) => [null, g],
    jvp: ([, tangent]) => tangent,
  });

function adaptiveSteps(
  f: Field,
  y0: Tensor[],
  t0: Tensor,
  intervals: Intervals,
  settings: Settings<ReturnType<typeof table>>,
) {
  const { rtol, atol, maxSteps } = settings;
  const size = y0.reduce((sum, leaf) => sum + leaf.size, 0) || 1;
  /** The size of `dy`, in units of the error that is allowed between `y` and `next`. */
  const norm = (dy: Tensor[], y: Tensor[], next = y) =>
    dy
      .map((leaf, i) => {
        const [part, allowed] = [leaf.abs(), y[i].abs().maximum(next[i].abs()).mul(rtol).add(atol)];
        return part
          .div(where(part.eq(0), 1, allowed))
          .to('float64')
          .square()
          .sum();
      })
      .reduce((sum, term) => sum.add(term))
      .div(size)
      .sqrt()
      .detach();

  // Where y rests, its error says nothing of how its derivatives move, nor of what f will do next. So steps stay short there.
  const span = intervals[1].sub(intervals[0]).abs().sum().detach();
  const atRest = span.div(Math.min(STEPS_AT_REST, maxSteps / 2));

  // Time is counted from the start of the interval, since a late time would round each step that is added to it.
  const attempt = ({ y, slope, length }: Progress, elapsed: Tensor, [from, to]: Intervals) => {
    const [t, left] = [from.add(elapsed), to.sub(from).sub(elapsed)];
    const isLast = left.abs().le(length);
    const h = where(isLast, left, where(left.lt(0), length.neg(), length));
    const step = () => stages(f, dopri5(), t, y, slope, h);
    const { slopes, point } = step();
    const error = norm(change(h, dopri5Error(), slopes), y, point);
    const isTaken = error.le(1);
    // A step that is refused may have left the domain of f. So its NaN must not reach a gradient, as it would through `where`.
    const again = () => {
      const { slopes, point } = step();
      return [...point, ...slopes[6]];
    };
    const before = [...y, ...slope];
    const values = [...point, ...slopes[6]].map((leaf, i) => where(isTaken, leaf, before[i]).detach());
    const join = withDerivativeOf();
    const after = cond(isTaken, again, () => before).map((leaf, i) => join(values[i], leaf));
    // The error of a step goes as the fifth power of its length. One that was cut short says little about the next.
    const factor = where(
      error.isnan(),
      0,
      error
        .clampMin(1e-9)
        .pow(-1 / 5)
        .mul(0.9),
    ).clamp(0.2, 10);
    const proposed = h.detach().abs().mul(factor);
    const hasArrived = isTaken.logicalAnd(isLast);
    const next = where(hasArrived, proposed.maximum(length), proposed);
    // At this pace, y would stay within its tolerance over the whole span.
    const isResting = norm(change(span, dopri5()[5], slopes), y).lt(1);
    const progress = {
      y: after.slice(0, y.length),
      slope: after.slice(y.length),
      length: where(isResting, next.minimum(atRest), next),
    };
    return { progress, elapsed: where(isTaken, elapsed.add(h), elapsed), hasArrived };
  };
  const cross = (start: Progress, interval: Intervals): [Progress, Tensor[]] => {
    const { progress } = loopWhile(
      OP,
      ({ hasArrived }) => hasArrived.logicalNot(),
      ({ progress, elapsed }) => attempt(progress, elapsed, interval),
      { progress: start, elapsed: zerosLike(t0), hasArrived: fromData(OP, false, { dtype: 'bool' }) },
      maxSteps,
    );
    return [progress, progress.y];
  };

  // The first step moves y by a hundredth of itself, or is tiny where that says nothing.
  const slope = f(t0, y0);
  const [extent, speed] = [norm(y0, y0), norm(slope, y0)];
  const guess = extent.div(speed.clampMin(1e-5)).div(100);
  const length = where(extent.minimum(speed).gt(1e-5).logicalAnd(guess.gt(0)), guess, 1e-6).minimum(atRest);
  return scan(cross, { y: y0, slope, length }, intervals)[1];
}

function checkTimes(given: unknown): Tensor {
  if (!isTensor(given) && !Array.isArray(given) && !isTypedArray(given))
    reject(OP, 'times', 'a tensor or an array of numbers', given);
  const times = isTensor(given) ? given : fromData(OP, given as TensorLike, { dtype: 'float64' });
  if (times.ndim !== 1 || !times.size)
    fail('Shape', OP, `times must be a list of one or more, but has the shape ${showShape(times.shape)}`);
  if (isComplex(times.dtype)) fail('DType', OP, `times must be real, but is ${times.dtype}`);
  return times.to('float64');
}

/**
 * Solves `dy/dt = f(t, y)` from `y0` at the first of the `times`, and gives the tree `y` stacked over all of them. It is
 * differentiable by `y0`, by the times and by what `f` closes over. `f` is traced, as the body of a loop is.
 * @example
 * ```js
 * const ys = wg.solvers.odeint((t, y) => y.neg(), wg.tensor(1), [0, 1, 2]);
 * console.log(ys.toArray().map((y) => y.toFixed(3))); // ['1.000', '0.368', '0.135']
 * ```
 */
export function odeint<Y = Tensor>(
  f: (t: Tensor, y: Y) => Y,
  y0: Y,
  times: Tensor | ArrayLike<number>,
  options?: OdeintOptions,
  ...surplus: never[]
): Y {
  checkFunction(OP, 'f', f);
  const settings = readOptions(OP, options, surplus, table());
  return within(OP, () => {
    const tree = openUnknowns(OP, 'y', y0, isDifferentiable);
    const field: Field = (t, leaves) => {
      const y = tree.rebuild(leaves) as Y;
      const isDouble = leaves.some(({ dtype }) => dtype === 'float64' || dtype === 'complex128');
      const slope = new Structure(OP, 'data', callNow(OP, f, isDouble ? t : t.to('float32'), y), 'y');
      const advice = 'The slope must have the structure, shapes and dtypes of y';
      return alike(new Structure(OP, 'data', y, 'y'), slope, ['in the state', 'from f'], advice);
    };
    const t = checkTimes(times);
    const intervals: Intervals = [t.slice(0, 0, -1), t.slice(0, 1)];
    const ys =
      settings.method === 'rk4'
        ? fixedSteps(field, tree.tensors, intervals)
        : adaptiveSteps(field, tree.tensors, t.select(0, 0), intervals, settings);
    return tree.rebuild(ys.map((rows, i) => cat([tree.tensors[i].unsqueeze(0), rows]))) as Y;
  });
}

// The logistic map, and how much its future depends on its start.
import * as wg from 'wengert';
import { numbersOf } from '../../formula/curve';
import { float64, numberOf } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { right, wrong } from '../kit/judging';
import { CALM, NUDGE, START } from './setting';

/** Below this a float64 loses its digits, and a product can stick where it should go on shrinking. */
const TINY = 2 ** -1022;

const grow = (x: wg.Tensor, r: number) => x.mul(r).mul(x.neg().add(1));

/** The start, and the population after each step. */
const orbit = (start: wg.Tensor, r: number, steps: number) =>
  wg.scan((x) => [grow(x, r), x], start, null, { length: steps + 1 })[1];

/** One input and many outputs, so one forward pass gives the gradient at every horizon. */
const gradientSizes = (r: number, steps: number) =>
  numbersOf(wg.jvp((start: wg.Tensor) => orbit(start, r, steps), [float64(START)], [float64(1)])[1].abs()).map(
    (size) => (size < TINY ? 0 : size),
  );

/** How far apart two runs are at each step, if they start `gap` apart. */
const gaps = (r: number, steps: number, gap: number) =>
  orbit(float64(START + gap), r, steps)
    .sub(orbit(float64(START), r, steps))
    .abs();

/** The mean logarithm of one step's slope, over a long run. */
function lyapunovExponent(r: number): number {
  const slopes = wg.vmap(wg.grad((x: wg.Tensor) => grow(x, r)))(orbit(float64(START), r, 20_000));
  return slopes.abs().log().mean().item();
}

export function lookAhead({ r, steps }: { r: number; steps: number }) {
  const starts = wg.linspace(START - 0.1, START + 0.1, 401, { dtype: 'float64' });
  return {
    r,
    steps,
    gradients: gradientSizes(r, steps),
    calmGradients: gradientSizes(CALM, steps),
    estimates: numbersOf(gaps(r, steps, NUDGE).div(NUDGE)),
    exponent: lyapunovExponent(r),
    starts: numbersOf(starts),
    ends: numbersOf(orbit(starts, r, steps).select(0, -1)),
  };
}

const LONGEST = 10_000;

export function checkHorizon(answer: string) {
  const typed = numberOf(answer);
  const steps = Math.round(typed);
  if (!(steps >= 1 && steps <= LONGEST))
    return wrong(`Give a number of steps from 1 to 10,000. This is ${formatNumber(typed)}.`);
  // The gap shrinks for a step now and then, so it is the widest so far that says whether the runs have parted.
  const widest = gaps(4, steps, 1e-12).max().item();
  const found = `By step ${steps}, the gap has reached ${formatNumber(widest, 2)}.`;
  if (widest < 0.001) return wrong(`${found} That is too soon: the two runs still agree.`);
  if (widest > 0.1) return wrong(`${found} That is too late: the two runs have already parted.`);
  return right(`${found} Knowing the start a thousand times better would buy only ten more steps.`);
}

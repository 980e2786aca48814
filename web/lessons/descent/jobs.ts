import * as wg from 'wengert';
import { complain } from '../../formula/complain';
import { numbersOf } from '../../formula/curve';
import { float64, numberOf, scalarFunction } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { digitsToTell, right, wrong } from '../kit/judging';
import { GRID, type Point, RACERS, type Racer, REACH, type Run, STEPS } from './course';

/** Moves its point by one step, given the gradient there. It gives `false` if it cannot. */
type Stepper = (gradient: wg.Tensor) => unknown;

const FAR = 1e6;

/** A formula's derivatives, compiled, since a race asks for them hundreds of times. */
function surfaceOf(formula: string) {
  const f = scalarFunction(formula, ['x', 'y']);
  const height = (point: wg.Tensor) => f(point.select(0, 0), point.select(0, 1));
  // A slope that is a staircase, as that of x * (x > 0) is, has no curvature. That stops Newton, and not the race.
  return { valueAndGrad: wg.jit(wg.valueAndGrad(height)), hessian: wg.jit(wg.hessian(height, { allowZero: true })) };
}

type Surface = ReturnType<typeof surfaceOf>;

/** Solves H d = g by Cramer's rule, and steps against d. */
function newtonStep(point: wg.Parameter, gradient: wg.Tensor, hessian: wg.Tensor, lr: number): boolean {
  const [gx, gy] = gradient.data();
  const [a, b, c, d] = hessian.data();
  if (gx === 0 && gy === 0) return true;
  const determinant = a * d - b * c;
  if (Math.abs(determinant) <= 1e-14 * Math.abs(a * d)) return false;
  point.assign(point.sub(float64([d * gx - b * gy, a * gy - c * gx]).mul(lr / determinant)));
  return true;
}

function stepperOf(racer: Racer, surface: Surface, point: wg.Parameter, lr: number): Stepper {
  if (racer === 'Newton') return (gradient) => newtonStep(point, gradient, surface.hessian(point.detach()), lr);
  const momentum = racer === 'Momentum' ? 0.9 : 0;
  const optimizer =
    racer === 'Adam' ? new wg.optim.Adam({ point }, { lr }) : new wg.optim.SGD({ point }, { lr, momentum });
  return (gradient) => optimizer.step({ point: gradient });
}

function descend(racer: Racer, surface: Surface, start: Point, lr: number, steps: number): Run {
  const point = wg.parameter(float64(start));
  const step = stepperOf(racer, surface, point, lr);
  const run: Run = { path: [], losses: [] };
  while (run.path.length <= steps) {
    const [loss, gradient] = surface.valueAndGrad(point.detach());
    const here = numbersOf(point) as Point;
    if (Math.hypot(...here) > FAR) return { ...run, stopped: 'diverged' };
    if (!Number.isFinite(loss.item() + here[0] + here[1])) return { ...run, stopped: 'not finite' };
    run.path.push(here);
    run.losses.push(loss.item());
    if (step(gradient) === false) return { ...run, stopped: 'no curvature' };
  }
  return run;
}

/** The heights of the map, row by row from the top. */
export function survey(formula: string): number[] {
  const row = wg.vmap(scalarFunction(formula, ['x', 'y']), { inAxes: [0, null] });
  const along = wg.linspace(-REACH, REACH, GRID);
  return numbersOf(wg.vmap(row, { inAxes: [null, 0] })(along, along.neg()));
}

export function race({
  formula,
  start,
  rates,
}: {
  formula: string;
  start: Point;
  rates: Record<Racer, number>;
}): Run[] {
  const surface = surfaceOf(formula);
  const height = surface.valueAndGrad(float64(start))[0].item();
  if (!Number.isFinite(height))
    complain(
      'NonFinite',
      `The surface is ${formatNumber(height)} at the start. Move the start, or change the formula.`,
    );
  return RACERS.map((racer) => descend(racer, surface, start, rates[racer], STEPS));
}

const GOAL = 0.001;

export function checkRate(answer: string) {
  const lr = numberOf(answer);
  if (!(lr > 0 && lr < FAR))
    return wrong(`A learning rate is a small positive number, and this is ${formatNumber(lr)}.`);
  const { path, losses, stopped } = descend('SGD', surfaceOf('x ^ 2 + 10 * y ^ 2'), [-2, 1], lr, 30);
  const [[x, y], loss] = [path[path.length - 1], losses[losses.length - 1]];
  const found = stopped
    ? `It flew off: by step ${path.length} it was over a million away.`
    : `After 30 steps the loss is ${formatNumber(loss, digitsToTell(loss, GOAL, 3))}, at (${formatNumber(x, 3)}, ${formatNumber(y, 3)}).`;
  if (!stopped && loss < GOAL)
    return right(`${found} The steep direction sets the upper limit, and the shallow one the lower.`);
  // Most of the loss may be left in y because the steps cross the valley, or because they never reach it.
  const isLeftInY = 10 * y ** 2 > x ** 2;
  if (stopped || (isLeftInY && path[1][1] < 0))
    return wrong(`${found} The rate is too high: each step overshoots the valley in y, which is the steep direction.`);
  return wrong(
    `${found} The rate is too low: ${isLeftInY ? 'the steps are so short that it has not even reached the floor of the valley' : 'it is still creeping along x, which is the shallow direction'}.`,
  );
}

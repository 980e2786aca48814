// Gradient descent on a throw.
import * as wg from 'wengert';
import { numbersOf } from '../../formula/curve';
import { float64 } from '../../formula/formula';
import { fly, gradient } from './ball';
import { type Ending, MOST_STEPS, NEAR, type Point, type Throw, TOP_SPEED } from './setting';

const FIRST_LAUNCH: Point = [4, 12];

const pointsOf = (rows: wg.Tensor): Point[] => {
  const numbers = numbersOf(rows);
  return Array.from({ length: numbers.length / 2 }, (_, i) => [numbers[2 * i], numbers[2 * i + 1]]);
};
const between = (from: Point, to: Point): Point => [to[0] - from[0], to[1] - from[1]];

/** Where the hardest throws end, from straight up round to straight down. Every softer one ends inside. */
function edgeOfReach(): Point[] {
  const angles = wg.linspace(Math.PI / 2, -Math.PI / 2, 181, { dtype: 'float64' });
  const launches = wg.stack([angles.cos(), angles.sin()], 1).mul(TOP_SPEED);
  return pointsOf(wg.vmap(fly)(launches).select(1, -1));
}

/** Whether even the nearest throw misses. The edge turns clockwise, so what is outside is to the left of a stretch of it. */
const isBeyond = (edge: Point[], target: Point) =>
  edge.slice(1).some((end, i) => {
    const [along, across] = [between(edge[i], end), between(edge[i], target)];
    return along[0] * across[1] - along[1] * across[0] > NEAR * Math.hypot(...along);
  });

function endingOf(throws: Throw[], isOutOfReach: boolean): Ending {
  const [a, b, last] = throws.slice(-3);
  if (throws[throws.length - 1].miss <= NEAR) return 'hit';
  if (isOutOfReach) return 'out of reach';
  const [first, second] = [between(a.launch, b.launch), between(b.launch, last.launch)];
  const turnsBack = first[0] * second[0] + first[1] * second[1] < 0;
  return turnsBack || last.miss >= b.miss ? 'too high' : 'too low';
}

export function aim({ target, rate }: { target: Point; rate: number }) {
  const attempt = wg.jit((launch: wg.Tensor) => [fly(launch), gradient(launch, float64(target))]);
  const throws: Throw[] = [];
  let launch = FIRST_LAUNCH;
  while (throws.length <= MOST_STEPS) {
    const [places, slope] = attempt(float64(launch));
    const path = pointsOf(places);
    const miss = Math.hypot(...between(path[path.length - 1], target));
    throws.push({ launch, path: [[0, 0], ...path], miss });
    if (miss <= NEAR) break;
    const [x, y] = numbersOf(float64(launch).sub(slope.mul(rate)));
    const slowing = Math.min(1, TOP_SPEED / Math.hypot(x, y));
    launch = [x * slowing, y * slowing];
  }
  const edge = edgeOfReach();
  return { throws, edge, ending: endingOf(throws, isBeyond(edge, target)) };
}

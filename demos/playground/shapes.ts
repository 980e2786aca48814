// Two classes of points in the plane.
import * as wg from 'wengert';
import type { Examples } from './examples';
import type { DrawnPoint, Shape } from './settings';

const COUNT = 800;
/** It is fixed, so that a new point does not move the others under a network that goes on training. */
const SCALE = { mean: 0, deviation: 0.45 };
/** A blank plane has these, each until the visitor has drawn a point of its class. */
const STARTERS: DrawnPoint[] = [
  [-0.5, 0, 0],
  [0.5, 0, 1],
];

const polar = (radius: number, angle: number) => [radius * Math.cos(angle), radius * Math.sin(angle)];

/** A point of a class, from two random numbers between 0 and 1. */
const PLACES: Record<Exclude<Shape, 'blank'>, (label: number, a: number, b: number) => number[]> = {
  spirals: (label, a) => polar(0.08 + 0.84 * a ** 0.6, Math.PI * (3.5 * a ** 0.6 + label)),
  rings: (label, a, b) => polar(label ? 0.6 + 0.3 * a : 0.45 * Math.sqrt(a), 2 * Math.PI * b),
  moons(label, a, b) {
    const [x, y] = polar(0.48 + 0.16 * b, Math.PI * a);
    return label ? [0.28 - x, 0.12 - y] : [x - 0.28, y - 0.12];
  },
  checks(label, a, b) {
    const [x, y] = [a, b].map((share) => 1.7 * share - 0.85).map((place) => place + 0.05 * Math.sign(place));
    return [x, x * y > 0 === (label === 1) ? y : -y];
  },
};

function generate(shape: Shape, noise: number): DrawnPoint[] {
  if (shape === 'blank') return [];
  const [shares, offsets] = wg.scope(() => [wg.rand([2 * COUNT]).data(), wg.randn([2 * COUNT]).data()]);
  return Array.from({ length: COUNT }, (_, i) => {
    const [x, y] = PLACES[shape](i % 2, shares[2 * i], shares[2 * i + 1]);
    return [x + noise * offsets[2 * i], y + noise * offsets[2 * i + 1], i % 2];
  });
}

/** A shape, and the visitor's points, which are all trained on. */
export function shapeExamples(shape: Shape, noise: number, drawn: DrawnPoint[]): Examples {
  const starters = STARTERS.filter((starter) => !drawn.some((point) => point[2] === starter[2]));
  const added = shape === 'blank' ? [...starters, ...drawn] : drawn;
  const points = [...generate(shape, noise), ...added];
  const valuesOf = (index: number) => points.map((point) => point[index]);
  return {
    inputs: ['x', 'y'].map((name, i) => ({ name, values: valuesOf(i), scale: SCALE, range: [-1, 1] })),
    target: { name: 'class', values: valuesOf(2) },
    classes: ['Blue', 'Orange'],
    alwaysTrained: added.length,
  };
}

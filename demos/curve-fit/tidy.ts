// Many values give one curve: a width may be negative, a phase may be any number of turns, and two peaks may change places.
import * as wg from 'wengert';
import { float64 } from '../../web/formula/formula';
import type { Curve } from './model';
import { type Points, rangeOf, seeded, sizeOf } from './points';

const TURN = 2 * Math.PI;
const ANGLES = [TURN, TURN / 2, 1, 360, 180];

const put = (values: number[], place: number, to: number) => values.map((value, i) => (i === place ? to : value));
const wrap = (value: number, period: number) => value - period * Math.round(value / period);

/**
 * Like terms in the order of their second parameters, which are the rates of a e^(-bx) + c e^(-dx) and the places of
 * peaks. A term is a run of neighbouring parameters.
 */
function ordered(values: number[], free: number[], isSame: (a: number[], b: number[]) => boolean): number[] {
  for (let size = 1; 2 * size <= free.length; size++) {
    const terms = free.map((_, i) => free.slice(i, i + size)).filter((term) => term.length === size);
    const keyOf = (term: number[]) => values[term[1] ?? term[0]];
    for (const [i, first] of terms.entries()) {
      for (const second of terms.slice(i + size).filter((term) => keyOf(term) < keyOf(first))) {
        const swapped = [...values];
        for (const [k, place] of first.entries())
          [swapped[place], swapped[second[k]]] = [values[second[k]], values[place]];
        if (isSame(swapped, values)) return ordered(swapped, free, isSame);
      }
    }
  }
  return values;
}

/** The `free` values as a person would give them: positive where they can be, phases near 0, and like terms in order. */
export function tidy(curve: Curve, points: Points, found: number[], free: number[]): number[] {
  const [random, [low, high]] = [seeded(3), rangeOf(points.x)];
  const x = float64([...points.x, ...points.x.map(() => low + (high - low) * random())]);
  const tolerance = 1e-9 * sizeOf(points.y);
  const distance = (a: number[], b: number[]) =>
    wg.scope(() =>
      curve(float64(a), x)
        .sub(curve(float64(b), x))
        .abs()
        .max()
        .item(),
    );
  const isSame = (a: number[], b: number[]) => distance(a, b) <= tolerance;

  let values = found;
  // As φ in sin(ωx + φ) and in sin(2π(fx + φ)), and c in sin(ω(x - c)), sin(2πf(x - c)) and sin(2π(x - c) / T).
  const choices = [...ANGLES, ...found.map(Math.abs).flatMap((value) => [TURN / value, 1 / value, value])];
  choices.sort((a, b) => a - b);
  const periods = new Map<number, number>();
  for (const i of free) {
    const period = choices.find((period) => {
      const near = (turns: number) => put(values, i, wrap(values[i], period) + turns * period);
      return isSame(near(0), near(1)) && distance(near(0), near(0.37)) > 1e4 * tolerance;
    });
    if (period === undefined) continue;
    periods.set(i, period);
    values = put(values, i, wrap(values[i], period));
  }

  // A sign goes alone, or with that of an earlier parameter such as an amplitude, and a phase may have to follow.
  const signed = free.filter((i) => !periods.has(i));
  for (const i of [...signed].reverse()) {
    if (!(values[i] < 0)) continue;
    const flipped = put(values, i, -values[i]);
    const pairs = signed.filter((j) => j < i).map((j) => put(flipped, j, -flipped[j]));
    const shifted = (choice: number[]) =>
      [...periods].flatMap(([j, period]) =>
        [-choice[j], period / 2 - choice[j], period / 2 + choice[j]].map((to) => put(choice, j, wrap(to, period))),
      );
    const last = values;
    values = [flipped, ...pairs].flatMap((choice) => [choice, ...shifted(choice)]).find((c) => isSame(c, last)) ?? last;
  }

  // A shift along x belongs near the points. Far from them, it would take on the error of many periods.
  const near = Math.min(Math.max(0, low), high);
  for (const [i, period] of periods) {
    if (!ANGLES.includes(period)) values = put(values, i, near + wrap(values[i] - near, period));
  }
  return ordered(values, free, isSame);
}

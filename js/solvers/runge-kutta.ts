// Explicit Runge-Kutta steps. A state is a list of tensors, and a time is a float64 scalar.
import type { Tensor } from '../tensor/tensor.js';

export type Field = (t: Tensor, y: Tensor[]) => Tensor[];

/** A Butcher tableau. Row `i` has the weights of the slopes so far, which give the point of the next slope. */
export type Tableau = readonly (readonly number[])[];

export const RK4: Tableau = [[0.5], [0, 0.5], [0, 0, 1]];
export const RK4_WEIGHTS = /* @__PURE__ */ [1, 2, 2, 1].map((weight) => weight / 6);

/** Dormand and Prince's. Its last row gives the step's end, so its last slope is the first of the next step. */
export const dopri5 = (): Tableau => [
  [1 / 5],
  [3 / 40, 9 / 40],
  [44 / 45, -56 / 15, 32 / 9],
  [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
  [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
  [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
];
/** The weights of its fifth-order step, less those of its fourth-order one. */
export const dopri5Error = () => [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40];

/** `h` times the weighted sum of the slopes. */
export const change = (h: Tensor, weights: readonly number[], slopes: Tensor[][]): Tensor[] =>
  slopes[0].map(({ dtype }, leaf) =>
    weights
      .flatMap((weight, i) => (weight ? slopes[i][leaf].mul(weight) : []))
      .reduce((sum, term) => sum.add(term))
      .mul(h.to(dtype)),
  );

export const add = (y: Tensor[], dy: Tensor[]): Tensor[] => y.map((leaf, i) => leaf.add(dy[i]));

/** The slopes of a step of length `h`, of which the first is given, and the point where the last was taken. */
export function stages(f: Field, tableau: Tableau, t: Tensor, y: Tensor[], first: Tensor[], h: Tensor) {
  const slopes = [first];
  let point = y;
  for (const weights of tableau) {
    point = add(y, change(h, weights, slopes));
    slopes.push(f(t.add(h.mul(weights.reduce((sum, weight) => sum + weight))), point));
  }
  return { slopes, point };
}

// Finds how a number depends on the open sizes, from its values at some of them.
import { type DType, isFloat } from '../../engine/dtype.js';
import { sizeOf } from '../../tensor/from-data.js';
import { add, cast, constant, mul, op, type Shape, type Value } from './graph.js';

/** Each row has its factors and then its sum. Gives the unknowns, from as many rows as it needs, the first ones if it can. */
function solve(rows: number[][]): number[] {
  const count = rows[0].length - 1;
  const pivots = Array.from({ length: count }, (_, k) => {
    const at = rows.findIndex((row) => Math.abs(row[k]) > 1e-7 && row.slice(0, k).every((factor) => !factor));
    const pivot = rows[at] ?? [];
    rows = rows.map((row, i) =>
      row.map((factor, j) => (i === at ? factor : j === k ? 0 : factor - (row[k] / pivot[k]) * pivot[j])),
    );
    return at;
  });
  return pivots.map((at, k) => rows[at]?.[count] / rows[at]?.[k]);
}

/** A polynomial has a coefficient for each term, and a term is the product of the sizes that it lists. */
export function termsOf(count: number, degree: number): number[][] {
  const singles = Array.from({ length: count }, (_, i) => [i]);
  return [[], ...singles, ...(degree > 1 ? singles.flatMap(([i]) => singles.slice(i).map(([j]) => [i, j])) : [])];
}

/**
 * Emits the lists in `samples`, one for each of the `points`, as a power of a polynomial in `sizes`. That covers a count
 * of elements, its reciprocal and their roots. It gives nothing if none fits them all.
 */
export function formula(
  samples: number[][],
  dtype: DType,
  shape: Shape,
  points: Shape[],
  sizes: Value[],
): Value | undefined {
  const literal = (data: number[]) => constant(data, dtype, shape);
  if (samples.every((sample) => `${sample}` === `${samples[0]}`)) return literal(samples[0]);
  const tolerance = dtype === 'float32' ? 1e-6 : dtype === 'float64' ? 1e-12 : 0;
  for (const degree of dtype === 'int32' || isFloat(dtype) ? [1, 2] : []) {
    const terms = termsOf(sizes.length, degree);
    const factors = points.map((point) => terms.map((term) => sizeOf(term.map((i) => point[i]))));
    for (const power of isFloat(dtype) ? [1, -1, 0.5, -0.5] : [1]) {
      const coefficients = samples[0].map((_, e) => {
        const solved = solve(factors.map((row, p) => [...row, samples[p][e] ** (1 / power)]));
        return isFloat(dtype) ? solved : solved.map(Math.round);
      });
      const isRight = (row: number[], p: number) =>
        coefficients.every((own, e) => {
          const value = own.reduce((sum, coefficient, k) => sum + coefficient * row[k], 0) ** power;
          return Math.abs(value - samples[p][e]) <= tolerance * Math.abs(samples[p][e]);
        });
      if (!factors.every(isRight)) continue;
      const sum = terms
        .map((term, k) => ({ term, own: coefficients.map((each) => each[k]) }))
        .filter(({ own }) => own.some(Boolean))
        .map(({ term, own }) => term.reduce((product: Value, i) => mul(product, cast(sizes[i], dtype)), literal(own)))
        .reduce(add);
      return power === 1 ? sum : op('Pow', sum, power);
    }
  }
}

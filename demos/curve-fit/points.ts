// Points as two lists, and what the fit and the page both ask of them.

export interface Points {
  x: Float64Array;
  y: Float64Array;
}

export type Range = [low: number, high: number];

/** The least and the greatest of the finite values, or [Infinity, -Infinity] if there is none. */
export function rangeOf(values: Iterable<number>): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

export const sumOf = (values: Float64Array): number => values.reduce((sum, value) => sum + value, 0);

/** The greatest size among the values, or 1 if all are 0. */
export const sizeOf = (values: Float64Array): number => Math.max(...rangeOf(values).map(Math.abs)) || 1;

/** `count` values at even steps, from one end to the other. */
export const spaced = ([low, high]: Range, count: number): Float64Array =>
  Float64Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));

export const pick = ({ x, y }: Points, places: ArrayLike<number>): Points => ({
  x: Float64Array.from(places, (i) => x[i]),
  y: Float64Array.from(places, (i) => y[i]),
});

/** Numbers in [0, 1) that are the same on every visit: Park and Miller's generator. */
export function seeded(seed: number): () => number {
  let state = 1e6 + seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/**
 * At most `most` of the points, in the order of x, with those at the ends of both axes. They are taken at uneven steps,
 * since even ones would make a fast wave look like a slow one.
 */
export function sampleOf(points: Points, most: number): Points {
  const { x, y } = points;
  const [random, step] = [seeded(1), Math.max(x.length / most, 1)];
  const places = new Set([x, y].flatMap((values) => rangeOf(values).map((end) => values.indexOf(end))));
  for (let i = 0; i < Math.min(x.length, most); i++) places.add(Math.floor((i + random()) * step));
  const ordered = [...places].sort((i, j) => x[i] - x[j] || i - j);
  return pick(points, ordered);
}

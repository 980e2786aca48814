// What part of the plane a curve's plot shows.

export const X_RANGE = { min: -3, max: 3, step: 0.02 };

/** The nearest x at which a curve is sampled. */
export const onGrid = (x: number): number => Number((Math.round(x / X_RANGE.step) * X_RANGE.step).toFixed(2));

/** A range of y that shows most of the values, so that a pole does not flatten the rest. */
export function viewOf(values: number[]): { min?: number; max?: number } {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  if (!sorted.length) return {};
  const at = (share: number) => sorted[Math.round(share * (sorted.length - 1))];
  const reach = 1.5 * (at(0.95) - at(0.05)) || Infinity;
  const [min, max] = [Math.max(at(0), at(0.05) - reach), Math.min(at(1), at(0.95) + reach)];
  const margin = 0.1 * (max - min) || 1;
  return { min: min - margin, max: max + margin };
}

// The arithmetic of a chart's axes.
import { formatNumber } from '../../web/ui/format';
import { type Range, rangeOf } from './points';

/** A range that holds the values with some room, and is wide enough to tell its ends apart. */
export function around(values: Iterable<number>): Range {
  const [low, high] = rangeOf(values);
  if (low > high) return [0, 1];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const room = high - low > 1e-13 * size ? 0.04 * (high - low) : size / 10 || 1;
  return [low - room, high + room];
}

/** Round values in a range, at most about `count`, each with as many digits as tell it from the next. */
export function ticksOf([low, high]: Range, count: number): { value: number; text: string }[] {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
  const digits = Math.min(Math.ceil(Math.log10(Math.max(-low, high) / power)) + 1, 16) || 1;
  return Array.from({ length: Math.ceil(count) + 1 }, (_, i) => (Math.ceil(low / step) + i) * step)
    .filter((value) => value <= high)
    .map((value) => ({ value, text: formatNumber(value, digits) }));
}

/** A value that was pointed at, without the digits that are finer than a pixel. */
export function snap(value: number, [low, high]: Range): number {
  const power = Math.floor(Math.log10((high - low) / 300));
  return Number(`${Math.round(value / 10 ** power)}e${power}`);
}

/** How far along a range a value is: 0 at one end and 1 at the other. */
export const shareOf = (value: number, [low, high]: Range): number => (value - low) / (high - low);
export const valueAt = (share: number, [low, high]: Range): number => low + share * (high - low);

import { parseNumber } from './format';

/** The number or fraction that was typed into a field, or else a sentence on why it is none. */
export function readTyped(text: string, isWhole: boolean): number | string {
  const [above, below = 1, ...more] = text.split('/').map(parseNumber);
  if (text.includes(',')) return 'Write a number with a point and no commas, as in 0.5.';
  if (above === null || below === null || more.length) return 'Write a number, such as 0.5, 1/3 or 1e-3.';
  if (below === 0) return 'That divides by zero.';
  const value = above / below;
  if (!Number.isFinite(value)) return 'That is too large.';
  return isWhole && !Number.isInteger(value) ? 'Write a whole number.' : value;
}

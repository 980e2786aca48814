// What one cell holds.
import { readNumber } from './numbers';

/** What stands for "no value" in any column, a spreadsheet's errors included, in English or not. */
const MISSING =
  /^(|n\/?a|n\.a\.|<na>|[+-]?nan|nat|\(?null\)?|\\n|\?+|\.|--+|[–—]|#\p{L}\/\p{L}|#nv|#[¡¿]?[\p{L}\w/]+[!?]|#{3,})$/iu;
/** The same among numbers, though each may be a category among words. */
const MISSING_NUMBER = /^(-|none|nil|missing|unknown|undefined|n\.?d\.?|k\.a\.)$/i;

export const isMissing = (cell: string) => MISSING.test(cell);
export const isMissingNumber = (cell: string) => MISSING.test(cell) || MISSING_NUMBER.test(cell);
export const isNumber = (cell: string) => readNumber(cell) !== undefined;
export const isWord = (cell: string) => !isMissingNumber(cell) && !isNumber(cell);

/** Takes off padding, invisible characters, and the guards that keep a spreadsheet from converting: ="007", '007. */
export function cleanCell(cell: string): string {
  if (/^[\w.-]*$/.test(cell)) return cell;
  return cell
    .replace(/[\u200B\u200E\u200F\u2060\u202A-\u202E\u00AD]/g, '')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^="(.*)"$|^'(.*)'$|^'(?=[\d+-])/, '$1$2');
}

/** The commonest of some values, and the first to reach that count. */
export function commonest<T>(values: Iterable<T>): T | undefined {
  const counts = new Map<T, number>();
  let best: T | undefined;
  let most = 0;
  for (const value of values) {
    const count = (counts.get(value) ?? 0) + 1;
    counts.set(value, count);
    if (count > most) [best, most] = [value, count];
  }
  return best;
}

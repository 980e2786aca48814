// What the visitor types in place of a cell.
import { readDate } from './dates';
import { isAmbiguous, provenMark, readNumber } from './numbers';
import type { DoubtfulColumn, Value } from './options';

/** Nothing is a missing value. `undefined` is what starts as a number or a date, but is not plainly one. */
export function readTyped(typed: string, holds: DoubtfulColumn['holds']): Value | undefined {
  const text = typed.trim();
  if (text === '') return null;
  if (holds === 'categories') return text;
  if (holds === 'dates') {
    const { 'day first': byDay, 'month first': byMonth } = readDate(text) ?? {};
    return byDay && byMonth && byDay !== byMonth ? undefined : (byDay ?? byMonth);
  }
  const reading = readNumber(text);
  if (!reading) return /^[-−+.,\d]+$/.test(text) && /\d$/.test(text) ? undefined : text;
  return isAmbiguous(reading) && text.includes(',') ? undefined : reading[provenMark(reading) ?? '.'];
}

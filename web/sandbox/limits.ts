import { WengertError } from 'wengert';
import { formatCount } from '../ui/format';

/** Throws `Limit` if `subject` has more than `most` of something that a page must draw. */
export function checkLimit(subject: string, count: number, what: string, most: number): void {
  const why = `it is too large for the page: it has ${formatCount(count)} ${what}, and the most is ${formatCount(most)}`;
  if (count > most) throw new WengertError('Limit', subject, why);
}

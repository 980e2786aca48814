// Rewrites amounts, as spreadsheets' accounting and currency formats save them, in the plain forms of numbers.ts.
import { toAscii } from './numbers';

const CODES =
  'USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|RUB|TRY|AED|SGD|HKD|KRW|IDR';
const NAMES = '[Kk]r|S?Fr|Rs|Rp|RM|R|zł|Kč|Ft|lei|TL|Lekë|kn|din|руб|р|грн|лв|円|元';
const CURRENCY = `[A-Z]{0,2}\\p{Sc}(?: ?(?:US|CA))?|(?:${CODES}|${NAMES})\\.?`;
/** Signs and parentheses may stand on either side of the currency. A dash after the decimal mark is "and no cents". */
const AMOUNT = new RegExp(
  `^([-( ]*)(${CURRENCY})?([-( ]*)(\\d(?:[\\d.,' ]*\\d)?)?([.,]--?)?([-) ]*)(${CURRENCY}|%)?([-) ]*)$`,
  'u',
);
const PLAIN = /^-?[\d.,]*$/;
const LONGEST_AMOUNT = 64;

function plainAmount(cell: string): string {
  const parts = cell.length <= LONGEST_AMOUNT && !PLAIN.test(cell) && AMOUNT.exec(toAscii(cell));
  if (!parts) return cell;
  const [, outer, before = '', inner, digits, , close, after = '', last] = parts;
  const signs = (outer + inner + close + last).replaceAll(' ', '');
  const unit = (before + after).replace(/\.$|(?<=\p{Sc}) ?[A-Z]+$/u, '');
  if ((before && after) || !['', '-', '()'].includes(signs)) return cell;
  const isSymbol = /\p{Sc}/u.test(unit);
  // "R 12", "RM101" and "CAD-1" are more likely names than amounts.
  const isName = before && !isSymbol && !/[.,']/.test(cell) && (/^RM?$/.test(unit) || !cell.includes(' '));
  if (digits ? isName : signs !== '-' || !unit) return cell;
  const amount = isSymbol ? unit + (digits ?? 0) : `${digits ?? 0} ${unit}`.trim();
  if (!digits || !signs) return amount;
  return signs === '-' ? `-${amount}` : `(${amount})`;
}

/**
 * A row's cells, with its amounts rewritten. A format without a currency saves zero as a dash that only its padding
 * tells from a missing value, so this needs the cells as they were too.
 */
export function plainAmounts(cells: string[], raw: string[]): string[] {
  const isZero = (padded: string) =>
    /^\s+-\s{3}$/.test(padded) || (/^\s+-\s+$/.test(padded) && raw.some((cell) => cell && cell === cell.trim()));
  return cells.map((cell, i) => (cell === '-' && isZero(raw[i]) ? '0' : plainAmount(cell)));
}

// Numbers as spreadsheets and people write them.

export type DecimalMark = '.' | ',';

/** A cell's value under each decimal mark, NaN where it has none: "1,234" is 1234 or 1.234, but "1,5" is only 1.5. */
export interface Reading extends Record<DecimalMark, number> {
  /** A currency's sign or the like, such as "kg". Empty for a bare number. */
  unit: string;
}

const PLAIN_INTEGER = /^-?\d+$/;
/** What most cells of most files are: no sign of thousands, and so quick to read. */
const PLAIN_FRACTION = /^-?(?![1-9]\d{0,2}\.\d{3}$)\d+\.\d+$/;
const LONGEST_NUMBER = 64;
/** A sign, a currency, a sign again, the digits, an exponent, a unit, and an accountant's trailing minus. */
const PARTS =
  /^([+-]?) ?((?:[A-Z]{0,2}\p{Sc}|[A-Z]{3} )?) ?([+-]?)([.,]?\d(?:[\d.,' _]*[\d.,])?)((?:e[+-]?\d+)?) ?([%\p{Sc}]|[\p{L}°][\p{L}/²³]{0,5})?(-?)$/iu;

/** Whole digits, bare or in groups of three (or India's two) with one separator, and then a fraction. */
const DIGITS: Record<DecimalMark, RegExp> = {
  '.': /^(\d*|[1-9]\d{0,2}([,' _])(?:(?:\d{3}\2)*|(?:\d{2}\2)*)\d{3})(?:\.(\d*))?$/,
  ',': /^(\d*|[1-9]\d{0,2}([.' _])(?:\d{3}\2)*\d{3})(?:,(\d*))?$/,
};

export const toAscii = (cell: string) =>
  cell
    .replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize('NFKC'))
    .replace(/[−–‒‐‑]/g, '-')
    .replace(/’/g, "'");

/** How a trimmed cell reads as a number, if it does. A percentage is its fraction, as in a spreadsheet. */
export function readNumber(cell: string): Reading | undefined {
  if (cell.length > LONGEST_NUMBER) return undefined;
  if (PLAIN_INTEGER.test(cell)) return { '.': Number(cell), ',': Number(cell), unit: '' };
  if (PLAIN_FRACTION.test(cell)) return { '.': Number(cell), ',': Number.NaN, unit: '' };
  const parts = PARTS.exec(toAscii(cell).replace(/^\((.*)\)$/, '-$1'));
  if (!parts) return undefined;
  const [, outerSign, currency, innerSign, digits, exponent, suffix = '', trailingSign] = parts;
  const sign = outerSign + innerSign + trailingSign;
  if (sign.length > 1 || /\p{Ll}/u.test(currency)) return undefined;

  const power = Number(exponent.slice(1)) - (suffix === '%' ? 2 : 0);
  const valueUnder = (mark: DecimalMark) => {
    const [, whole, , fraction = ''] = DIGITS[mark].exec(digits) ?? [];
    return whole === undefined ? Number.NaN : Number(`${sign}${whole.replace(/\D/g, '')}.${fraction}e${power}`);
  };
  const reading = { '.': valueUnder('.'), ',': valueUnder(','), unit: currency.trim() + suffix };
  return Number.isFinite(reading['.']) || Number.isFinite(reading[',']) ? reading : undefined;
}

/** The only decimal mark under which a reading has a value. Undefined if it has one under both. */
export function provenMark(reading: Reading): DecimalMark | undefined {
  if (Number.isNaN(reading[','])) return '.';
  return Number.isNaN(reading['.']) ? ',' : undefined;
}

export const isAmbiguous = (reading: Reading) => !provenMark(reading) && reading['.'] !== reading[','];

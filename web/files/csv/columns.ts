// Cells to typed columns.
import { counted, FileProblem, quote } from '../problem';
import { commonest, isMissing, isMissingNumber } from './cells';
import { type DecimalMark, isAmbiguous, provenMark, type Reading, readNumber } from './numbers';

/** `null` is a missing value. */
export type Column =
  | { name: string; kind: 'number'; values: (number | null)[] }
  | { name: string; kind: 'text'; values: (string | null)[] };

export interface RawColumn {
  name: string;
  cells: string[];
}

/** Nothing in the file tells whether "1,234" is above a thousand. Read it again with the `decimal` option. */
export class AmbiguousDecimal extends FileProblem {
  constructor(
    column: string,
    line: number,
    readonly cell: string,
    readonly reading: Reading,
  ) {
    super(
      `${quote(cell)} on line ${line}, in the column ${quote(column)}, may mean ${reading['.']} or ${reading[',']}. ` +
        'Say which, or save the file without thousands separators.',
    );
  }
}

interface Context {
  /** The line of each record. */
  lines: number[];
  delimiter: string;
  /** The decimal mark, where a column does not show its own. */
  decimal?: DecimalMark;
  /** Told of each guess, and of each cell that is not taken as it stands. */
  note(text: string): void;
}

const MOST_STRAY_WORDS = 0.1;
/** With more different numbers than this, a column is a measurement, however many remarks stand in it. */
const MOST_GRADES = 10;
const MARK_NAMES = { '.': 'point', ',': 'comma' };

type Readings = (Reading | undefined)[];

/** The readings of a column of numbers. Undefined for a column of text, which may have some numbers among it. */
function readNumbers(cells: string[]): Readings | undefined {
  const all = cells.map(readNumber);
  const units = all.flatMap((reading) => (reading ? [reading.unit] : []));
  const unit = commonest(units);
  // A bare number is an amount among "$5", but perhaps not among "5k" or "5%".
  const fits = (reading: Reading) =>
    reading.unit === unit ||
    reading['.'] === 0 ||
    ([reading.unit, unit].includes('') && /\p{Sc}/u.test(reading.unit + unit));
  const readings = all.map((reading) => (reading && fits(reading) ? reading : undefined));

  const numbers = cells.filter((_, i) => readings[i]);
  const words = cells.filter((cell, i) => !readings[i] && !isMissingNumber(cell)).length;
  const wordsAreStray =
    words <= MOST_STRAY_WORDS * cells.length || new Set(numbers).size > Math.min(MOST_GRADES, 2 * words);
  return numbers.length > words && wordsAreStray ? readings : undefined;
}

/** The decimal mark that some readings prove, unless they prove none or both. */
function agreedMark(readings: Readings): DecimalMark | undefined {
  const marks = new Set(readings.map((reading) => reading && provenMark(reading)));
  marks.delete(undefined);
  return marks.size === 1 ? [...marks][0] : undefined;
}

function numberColumn(
  { name, cells }: RawColumn,
  readings: Readings,
  inFile: DecimalMark | undefined,
  context: Context,
): Column {
  const { lines, note } = context;
  const doubtful = readings.findIndex((reading) => reading && isAmbiguous(reading));
  let mark = agreedMark(readings) ?? context.decimal;
  if (!mark && doubtful >= 0) {
    const [cell, reading] = [cells[doubtful], readings[doubtful] as Reading];
    const isOrdinary = context.delimiter === ',' && cell.includes('.');
    const isMixed = readings.some((other) => other && provenMark(other));
    mark = isMixed ? undefined : (inFile ?? (isOrdinary ? '.' : undefined));
    if (!mark) throw new AmbiguousDecimal(name, lines[doubtful], cell, reading);
    if (!cell.includes(mark)) {
      note(
        `In ${quote(name)}, ${quote(cell)} is read as ${reading[mark]}, since other columns have a decimal ${MARK_NAMES[mark]}.`,
      );
    }
  }

  const strays = cells.flatMap((cell, i) => (readings[i] || isMissingNumber(cell) ? [] : [i]));
  if (strays.length > 0) {
    note(
      `In ${quote(name)}, ${counted(strays.length, 'cell')} could not be read as a number and so went missing, ` +
        `such as ${quote(cells[strays[0]])} on line ${lines[strays[0]]}.`,
    );
  }
  const values = readings.map((reading) => (reading ? reading[provenMark(reading) ?? mark ?? '.'] : null));
  return { name, kind: 'number', values };
}

/** "Male" and "male" are one category, under its first spelling. "A" and "a" stay two. */
function textColumn({ name, cells }: RawColumn, { note }: Context): Column {
  const dashIsSign = cells.includes('+');
  const spellings = new Map<string, string>();
  const values = cells.map((cell) => {
    if (isMissing(cell) || (cell === '-' && !dashIsSign)) return null;
    const key = cell.length > 2 || /^no$/i.test(cell) ? cell.normalize('NFKC').toLowerCase().replace(/\.$/, '') : cell;
    if (!spellings.has(key)) spellings.set(key, cell);
    return spellings.get(key) as string;
  });
  const merged = values.findIndex((value, i) => value !== null && value !== cells[i]);
  if (merged >= 0) note(`In ${quote(name)}, ${quote(cells[merged])} is read as ${quote(values[merged] as string)}.`);
  return { name, kind: 'text', values };
}

export function typeColumns(columns: RawColumn[], context: Context): Column[] {
  const readings = columns.map(({ cells }) => readNumbers(cells));
  const inFile = agreedMark(readings.flatMap((column) => column ?? []));
  return columns.map((column, i) =>
    readings[i] ? numberColumn(column, readings[i], inFile, context) : textColumn(column, context),
  );
}

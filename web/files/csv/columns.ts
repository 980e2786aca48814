// Cells to typed columns.
import { counted, quote } from '../problem';
import { commonest, isMissing, isMissingNumber } from './cells';
import { type Dates, orderQuestion, provenOrder, readDate, readDates } from './dates';
import { type DecimalMark, isAmbiguous, provenMark, type Reading, readNumber } from './numbers';
import {
  type DateOrder,
  type DoubtfulCells,
  type DoubtfulColumn,
  overruleFinder,
  type Review,
  type TableOptions,
  type Value,
} from './options';

/** `null` is a missing value. Dates are text with the year first: 2024-01-31, or 2024-01-31 13:05:00. */
export type Column =
  | { name: string; kind: 'number'; values: (number | null)[] }
  | { name: string; kind: 'text'; values: (string | null)[] };

export interface RawColumn {
  name: string;
  cells: string[];
}

interface Context {
  /** The line of each record. */
  lines: number[];
  delimiter: string;
  options: TableOptions & { rules: number };
  /** Gains each guess, and each kind of cell that is not taken as it stands. */
  notes: string[];
  /** Gains the questions and the doubtful cells. */
  review: Review;
}

/** A column as the reader judges it, before any overrule. */
interface Judged {
  holds: DoubtfulColumn['holds'];
  values: Value[];
  /** What a cell that is missing may stand for. */
  likely(cell: string): Value;
}

const MOST_STRAY_WORDS = 0.1;
/** With more different numbers than this, a column is a measurement, however many remarks stand in it. */
const MOST_GRADES = 10;
const MOST_CODES = 50;
const MARK_NAMES = { '.': 'point', ',': 'comma' };
const POINT_CURRENCY = /^(US)?[$£¥₹]$/;
const ORDINAL = /^(st|nd|rd|th|er|re|e|[eè]re|[eè]me|ste|de|º|ª)$/i;
const REGION = /^(?!(YES|NO|TRUE|FALSE|MALE)$)[A-Z]{2,5}$|^(Europe|Asia|Africa|Oceania)/;
const REGION_NAME = /region|continent|country|market|territory|geo|iso/i;

type Readings = (Reading | undefined)[];

/** "1st" and "2nd" have one unit, and so have "1 day" and "2 Days". */
function withPlainUnit(reading: Reading | undefined): Reading | undefined {
  if (!reading?.unit) return reading;
  const { unit } = reading;
  const word = unit.length > 1 ? unit.toLowerCase().replace(/(?<=..)s$/, '') : unit;
  return { ...reading, unit: ORDINAL.test(unit) ? 'th' : word };
}

/** The readings of a column of numbers. Undefined for a column of text, which may have some numbers among it. */
function readNumbers(cells: string[], rules: number): Readings | undefined {
  const all = cells.map((cell) => (rules > 1 ? withPlainUnit(readNumber(cell)) : readNumber(cell)));
  const units = all.flatMap((reading) => (reading ? [reading.unit] : []));
  const unit = commonest(units);
  // A bare number is an amount among "$5", but perhaps not among "5k" or "5%".
  const fits = (reading: Reading) =>
    reading.unit === unit ||
    reading['.'] === 0 ||
    ([reading.unit, unit].includes('') && /\p{Sc}/u.test(reading.unit + unit));
  const readings = all.map((reading) => (reading && fits(reading) ? reading : undefined));

  const numbers = cells.filter((_, i) => readings[i]);
  // A few ranks are categories, and so are codes whose letters only look like units: 3A, 3B, 4A.
  const areRanks = unit === 'th' && new Set(numbers).size <= MOST_GRADES;
  const areCodes = numbers.length < (1 - MOST_STRAY_WORDS) * units.length && new Set(cells).size <= MOST_CODES;
  if (rules > 1 && (areRanks || areCodes)) return undefined;
  const words = cells.filter((cell, i) => !readings[i] && !isMissingNumber(cell)).length;
  const wordsAreStray =
    words <= MOST_STRAY_WORDS * cells.length || new Set(numbers).size > Math.min(MOST_GRADES, 2 * words);
  return numbers.length > words && wordsAreStray ? readings : undefined;
}

/** The one value that some give, unless they give none or several. */
function agreed<T>(values: (T | undefined)[]): T | undefined {
  const different = new Set(values);
  different.delete(undefined);
  return different.size === 1 ? [...different][0] : undefined;
}

const agreedMark = (readings: Readings) => agreed(readings.map((reading) => reading && provenMark(reading)));

/** A column's decimal mark. Where that is the visitor's to say, it adds the question. */
function findMark({ name, cells }: RawColumn, readings: Readings, inFile: DecimalMark | undefined, context: Context) {
  const { lines, notes, options, review } = context;
  const doubtful = readings.findIndex((reading) => reading && isAmbiguous(reading));
  const proven = agreedMark(readings);
  if (proven || doubtful < 0) return proven;

  const [cell, reading] = [cells[doubtful], readings[doubtful] as Reading];
  // Between commas, a point is a decimal point. But "$1,200" is no fraction, and "1.200 €" may well be none.
  const isAmount = options.rules > 1 && /\p{Sc}/u.test(reading.unit);
  const isOrdinary = context.delimiter === ',' && (isAmount ? POINT_CURRENCY.test(reading.unit) : cell.includes('.'));
  const isMixed = readings.some((other) => other && provenMark(other));
  const guess = isMixed || options.decimal ? undefined : (inFile ?? (isOrdinary ? '.' : undefined));
  if (guess && guess === inFile && !cell.includes(guess)) {
    notes.push(
      `In ${quote(name)}, ${quote(cell)} is read as ${reading[guess]}, since other columns have a decimal ${MARK_NAMES[guess]}.`,
    );
  }
  // One answer holds for the whole file.
  if (!guess && !review.questions.some(({ answers }) => answers[0].options.decimal)) {
    const message =
      `${quote(cell)} on line ${lines[doubtful]}, in the column ${quote(name)}, may mean ${reading['.']} or ${reading[',']}. ` +
      'Say which, or save the file without thousands separators.';
    review.questions.push({
      message,
      answers: (['.', ','] as const).map((decimal) => ({
        label: `${quote(cell)} is ${reading[decimal]}`,
        options: { decimal },
        isChosen: decimal === options.decimal,
      })),
    });
  }
  return guess ?? options.decimal;
}

function judgeNumbers({ cells }: RawColumn, readings: Readings, mark: DecimalMark, rules: number): Judged {
  const numberIn = (reading?: Reading) => (reading ? reading[provenMark(reading) ?? mark] : null);
  // An accountant, who puts losses in parentheses, writes zero as a dash.
  const dashIsZero = rules > 1 && cells.some((cell, i) => readings[i] && cell.startsWith('('));
  return {
    holds: 'numbers',
    values: readings.map((reading, i) => (dashIsZero && /^[-–—]$/.test(cells[i]) ? 0 : numberIn(reading))),
    likely: (cell) =>
      /^([-–—]|none|nil)$/i.test(cell)
        ? 0
        : numberIn(readNumber(isMissing(cell) ? '' : (/[-−]?[.,]?\d([\d.,]*\d)?/.exec(cell)?.[0] ?? ''))),
  };
}

/** A column that does not show its order takes that of the other columns, if they agree, or else waits for an answer. */
function judgeDates({ name }: RawColumn, dates: Dates, inFile: DateOrder | undefined, context: Context) {
  const answer = new Map(Object.entries(context.options.dates ?? {})).get(name);
  const chosen = answer ?? dates.orders.find((order) => order === inFile && !dates.isContradictory);
  const question = orderQuestion(name, dates, context.lines, chosen);
  if (question) context.review.questions.push(question);
  const order = (question && chosen) ?? dates.orders[0];
  if (order === 'not dates') return undefined;
  const values = dates.readings.map((reading) => reading?.[order] ?? null);
  const likely = (cell: string) => agreed(Object.values(readDate(cell) ?? {})) ?? null;
  return { holds: 'dates', values, likely } satisfies Judged;
}

/** Whether "NA" is North America or Namibia, by the column's other values and its name. */
function isRegionNA({ name, cells }: RawColumn, marksGaps: boolean): boolean {
  const others = [...new Set(cells)].filter((cell) => !isMissing(cell));
  const isNamed = REGION_NAME.test(name);
  if (others.filter((cell) => REGION.test(cell)).length > others.length / 2) return isNamed || !marksGaps;
  return isNamed && !marksGaps && cells.filter((cell) => cell === 'NA').length > MOST_STRAY_WORDS * cells.length;
}

/**
 * "Male" and "male" are one category, under its first spelling. "A" and "a" stay two.
 * @param naMarksGaps whether "NA" stands among the file's numbers
 */
function judgeText(column: RawColumn, naMarksGaps: boolean, { notes, options }: Context): Judged {
  const { name, cells } = column;
  // No program writes a gap as sodium, or as a name.
  const words = new Set(options.rules > 1 ? ['Na', 'Nan', 'Nat'] : []);
  if (options.rules > 1 && cells.includes('NA') && isRegionNA(column, naMarksGaps)) words.add('NA');
  if (cells.includes('+')) words.add('-');
  const spellings = new Map<string, string>();
  const values = cells.map((cell) => {
    if ((isMissing(cell) || cell === '-') && !words.has(cell)) return null;
    const key = cell.length > 2 || /^no$/i.test(cell) ? cell.normalize('NFKC').toLowerCase().replace(/\.$/, '') : cell;
    if (!spellings.has(key)) spellings.set(key, cell);
    return spellings.get(key) as string;
  });
  const merged = values.findIndex((value, i) => value !== null && value !== cells[i]);
  if (merged >= 0)
    notes.push(`In ${quote(name)}, ${quote(cells[merged])} is read as ${quote(values[merged] as string)}.`);
  return { holds: 'categories', values, likely: (cell) => cell || 'blank' };
}

/** Lists a column's doubtful cells, and gives the column as the visitor's overrules leave it. */
function settle({ name, cells }: RawColumn, { holds, values, likely }: Judged, context: Context): Column {
  const { lines, notes, options, review } = context;
  const overruleOf = overruleFinder(name, options.cells);
  const doubts = new Map<string, DoubtfulCells>();
  const settled = values.map((value, row) => {
    const text = cells[row];
    if (value !== null && !isMissing(text) && text !== '-') return value;
    if (!doubts.has(text)) doubts.set(text, { text, lines: [], value, likely: value ?? likely(text) });
    doubts.get(text)?.lines.push(lines[row]);
    return (overruleOf(text, lines[row]) ?? { value }).value;
  });
  if (doubts.size > 0) review.columns.push({ name, holds, cells: [...doubts.values()] });

  const strays = [...cells.keys()].filter((row) => settled[row] === null && !isMissingNumber(cells[row]));
  if (strays.length > 0) {
    notes.push(
      `In ${quote(name)}, ${counted(strays.length, 'cell')} could not be read as a ${holds === 'dates' ? 'date' : 'number'} and so went missing, ` +
        `such as ${quote(cells[strays[0]])} on line ${lines[strays[0]]}.`,
    );
  }
  if (holds === 'numbers' && settled.every((value) => typeof value !== 'string')) {
    return { name, kind: 'number', values: settled };
  }
  return { name, kind: 'text', values: settled.map((value) => (value === null ? null : `${value}`)) };
}

export function typeColumns(columns: RawColumn[], context: Context): Column[] {
  const { rules, dates: answers = {} } = context.options;
  const numbers = columns.map(({ cells }) => readNumbers(cells, rules));
  const dates = columns.map(({ cells }, i) =>
    rules > 1 && !numbers[i] ? readDates(cells, isMissingNumber) : undefined,
  );
  const markInFile = agreedMark(numbers.flatMap((column) => column ?? []));
  const orderInFile = agreed([...dates.map((column) => column && provenOrder(column)), ...Object.values(answers)]);
  const naMarksGaps = columns.some(({ cells }, i) => numbers[i] && cells.includes('NA'));

  return columns.map((column, i) => {
    const judged = numbers[i]
      ? judgeNumbers(column, numbers[i], findMark(column, numbers[i], markInFile, context) ?? '.', rules)
      : dates[i] && judgeDates(column, dates[i], orderInFile, context);
    return settle(column, judged ?? judgeText(column, naMarksGaps, context), context);
  });
}

// Tells the rows that sum up other rows from those that only look so, by their labels and their arithmetic.
import { isMissingNumber, isWord } from './cells';
import { type DecimalMark, provenMark, readNumber } from './numbers';
import type { Row } from './rows';

export interface Verdict {
  why: string;
  isRow: boolean;
}

const TOTAL = /^((grand |sub)?totals?|totale|totaal|sum|summe|gesamt) ?:?$/i;
const AVERAGE = /^(mean|average|mittelwert|moyenne) ?:?$/i;
/** Such as "East Total" or "Sum of sales", but also "Total knee". */
const LIKE_TOTAL =
  /(^|[\s-])(sub)?(totals?|totale|totaal|totalt|sum|suma|summa|somme|итого)($|[\s:])|summe|gesamt|合計|合计/i;
const STATISTIC = /^(mean|average|avg|median|min(imum)?|max(imum)?|count|sd|st(an)?d(ard)?\.? ?(dev\w*)?)\.? ?:?$/i;
const MOST_FOOT_ROWS = 6;
const LEAST_SUMMED = 4;
/** A row sums up the others if it is less likely than this to look so by chance. */
const SURE = 1 / 30;
/** What is likelier than this is no sign at all. */
const COMMON = 0.34;
/** A sum may be rounded, and so may its terms. */
const ROUNDING = 0.005;
/** A sum that towers over its terms may be off by this share of its lead, as when rows were changed after it was typed. */
const STALENESS = 0.25;

const LABELLED: Verdict = { why: 'a total or an average', isRow: false };
const UNLABELLED: Verdict = { why: 'the sums or averages of the rows above', isRow: false };
const NAMESAKE: Verdict = { why: 'named like a total, but no sum of other rows', isRow: true };
const COINCIDENCE: Verdict = { why: 'the sums or averages of the rows above, perhaps by chance', isRow: true };

const firstCell = ({ cells }: Row) => cells.find((cell) => cell !== '') ?? '';
const labelOf = ({ cells }: Row) => cells.find((cell) => LIKE_TOTAL.test(cell) || AVERAGE.test(cell))?.toLowerCase();

/** Version 1 of the rules goes by the label alone. `others` are the lines around the rows. */
export function totalsByLabel(rows: Row[], others: Row[], numeric: number[]): Map<Row, Verdict> {
  const hasOneAverage = others.filter((row) => AVERAGE.test(firstCell(row))).length === 1;
  const isTotal = (row: Row) =>
    (TOTAL.test(firstCell(row)) || (hasOneAverage && AVERAGE.test(firstCell(row)))) &&
    numeric.some((i) => readNumber(row.cells[i] ?? ''));
  return new Map(rows.filter(isTotal).map((row) => [row, LABELLED]));
}

/** The numbers of a column under each decimal mark that it may have, since the mark is settled later. */
function readColumn(rows: Row[], column: number) {
  const readings = rows.map(({ cells }) => readNumber(cells[column] ?? ''));
  const proven = new Set(readings.map((reading) => reading && provenMark(reading)));
  const marks = (['.', ','] as DecimalMark[]).filter((mark) => proven.has(mark));
  return (marks.length ? marks : (['.', ','] as const)).map((mark) => ({
    mark,
    values: Float64Array.from(readings, (reading) => (reading ? reading[provenMark(reading) ?? mark] : NaN)),
  }));
}

class Arithmetic {
  readonly #columns = new Map<number, ReturnType<typeof readColumn>>();

  constructor(
    readonly rows: Row[],
    readonly numeric: number[],
  ) {}

  /** The columns in which a row has a number. */
  filled = (row: number) => this.numeric.filter((column) => readNumber(this.rows[row].cells[column] ?? ''));

  /** If a cell is the sum or the mean of some rows: the share of them that are as near to it, itself included. */
  chance(row: number, column: number, terms: number[], of: 'sum' | 'mean'): number | undefined {
    const readings = this.#columns.get(column) ?? readColumn(this.rows, column);
    this.#columns.set(column, readings);
    const cell = this.rows[row].cells[column];
    for (const { mark, values } of readings) {
      let [sum, count, largest] = [0, 0, 0];
      for (const term of terms) {
        if (Number.isNaN(values[term])) continue;
        sum += values[term];
        count++;
        largest = Math.max(largest, Math.abs(values[term]));
      }
      const lead = Math.max(0, Math.abs(sum) - 2 * largest);
      const decimals = (/^\d*/.exec(cell.split(mark)[1] ?? '')?.[0].length ?? 0) + (cell.includes('%') ? 2 : 0);
      const lastDigit = /\de/i.test(cell) ? ROUNDING * Math.abs(values[row]) : 10 ** -decimals;
      const slack = 0.501 * lastDigit + (of === 'sum' ? ROUNDING * Math.abs(sum) + STALENESS * lead : 0);
      const isNear = (value: number) => Math.abs(value - (of === 'sum' ? sum : sum / count)) <= slack;
      if (count > 1 && isNear(values[row]))
        return (1 + terms.filter((term) => isNear(values[term])).length) / (1 + count);
    }
  }

  /** Whether a row that is called a total is one in some column. Small counts agree too easily to tell. */
  addsUp(row: number, terms: number[], of: 'sum' | 'mean'): boolean {
    const isTelling = (column: number) => !/^[012]$/.test(this.rows[row].cells[column]);
    const agrees = (column: number) => isTelling(column) && (this.chance(row, column, terms, of) ?? 1) <= COMMON;
    return terms.length > 1 && this.filled(row).some(agrees);
  }
}

/** The rows whose label says total or average. One that is repeated is a category, unless it mostly adds up. */
function judgeLabelled(arithmetic: Arithmetic): Map<number, Verdict> {
  const { rows } = arithmetic;
  const byLabel = new Map<string, { row: number; above: number[]; below: number[] }[]>();
  const plain: number[] = [];
  let section: number[] = [];
  rows.forEach((cells, row) => {
    const label = labelOf(cells);
    if (label === undefined || arithmetic.filled(row).length === 0) {
      plain.push(row);
      section.push(row);
      return;
    }
    if (!byLabel.has(label)) byLabel.set(label, []);
    const above = section;
    section = [];
    byLabel.get(label)?.push({ row, above, below: section });
  });

  const verdicts = new Map<number, Verdict>();
  for (const [label, places] of byLabel) {
    const of = AVERAGE.test(label) ? 'mean' : 'sum';
    const isBare = TOTAL.test(label) || AVERAGE.test(label);
    const mostlyAddsUp = (side: 'above' | 'below') => {
      const testable = places.filter((place) => place[side].length > 1);
      const agreeing = testable.filter((place) => arithmetic.addsUp(place.row, place[side], of)).length;
      return agreeing > testable.length / 2 && agreeing >= Math.max(places.length / 4, Math.min(places.length, 2));
    };
    const [{ row: first }] = places;
    const isAlone = places.length === 1;
    const isAtFoot = isAlone && first > (plain.at(-1) ?? rows.length);
    const isTotal =
      /^(grand |sub-?)total/.test(label) ||
      (isAtFoot && isBare) ||
      mostlyAddsUp('above') ||
      mostlyAddsUp('below') ||
      (isAlone && (isBare || isAtFoot) && arithmetic.addsUp(first, plain, of));
    if (isTotal || isBare) for (const { row } of places) verdicts.set(row, isTotal ? LABELLED : NAMESAKE);
  }
  return verdicts;
}

/** Whether a row holds the sums or the means of the rows above it, whatever it is called. */
function judgeNumbers(arithmetic: Arithmetic, row: number, terms: number[]): Verdict | undefined {
  const { rows } = arithmetic;
  const { cells } = rows[row];
  const isNamed = cells.some((cell) => isWord(cell) && !STATISTIC.test(cell));
  const shareEmpty = (column: number) =>
    (1 + terms.filter((term) => isMissingNumber(rows[term].cells[column] ?? '')).length) / (1 + terms.length);
  const gaps = rows[terms[0]].cells.flatMap((_, column) => (cells[column] ? [] : [shareEmpty(column)]));
  const gap = isNamed ? 1 : Math.min(1, ...gaps);

  const filled = arithmetic.filled(row);
  // Beside the sums there may be a ratio, but only a row without a label gets the benefit of that doubt.
  let spare = gap <= COMMON ? Math.floor(filled.length / 2) : 0;
  const signs: number[] = [];
  const sums: number[] = [];
  for (const column of filled) {
    const asSum = arithmetic.chance(row, column, terms, 'sum');
    const chance = asSum ?? arithmetic.chance(row, column, terms, 'mean');
    if (chance === undefined && spare-- === 0) return undefined;
    if (chance === undefined || chance > COMMON) continue;
    signs.push(chance);
    if (asSum !== undefined) sums.push(chance);
  }
  if (signs.length === 0 || (sums.length === 0 && (isNamed || (signs.length === 1 && gap > COMMON)))) return undefined;
  const product = (chances: number[]) => chances.reduce((all, chance) => all * chance, gap);
  // Many a true row is near the means, so in a row without a gap they must be far less likely.
  const isUnlikely = product(gap <= COMMON ? signs : sums) < SURE || product(signs) < SURE ** 2;
  const isSure = terms.length >= LEAST_SUMMED && isUnlikely;
  return isSure ? UNLABELLED : COINCIDENCE;
}

/** @param numeric the columns that hold numbers */
export function findTotals(rows: Row[], numeric: number[]): Map<Row, Verdict> {
  const arithmetic = new Arithmetic(rows, numeric);
  const verdicts = judgeLabelled(arithmetic);
  const isRow = (row: number) => verdicts.get(row)?.isRow ?? true;
  const footStart = Math.max(2, rows.length - MOST_FOOT_ROWS);
  const terms = [...rows.keys()].filter((row) => row < footStart && isRow(row));
  for (let row = footStart; row < rows.length; row++) {
    if (!isRow(row - 1) && !verdicts.has(row) && STATISTIC.test(firstCell(rows[row]))) verdicts.set(row, LABELLED);
    const verdict = isRow(row) && terms.length > 1 && judgeNumbers(arithmetic, row, terms);
    if (verdict) verdicts.set(row, verdict);
    if (isRow(row)) terms.push(row);
  }
  // Sums stand under the whole table, so a full row that has others under it only looks like them.
  for (let row = footStart; row < (terms.at(-1) ?? 0); row++) {
    if (verdicts.get(row) === COINCIDENCE) verdicts.delete(row);
    if (verdicts.get(row) === UNLABELLED && !rows[row].cells.includes('')) verdicts.set(row, COINCIDENCE);
  }
  return new Map([...verdicts].map(([row, verdict]) => [rows[row], verdict]));
}

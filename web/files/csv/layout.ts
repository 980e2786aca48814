// Finds the table among a file's rows: its header, its records, and the titles, notes and totals around them.
import { counted, FileProblem } from '../problem';
import { commonest, isMissingNumber, isNumber, isWord } from './cells';
import type { DoubtfulLine, TableOptions } from './options';
import { isComment, type Row, sampleOf } from './rows';
import { findTotals, totalsByLabel, type Verdict } from './totals';

export interface Layout {
  header?: Row;
  records: Row[];
  width: number;
  doubts: Omit<DoubtfulLine, 'text'>[];
}

const MOST_TITLE_ROWS = 200;
const MOST_FACTS = 3;

const filled = (row: Row) => row.cells.filter((cell) => cell !== '');
const extent = (row: Row) => row.cells.reduce((end, cell, i) => (cell === '' ? end : i + 1), 0);
const columnOf = (rows: Row[], index: number) => rows.map(({ cells }) => cells[index] ?? '');

/** What most rows look like, which is how a header or a note is told from a record. */
class Pattern {
  readonly width: number;
  readonly numeric: number[];

  constructor(readonly sample: Row[]) {
    this.width = commonest(sample.map(extent).reverse()) ?? 0;
    this.numeric = Array.from({ length: this.width }, (_, i) => i).filter((i) => {
      const cells = columnOf(sample, i);
      const numbers = cells.filter(isNumber).length;
      return numbers > 0 && numbers >= cells.filter(isWord).length;
    });
  }

  /** The cells of a row that stand where numbers belong. */
  numericCells = (row: Row) => this.numeric.map((i) => row.cells[i] ?? '');

  hasNumbers = (row: Row) => this.numericCells(row).some(isNumber);

  isWide = (row: Row) => filled(row).length > this.width / 2;

  /** Whether a row has mostly words where the others have numbers. */
  namesNumbers(row: Row): boolean {
    const cells = this.numericCells(row);
    return cells.filter(isWord).length > cells.filter(isNumber).length;
  }

  /** Whether the first row of the table is a header, although it has no more words than numbers. */
  standsOut(row: Row): boolean {
    const numbers = this.numericCells(row).filter((cell) => !isMissingNumber(cell));
    if (numbers.some(isWord)) return true;
    // Years, or 0, 1, 2, …
    const countsUp = numbers.every((cell, i) => /^\d+$/.test(cell) && Number(cell) === Number(numbers[0]) + i);
    const fewestToTell = numbers[0]?.length === 4 ? 2 : numbers[0] === '0' ? 3 : 5;
    if (countsUp && numbers.length >= fewestToTell) return true;
    return this.namesCategories(row) ?? this.numericCells(row).every((cell) => cell === '');
  }

  /** Whether a row's words never come again in the columns of categories, if there are any such columns. */
  namesCategories(row: Row): boolean | undefined {
    const others = this.sample.filter(({ line }) => line > row.line);
    const categorical = row.cells
      .map((cell, i) => ({ cell, values: new Set(columnOf(others, i)) }))
      .filter(({ cell, values }) => isWord(cell) && values.size <= others.length / 4);
    return categorical.length === 0 ? undefined : categorical.every(({ cell, values }) => !values.has(cell));
  }
}

/** A title splits at its commas as a header does. The spaces after them give it away, if a header without any follows. */
function skipTitles(rows: Row[], start: number, pattern: Pattern): number {
  const next = rows.findIndex((row, i) => i >= start && !row.isSpaced);
  const row = rows[next];
  if (!row || !pattern.isWide(row) || commonest(pattern.sample.map(({ isSpaced }) => isSpaced))) return start;
  const isHeader = pattern.numeric.length > 0 ? pattern.namesNumbers(row) : pattern.namesCategories(row);
  return isHeader && !pattern.hasNumbers(row) && !rows.slice(start, next).some(pattern.hasNumbers) ? next : start;
}

/** Where the table starts, and whether it does so with a header. */
function findStart(rows: Row[], pattern: Pattern): { start: number; isHeader: boolean } {
  const top = rows.slice(0, MOST_TITLE_ROWS);
  let recordsAbove = 0;
  const ranks = top.map((row, i) => {
    if (pattern.isWide(row) && pattern.hasNumbers(row) && !pattern.namesNumbers(row)) recordsAbove++;
    if (!pattern.namesNumbers(row) || recordsAbove >= (rows.length - i) / 2) return 0;
    const isLoneWord = extent(row) < 2;
    if (isLoneWord && (pattern.width > 2 || rows[i + 1]?.followsBlank)) return 0;
    // Of rows with as many words, the header is no comment, and has a gap above it but none below.
    const signs = [!isComment(row), row.followsBlank && recordsAbove <= MOST_FACTS, !rows[i + 1]?.followsBlank];
    return row.cells.slice(0, pattern.width).filter(isWord).length + signs.filter(Boolean).length / 4;
  });
  const named = ranks.indexOf(Math.max(...ranks));
  const isTitle = (row: Row, i: number) => row.cells.length < pattern.width && rows[i + 1]?.followsBlank;
  const firstWide = top.findIndex(
    (row, i) => pattern.isWide(row) && extent(row) >= 2 && !isComment(row) && !isTitle(row, i),
  );
  const first = Math.max(firstWide, 0);
  if (ranks[named] > 0 && (pattern.isWide(top[named]) || named === first - 1)) return { start: named, isHeader: true };
  return { start: first, isHeader: pattern.standsOut(top[first]) };
}

/** R writes no name above its row names. Any other header that is too short would put names on the wrong columns. */
function alignHeader(header: Row, below: Row[], { width }: Pattern): Row {
  const cells = [header.cells[0].replace(/^# +/, ''), ...header.cells.slice(1)];
  if (cells.length >= width) return { ...header, cells };
  const labels = columnOf(below, 0);
  const areRowNames =
    new Set(labels).size === labels.length && labels.every((label, i) => isWord(label) || Number(label) === i + 1);
  if (cells.length > 1 && cells.length === width - 1 && areRowNames) return { ...header, cells: ['', ...cells] };
  throw new FileProblem(
    `The header on line ${header.line} has ${counted(cells.length, 'cell')}, but most rows have ${width}. ` +
      'Name every column. If a comma is both the decimal mark and the delimiter, save the file with semicolons.',
  );
}

/** How many of the rows belong to the table, and not to the notes or the second table under it. */
function findEnd(rows: Row[], pattern: Pattern, isHeaderAgain: (row: Row) => boolean): number {
  const startsAnotherTable = (row: Row, i: number) =>
    i > 1 && row.followsBlank && filled(row).length > 1 && pattern.namesNumbers(row) && !isHeaderAgain(row);
  const another = rows.findIndex(startsAnotherTable);
  let end = another < 0 ? rows.length : another;
  const isNote = (row: Row) =>
    pattern.numeric.length > 0 && !pattern.hasNumbers(row) && (pattern.namesNumbers(row) || !pattern.isWide(row));
  while (end > 0 && isNote(rows[end - 1])) end--;
  return end;
}

export function findLayout(rows: Row[], { rules, hasHeader, lines }: TableOptions & { rules: number }): Layout {
  const pattern = new Pattern(sampleOf(rows).filter((row) => extent(row) > 1));
  const { start: first, isHeader } = findStart(rows, pattern);
  const start = isHeader ? skipTitles(rows, first, pattern) : first;
  const isNamed = hasHeader ?? isHeader;
  const below = rows.slice(isNamed ? start + 1 : start);
  const header = isNamed ? alignHeader(rows[start], below, pattern) : undefined;
  const width = header?.cells.length ?? commonest(pattern.sample.map(({ cells }) => cells.length)) ?? 0;

  const headerText = header && filled(rows[start]).join('\n');
  const isHeaderAgain = (row: Row) => row.cells[0] === rows[start].cells[0] && filled(row).join('\n') === headerText;
  const end = findEnd(below, pattern, isHeaderAgain);

  function whyLeftOut(row: Row, i: number): string | undefined {
    if (i >= end) return 'under the table';
    if (isHeaderAgain(row)) return 'the header again';
    if (isComment(row) || (filled(row).length === 1 && row.cells.some(isWord))) return 'a note';
    if (extent(row) > width) return 'longer than the other rows';
    if (!header || i > 0 || pattern.hasNumbers(row)) return undefined;
    // In a row of units, a dash stands for none.
    const hasNoUnits = rules > 1 && filled(row).every((cell) => cell === '-');
    if (pattern.namesNumbers(row) || hasNoUnits) return 'a second header';
  }

  const above = rows.slice(0, start);
  const verdicts = new Map<Row, Verdict>(above.map((row) => [row, { why: 'above the table', isRow: false }]));
  const body = below.filter((row, i) => {
    const why = whyLeftOut(row, i);
    if (why) verdicts.set(row, { why, isRow: false });
    return !why;
  });
  const totals = rules > 1 ? findTotals(body, pattern.numeric) : totalsByLabel(body, below, pattern.numeric);
  const doubts: Layout['doubts'] = [];
  const records = [...above, ...below].filter((row) => {
    const verdict = verdicts.get(row) ?? totals.get(row);
    if (verdict) doubts.push({ line: row.line, ...verdict });
    return !verdict || (lines?.[row.line] ?? verdict.isRow);
  });
  return { header, records, width, doubts };
}

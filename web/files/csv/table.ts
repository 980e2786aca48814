// Reads a CSV file as people save them. It needs no DOM. docs/own-data.md has the rules.
import { counted, FileProblem } from '../problem';
import { decodeText, type Encoding } from '../text';
import { isNumber } from './cells';
import { type Column, type RawColumn, typeColumns } from './columns';
import { findLayout, type Layout } from './layout';
import { MAX_CELLS, MAX_COLUMNS } from './limits';
import { isOpen, type Review, RULES, type TableOptions } from './options';
import { type Row, readRows, regularRows, sampleOf } from './rows';

export type { Column } from './columns';
export { type Review, RULES, type TableOptions } from './options';

export interface Table {
  columns: Column[];
  /** The line of the file on which each row starts. */
  lines: number[];
  /** The lines that are neither blank, the header nor a row, each with what it is. */
  leftOut: { line: number; why: string }[];
  /** What was guessed, or not taken as it stands. */
  notes: string[];
  /** For `TableReview`. */
  review: Review;
  /** The version of the rules that it was read by. */
  rules: number;
  encoding: Encoding;
  delimiter: string;
  hasHeader: boolean;
}

const SHOWN_LENGTH = 120;

function refuseMarkup(text: string): void {
  const start = text.trimStart().slice(0, 200);
  if (/^<(!doctype|html|head|body|meta|table|\?xml)/i.test(start)) {
    throw new FileProblem('This is a web page or XML. Download the raw CSV file, or save the sheet as CSV.');
  }
  if (/^(\[\s*[[{]|\{\s*")/.test(start)) throw new FileProblem('This is JSON. Export the table as CSV.');
}

/** Prose splits at commas and spaces too, but unevenly and into words. */
function refuseOtherText(rows: Row[], delimiter: string): void {
  const sample = sampleOf(rows);
  const regular = regularRows(sample);
  const isEven = regular.length > 0.6 * sample.length;
  const split = sample.filter(({ cells }) => cells.length > 1);
  const hasNumbers = split.filter(({ cells }) => cells.some(isNumber)).length >= split.length / 2;
  if (regular.length === 0 || !(delimiter === ' ' ? isEven && hasNumbers : isEven || hasNumbers)) {
    throw new FileProblem(
      'No table of two or more columns was found. Put commas, semicolons or tabs between the cells, and one row on each line.',
    );
  }
}

function refuseOversize(rows: Row[]): void {
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  if (width > MAX_COLUMNS) {
    throw new FileProblem(
      `The table has ${counted(width, 'column')}, and the limit is ${counted(MAX_COLUMNS, 'column')}.`,
    );
  }
  if (width * rows.length > MAX_CELLS) {
    throw new FileProblem(`The table has too many rows: the limit is ${counted(MAX_CELLS, 'cell')}.`);
  }
}

/** The columns that have a name or a value, each under a name of its own. */
function nameColumns({ header, records, width }: Layout): RawColumn[] {
  const taken = new Set<string>();
  return Array.from({ length: width }, (_, i) => ({
    name: header?.cells[i] ?? '',
    cells: records.map(({ cells }) => cells[i] ?? ''),
  }))
    .filter(({ name, cells }) => name !== '' || cells.some((cell) => cell !== ''))
    .map(({ name: given, cells }, i) => {
      const wanted = given || `column ${i + 1}`;
      let name = wanted;
      for (let copy = 2; taken.has(name); copy++) name = `${wanted} (${copy})`;
      taken.add(name);
      return { name, cells };
    });
}

/** The table, as far as it can be read while questions are open. */
function read(bytes: Uint8Array, given: TableOptions): Table {
  const options = { ...given, rules: given.rules ?? 1 };
  const { rules } = options;
  if (rules > RULES) throw new FileProblem('The file was stored by a newer release of this page.');
  const { text, encoding } = decodeText(bytes);
  refuseMarkup(text);
  const { rows, delimiter } = readRows(text, rules);
  refuseOversize(rows);
  refuseOtherText(rows, delimiter);

  const layout = findLayout(rows, options);
  const { header, records, doubts } = layout;
  const notes: string[] = [];
  const named = header?.cells.filter((cell) => cell !== '').length ?? layout.width;
  const short = records.filter(({ cells }) => cells.length < named);
  if (short.length > 0) {
    notes.push(`Cells are missing at the end of ${counted(short.length, 'row')}, first on line ${short[0].line}.`);
  }
  const lines = records.map(({ line }) => line);
  const texts = doubts.length > 0 ? text.split('\n') : [];
  const review: Review = {
    questions: [],
    lines: doubts.map((doubt) => ({ ...doubt, text: texts[doubt.line - 1]?.slice(0, SHOWN_LENGTH) ?? '' })),
    columns: [],
    isOutdated: false,
  };
  const columns = typeColumns(nameColumns(layout), { lines, delimiter, options, notes, review });
  const leftOut = doubts
    .filter(({ line, isRow }) => !(options.lines?.[line] ?? isRow))
    .map(({ line, why }) => ({ line, why }));
  return { columns, lines, leftOut, notes, review, rules, encoding, delimiter, hasHeader: header !== undefined };
}

/** `undefined` for a file that is no table. */
function tryToRead(bytes: Uint8Array, options: TableOptions): Table | undefined {
  try {
    return read(bytes, options);
  } catch (error) {
    if (!(error instanceof FileProblem)) throw error;
  }
}

/** What the visitor can answer or overrule in a file that was refused. `null` if it is no table at all. */
export const reviewTable = (bytes: Uint8Array, options: TableOptions): Review | null =>
  tryToRead(bytes, options)?.review ?? null;

/**
 * Throws a `FileProblem` for a file that is no table, is too large, or could be read in two ways. For the last,
 * `reviewTable` gives the question. A new file's options are `{ rules: RULES }`.
 */
export function readTable(bytes: Uint8Array, options: TableOptions = { rules: RULES }): Table {
  const table = read(bytes, options);
  if (table.lines.length === 0) throw new FileProblem('The table has no rows under its header.');
  const open = table.review.questions.find(isOpen);
  if (open) throw new FileProblem(open.message);
  if (table.rules < RULES) {
    const anew = tryToRead(bytes, { ...options, rules: RULES });
    table.review.isOutdated = anew !== undefined && JSON.stringify(anew.columns) !== JSON.stringify(table.columns);
  }
  return table;
}

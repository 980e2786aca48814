// Reads a CSV file as people save them. It needs no DOM. docs/own-data.md has the rules.
import { counted, FileProblem } from '../problem';
import { decodeText, type Encoding } from '../text';
import { isNumber } from './cells';
import { type Column, type RawColumn, typeColumns } from './columns';
import { findLayout, type Layout, type LeftOut } from './layout';
import { MAX_CELLS, MAX_COLUMNS } from './limits';
import type { DecimalMark } from './numbers';
import { type Row, readRows, regularRows, sampleOf } from './rows';

export { AmbiguousDecimal, type Column } from './columns';

export interface Table {
  columns: Column[];
  /** The line of the file on which each row starts. */
  lines: number[];
  /** The lines that are neither blank, the header nor a row. */
  leftOut: LeftOut[];
  /** What was guessed, or not taken as it stands. */
  notes: string[];
  encoding: Encoding;
  delimiter: string;
  hasHeader: boolean;
}

/** What the visitor has settled. The rest is judged from the file. */
export interface TableOptions {
  hasHeader?: boolean;
  decimal?: DecimalMark;
}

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

/** Throws a `FileProblem` for a file that is no table, is too large, or could be read in two ways. */
export function readTable(bytes: Uint8Array, options: TableOptions = {}): Table {
  const { text, encoding } = decodeText(bytes);
  refuseMarkup(text);
  const { rows, delimiter } = readRows(text);
  refuseOversize(rows);
  refuseOtherText(rows, delimiter);

  const layout = findLayout(rows, options.hasHeader);
  const { header, records, leftOut } = layout;
  if (records.length === 0) throw new FileProblem('The table has no rows under its header.');

  const notes: string[] = [];
  const named = header?.cells.filter((cell) => cell !== '').length ?? layout.width;
  const short = records.filter(({ cells }) => cells.length < named);
  if (short.length > 0) {
    notes.push(`Cells are missing at the end of ${counted(short.length, 'row')}, first on line ${short[0].line}.`);
  }
  const lines = records.map(({ line }) => line);
  const context = { lines, delimiter, decimal: options.decimal, note: (note: string) => notes.push(note) };
  const columns = typeColumns(nameColumns(layout), context);
  return { columns, lines, leftOut, notes, encoding, delimiter, hasHeader: header !== undefined };
}

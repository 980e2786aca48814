// Text to rows of cells: finds the delimiter, and lets Papa Parse do the splitting.
import Papa from 'papaparse/papaparse.min.js';
import { counted, FileProblem } from '../problem';
import { plainAmounts } from './accounting';
import { cleanCell, commonest, isNumber } from './cells';
import { MAX_CELLS } from './limits';

export interface Row {
  /** Where the row starts in the file, from 1. */
  line: number;
  cells: string[];
  followsBlank: boolean;
  /** Whether a space follows each delimiter, as in a sentence. */
  isSpaced: boolean;
}

interface Split {
  rows: Row[];
  fault?: string;
}

/** In order of preference: a comma is often part of a cell, and a tab hardly ever. */
const DELIMITERS = ['\t', ';', '|', ','];
const SAMPLED_ROWS = 300;
const QUOTED = '"[^"]*(?:""[^"]*){0,9999}"';
/** After each quoted cell, Papa Parse may search all the text that it has been given. */
const CHUNK = 50_000;
const MEND_QUOTES = 'Close the quote, and double any quote inside the cell.';

export const isComment = (row: Row) => /^(#|\/\/|%)( |$)/.test(row.cells[0]);

/** The first rows that may be of the table. They stand for all of them. */
export const sampleOf = (rows: Row[]) => rows.filter((row) => !isComment(row)).slice(0, SAMPLED_ROWS);

/** Papa Parse wants a cell's quotes at its very ends, and takes each space for a delimiter. */
function tidy(text: string, delimiter: string): string {
  if (delimiter === ' ') {
    const spaces = new RegExp(`(${QUOTED})|[ \\t]+`, 'g');
    return text.replace(spaces, (_, quoted) => quoted ?? ' ').replace(/^ | $/gm, '');
  }
  const edges = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}\\n`;
  const quotedCell = ` *(${QUOTED}) *(?=[${edges}]|$)`;
  const startsWithQuotation = `"[^"\\\\${edges}]*" [^${edges}]*`;
  return text.replace(
    new RegExp(`(?<=^|[${edges}])(?:${quotedCell}|${startsWithQuotation})`, 'g'),
    (cell, quoted) => quoted ?? `"${cell.replaceAll('"', '""')}"`,
  );
}

/** The rows that are not blank, up to the first that is at fault or passes the limit on cells. */
function parse(text: string, delimiter: string, escapeChar: string, rules: number): Split {
  const split: Split = { rows: [] };
  let [line, followsBlank, width, chunksInRow] = [1, false, 0, 0];

  function take(raw: string[]): void {
    const cells = rules > 1 ? plainAmounts(raw.map(cleanCell), raw) : raw.map(cleanCell);
    const isBlank = cells.every((cell) => /^(:?--+:?)?$/.test(cell)); // a rule of dashes is as good as blank
    const isSpaced = raw.length > 1 && raw.every((cell, i) => i === 0 || cell.startsWith(' '));
    if (!isBlank) split.rows.push({ line, cells, followsBlank, isSpaced });
    followsBlank = isBlank;
    line += raw.join('').split('\n').length;
    width = Math.max(width, cells.length);
  }

  Papa.parse(text, {
    ...{ delimiter, escapeChar, newline: '\n', chunkSize: CHUNK },
    chunk({ data, errors }, parser) {
      // A row that the chunk cuts short is not in `data`, and is parsed again with the next chunk.
      const sound = Math.min(errors[0]?.row ?? Infinity, data.length);
      data.slice(0, sound).forEach(take);
      chunksInRow = data.length > 0 ? 0 : chunksInRow + 1;
      if (sound < data.length)
        split.fault = `The row on line ${line} opens a quote and does not close it where its cell ends. ${MEND_QUOTES}`;
      if (chunksInRow > 1)
        split.fault = `The row on line ${line} is too long, at over ${counted(2 * CHUNK, 'character')}. It may open a quote. ${MEND_QUOTES}`;
      if (split.fault || width * split.rows.length > MAX_CELLS) parser.abort();
    },
  });
  return split;
}

function split(text: string, delimiter: string, rules: number): Split {
  const tidied = tidy(text, delimiter);
  const standard = parse(tidied, delimiter, '"', rules);
  return standard.fault && text.includes('\\"') ? parse(tidied, delimiter, '\\', rules) : standard;
}

/** The rows of the commonest length, of those that have more than one cell. */
export function regularRows(rows: Row[]): Row[] {
  const width = commonest(rows.map(({ cells }) => cells.length).filter((length) => length > 1));
  return rows.filter(({ cells }) => cells.length === width);
}

/** The right delimiter splits most lines alike, and leaves few others inside the cells. */
function scoreDelimiter(sample: string, delimiter: string, rules: number): number {
  const rows = sampleOf(split(sample, delimiter, rules).rows);
  const regular = regularRows(rows);
  const cells = regular.flatMap((row) => row.cells);
  const whole = cells.filter((cell) => !/[;|]|,\S/.test(cell) || isNumber(cell));
  const splitRows = rows.filter((row) => row.cells.length > 1).length;
  if (splitRows <= rows.length / 4) return 0;
  return ((regular.length + splitRows) / 2) * (1 + whole.length / cells.length);
}

function detectDelimiter(text: string, rules: number): string {
  const sample = text.split('\n', 2 * SAMPLED_ROWS).join('\n');
  const scores = DELIMITERS.map((delimiter) => scoreDelimiter(sample, delimiter, rules));
  const best = Math.max(...scores);
  // The margin keeps a title with a comma in it from deciding.
  return best > 0 ? DELIMITERS[scores.findIndex((score) => score >= 0.9 * best)] : ' ';
}

/** A spreadsheet that opened a CSV file as one column saves each of its lines as one quoted cell. */
function unwrapLines(text: string): string {
  const wrapped = new RegExp(`^${QUOTED}$`);
  const lines = text.trim().split('\n', SAMPLED_ROWS);
  if (!lines.every((line) => wrapped.test(line))) return text;
  return text.replace(/^"(.*)"$/gm, (_, line) => line.replaceAll('""', '"'));
}

/** Splits text at the delimiter that Excel's `sep=` line names, or else at the one that fits best. */
export function readRows(text: string, rules: number): { rows: Row[]; delimiter: string } {
  const [declaration = '', declared] = /^"?sep=([^"\n])"?[,;\t ]*$/im.exec(text.slice(0, 200)) ?? [];
  const body = unwrapLines(text.replace(declaration, ''));
  const delimiter = declared ?? detectDelimiter(body, rules);
  const { rows, fault } = split(body, delimiter, rules);
  // Spaces are the last resort, so a fault there only shows that the text is no table.
  if (fault && delimiter !== ' ') throw new FileProblem(fault);
  return { rows: fault ? [] : rows, delimiter };
}

// A CSV file as columns of numbers.
import type { Review, TableOptions } from '../../web/files/csv/options';
import { type Column, readTable, reviewTable } from '../../web/files/csv/table';
import { FileProblem, quote } from '../../web/files/problem';
import { messageOf } from '../../web/ui/format';
import { rangeOf } from './points';

export interface Numbers {
  name: string;
  /** What its axis says. */
  label: string;
  /** NaN is a missing value. */
  values: Float64Array;
}

export interface Sheet {
  columns: Numbers[];
  /** The line of the file on which each row starts. */
  lines: Int32Array;
  notes: string[];
  hasHeader: boolean;
}

/** A sheet, or why there is none. The review lets the visitor answer or overrule the reader in both cases. */
export interface Opened {
  sheet?: Sheet;
  problem?: string;
  review: Review | null;
}

/** As the reader writes dates. */
const DATE = /^(\d{4}-\d\d-\d\d)(?: (\d\d):(\d\d):(\d\d(?:\.\d+)?))?$/;
const DAY_SECONDS = 24 * 3600;
const LISTED_COLUMNS = 8;

function secondsOf(date: string | null): number {
  const [, day = '', hours = 0, minutes = 0, seconds = 0] = DATE.exec(date ?? '') ?? [];
  return Date.parse(day) / 1000 + 3600 * Number(hours) + 60 * Number(minutes) + Number(seconds);
}

/** Dates become days since the first of them. Other text is of no use. */
function numbersOf({ name, kind, values }: Column): Numbers[] {
  if (kind === 'number') return [{ name, label: name, values: Float64Array.from(values, (value) => value ?? NaN) }];
  if (!values.every((value) => value === null || DATE.test(value))) return [];
  const times = Float64Array.from(values, secondsOf);
  const [first] = rangeOf(times);
  if (first === Infinity) return [];
  const label = `${name}, in days since ${values[times.indexOf(first)]}`;
  return [{ name, label, values: times.map((time) => (time - first) / DAY_SECONDS) }];
}

export function openSheet(bytes: Uint8Array, options: TableOptions): Opened {
  try {
    const { columns: all, lines, notes, hasHeader, review } = readTable(bytes, options);
    const columns = all.flatMap(numbersOf);
    const others = all
      .filter(({ name }) => !columns.some((column) => column.name === name))
      .map(({ name }) => quote(name));
    const listed = others.slice(0, LISTED_COLUMNS).join(', ') + (others.length > LISTED_COLUMNS ? ' and others' : '');
    const unused = others.length > 0 ? [`Not read as numbers: ${listed}.`] : [];
    if (columns.length < 2) {
      const problem = `A fit needs two columns of numbers or dates, and this table has ${columns.length}.`;
      return { problem: [problem, ...unused].join(' '), review };
    }
    return { sheet: { columns, lines: Int32Array.from(lines), notes: [...notes, ...unused], hasHeader }, review };
  } catch (error) {
    return { problem: messageOf(error), review: error instanceof FileProblem ? reviewTable(bytes, options) : null };
  }
}

// What is stored with a file, and what a page needs to let the visitor change it. Options may only gain optional fields.
import type { DecimalMark } from './numbers';

/**
 * The version of the rules by which a new file is read. A stored file is read again at each load, and must give the
 * table that its run was trained on, so any change to what a file gives needs a new version. Version 2 added
 * accounting formats, dates, totals that are judged by their arithmetic, and words that only look like units or gaps.
 */
export const RULES = 2;

export type DateOrder = 'day first' | 'month first' | 'year first' | 'not dates';

/** `null` is a missing value. */
export type Value = number | string | null;

/** What some doubtful cells of a column stand for: all of them, those with one text, or the one on a line. */
export interface CellOverrule {
  column: string;
  text?: string;
  line?: number;
  /** A word among numbers or dates makes the column one of categories. */
  value: Value;
}

/** What the visitor has settled. The rest is judged from the file. */
export interface TableOptions {
  /** `RULES` for a new file. Options without it were stored under version 1. */
  rules?: number;
  hasHeader?: boolean;
  decimal?: DecimalMark;
  /** By column. */
  dates?: Record<string, DateOrder>;
  /** Whether a doubtful line is a row. */
  lines?: Record<number, boolean>;
  cells?: CellOverrule[];
}

/** A line that is left out, or that is a row although it looks like none. */
export interface DoubtfulLine {
  line: number;
  /** How it starts. */
  text: string;
  /** What it is, as in "line 3 is …". */
  why: string;
  /** The reader's judgement, before any overrule. */
  isRow: boolean;
}

/** The cells of a column that have one text, and are missing values or look like them. */
export interface DoubtfulCells {
  text: string;
  lines: number[];
  /** The reader's judgement, before any overrule. */
  value: Value;
  /** What they may stand for, such as 5 for "<5". */
  likely: Value;
}

export interface DoubtfulColumn {
  name: string;
  holds: 'numbers' | 'dates' | 'categories';
  cells: DoubtfulCells[];
}

/** What the file does not settle. It is open until one of its answers is chosen. */
export interface Question {
  message: string;
  /** Each has the options that it sets. */
  answers: { label: string; options: TableOptions; isChosen: boolean }[];
}

/** All that the visitor can overrule or must answer. It is plain data, so a worker can send it. */
export interface Review {
  questions: Question[];
  lines: DoubtfulLine[];
  columns: DoubtfulColumn[];
  /** Whether the file is read by earlier rules, and today's would read it otherwise. */
  isOutdated: boolean;
}

export const isOpen = ({ answers }: Question) => !answers.some(({ isChosen }) => isChosen);

/** Finds the overrule that holds for a cell of a column. The narrowest wins. */
export function overruleFinder(column: string, overrules: CellOverrule[] = []) {
  const own = overrules.filter((overrule) => overrule.column === column);
  const byScope = new Map(own.map((overrule) => [overrule.line ?? overrule.text, overrule]));
  return (text: string, line: number) => byScope.get(line) ?? byScope.get(text) ?? byScope.get(undefined);
}

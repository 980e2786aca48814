// Which columns of a sheet are x and y, and the points that they give.
import { type Points, pick } from './points';
import type { Numbers, Sheet } from './sheet';

export interface Choice {
  x: string;
  y: string;
}

const ROW_NUMBERS = /^(id|index|#|n[or]\.?|row|trial|run|sample|unnamed: 0|column 1)$/i;

const countsRows = ({ name, values }: Numbers) =>
  ROW_NUMBERS.test(name) && values.every((value, i) => value === values[0] + i);

/** A name, with or without a unit after it. */
const called = (name: string) => new RegExp(`^(${name})\\s*($|[([/]|_(?!err))`, 'i');

/**
 * The `wanted` columns where there are such, or else those named x and y, or else the first two that do not count the rows.
 * Beside a time and no y, a column x is a position, and goes up.
 */
export function chooseColumns({ columns }: Sheet, wanted?: Choice): Choice {
  const names = [...columns.filter((column) => !countsRows(column)), ...columns].map(({ name }) => name);
  const inOrder = columns.length > 2 ? names : columns.map(({ name }) => name);
  const [x, y, time] = ['x', 'y', 't|time'].map((name) => names.find((heading) => called(name).test(heading)));
  const named = x && time && !y ? { x: time, y: x } : { x, y };
  const [across, up] = (['x', 'y'] as const).map(
    (axis) => names.find((name) => name === wanted?.[axis]) ?? named[axis],
  );
  const first = across ?? (inOrder.find((name) => name !== up) as string);
  return { x: first, y: up ?? (inOrder.find((name) => name !== first) as string) };
}

export interface Plotted {
  points: Points;
  labels: Choice;
  /** For a file: the names of all its columns of numbers. */
  headings?: string[];
  /** For a file: the line of each point, and the lines of the rows that lack x or y. */
  lines?: { used: number[]; lacking: number[] };
}

export function plotOf(sheet: Sheet, wanted: Choice): Plotted {
  const choice = chooseColumns(sheet, wanted);
  const [x, y] = [choice.x, choice.y].map((name) => sheet.columns.find((column) => column.name === name) as Numbers);
  const [rows, used, lacking]: number[][] = [[], [], []];
  sheet.lines.forEach((line, row) => {
    const isWhole = Number.isFinite(x.values[row]) && Number.isFinite(y.values[row]);
    if (isWhole) rows.push(row);
    (isWhole ? used : lacking).push(line);
  });
  return {
    points: pick({ x: x.values, y: y.values }, rows),
    labels: { x: x.label, y: y.label },
    headings: sheet.columns.map(({ name }) => name),
    lines: { used, lacking },
  };
}

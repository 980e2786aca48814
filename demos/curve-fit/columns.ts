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

/** The `wanted` columns where there are such, or else those named x and y, or else the first two that do not count the rows. */
export function chooseColumns({ columns }: Sheet, wanted?: Choice): Choice {
  const names = [...columns.filter((column) => !countsRows(column)), ...columns].map(({ name }) => name);
  const inOrder = columns.length > 2 ? names : columns.map(({ name }) => name);
  const named = (axis: keyof Choice) =>
    names.find((name) => name === wanted?.[axis]) ??
    names.find((name) => name.toLowerCase().split(/[ ([/_]/)[0] === axis);
  const x = named('x') ?? (inOrder.find((name) => name !== named('y')) as string);
  return { x, y: named('y') ?? (inOrder.find((name) => name !== x) as string) };
}

export interface Plotted {
  points: Points;
  labels: Choice;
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
    lines: { used, lacking },
  };
}

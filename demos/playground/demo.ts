// What the page and its worker agree on. `Own` and the settings are stored, so they may only gain optional fields.
import type { Table, TableOptions } from '../../web/files/csv/table';
import type { Demo, View } from '../../web/training/demo';
import type { PlaygroundSettings, Selection } from './settings';

/** The visitor's CSV, as it came. */
export interface Own {
  name: string;
  bytes: Uint8Array;
  options: TableOptions;
}

export interface Axis {
  name: string;
  min: number;
  max: number;
}

export interface Point {
  x: number;
  y: number;
  /** Its class, or its target in standard deviations from the mean. */
  value: number;
  isHeldOut: boolean;
}

/** A square of values, row by row from the top. */
export type Square = Float32Array;

export interface PlaygroundView extends View {
  inputNames: string[];
  targetName: string;
  /** `null` in a regression. */
  classes: string[] | null;
  trainCount: number;
  heldOutCount: number;
  /** The accuracy, or in a regression R². It is NaN where there are no rows to measure it on. */
  trainScore: number;
  heldOutScore: number;
  /** In a regression: the root of the held-out mean squared error, in the target's units. */
  typicalError?: number;
  axes: [Axis, Axis];
  points: Point[];
  /** The answer at each place in the plane, as in `Point.value`. */
  answers: Square;
  /** In a classification: by how much the likeliest class leads there. */
  margins?: Square;
  /** In a regression on one input: the answer from left to right, in the target's units. */
  curve?: number[];
  /** By hidden layer. */
  neurons: Square[][];
}

export interface ColumnFacts {
  name: string;
  /** What it holds, such as "3 categories, 2 missing". */
  summary: string;
  isUsable: boolean;
  /** What suits it as a target. */
  task: Selection['task'];
  /** Its first few values. */
  preview: (string | number | null)[];
}

export interface Omission {
  why: string;
  count: number;
  /** The first few. */
  lines: number[];
}

/** What was read from a table, and what the run takes from it. */
export interface TableReport extends Pick<Table, 'notes' | 'review' | 'encoding' | 'delimiter' | 'hasHeader'> {
  rowCount: number;
  columns: ColumnFacts[];
  selection: Selection;
  /** The rows that lack a value which the selection needs. */
  incompleteRows: Omission[];
  /** What the missing values do to the target, or would do with other features. */
  warnings: string[];
}

export interface Playground extends Demo {
  settings: PlaygroundSettings;
  own: Own;
  view: PlaygroundView;
  queries: {
    /** `null` unless the run is on a table. */
    report(nothing: null): TableReport | null;
  };
}

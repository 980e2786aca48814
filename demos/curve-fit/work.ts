// What the visitor has made. It is stored as it is here, so it may only gain optional fields.
import type { TableOptions } from '../../web/files/csv/options';
import type { Range } from './points';

export interface Frame {
  x: Range;
  y: Range;
}

/** Points that can be added to and removed. */
export interface Drawing {
  kind: 'drawing';
  x: number[];
  y: number[];
  /** The axes, which stay put while points are drawn. */
  frame: Frame;
  /** The example's name, as long as the points are only the example's. */
  example?: string;
}

export interface Upload {
  kind: 'file';
  name: string;
  bytes: Uint8Array;
  options: TableOptions;
  /** The names of the chosen columns. */
  x: string;
  y: string;
}

export interface Work {
  formula: string;
  /** The name that was chosen to run along the horizontal axis. It counts in a formula that has it, and has no x. */
  variable?: string;
  /** The starting values, as they were typed. */
  starts: [name: string, text: string][];
  data: Drawing | Upload;
}

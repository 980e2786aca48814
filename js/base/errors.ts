/** Why a gradient was refused. */
export type RefusalKind =
  'NoGradient' | 'NotDerived' | 'NotDifferentiated' | 'UnknownOutput' | 'Shapeless' | 'Unrecognized' | 'Parse';

/** A stretch of one line of a tensor program. Columns are in UTF-16 units, as JS and editors count them. */
export interface Source {
  /** The line, from 1. */
  line: number;
  /** The first column, from 1. */
  column: number;
  /** The column after the last. */
  endColumn: number;
}

/** Why a `GradientCheckpointer` refused. */
export type CheckpointerErrorKind = 'NoAccumulatedGradients' | 'CheckpointNotFound' | 'DimensionMismatch';

/** What went wrong. Later releases may add kinds. */
export type ErrorKind =
  | 'Shape'
  | 'DType'
  | 'Index'
  | 'Argument'
  | 'Disposed'
  | 'Trace'
  | 'NonFinite'
  | 'Singular'
  | 'Format'
  | 'Limit'
  | 'OutOfMemory'
  | 'NotInitialized'
  | RefusalKind
  | CheckpointerErrorKind;

/** Every error that Wengert throws. After one, the engine works as before. */
export class WengertError extends Error {
  /** The name of the error's class. */
  override name = 'WengertError';

  constructor(
    /** What went wrong. */
    readonly kind: ErrorKind,
    /** The op or function at fault. The message starts with it. */
    readonly op: string,
    message: string,
    /** Where in a tensor program the fault lies, or `null`. The message names the line. */
    readonly source: Source | null = null,
  ) {
    super(`${op}: ${source ? `line ${source.line}: ` : ''}${message}`);
  }
}

/** A gradient that would be wrong or silently empty, and so is not given. */
export class VjpRefusal extends WengertError {
  /** The name of the error's class. */
  override name = 'VjpRefusal';
  declare readonly kind: RefusalKind;
  /** For `Parse`, the line at which the text stops being a program, from 1. */
  declare readonly line?: number;
  /** For `Parse`, the column there, from 1. */
  declare readonly column?: number;
  /** For `Unrecognized`, every statement that uses an unknown function or name. */
  declare readonly statements?: {
    /** Its line, from 1. */
    line: number;
    /** The statement as it was typed. */
    text: string;
  }[];
  /** For `Unrecognized`, the first unknown function or name in each of those statements. */
  declare readonly unknown?: (Source & {
    /** What is wrong with it, and the nearest name. */
    why: string;
  })[];

  constructor(
    kind: RefusalKind,
    op: string,
    /** The tensor that was asked about: its name, or else where it stands among the arguments. Text that is refused has none. */
    readonly tensor: string,
    /** What it is about `op` that stops the gradient. */
    readonly why: string,
    message: string,
    source?: Source | null,
  ) {
    super(kind, op, message, source);
  }
}

/** A failure of a `GradientCheckpointer`, which is left as it was. */
export class GradientCheckpointerError extends WengertError {
  /** The name of the error's class. */
  override name = 'GradientCheckpointerError';
  declare readonly kind: CheckpointerErrorKind;
  /** For `DimensionMismatch`, the layer at fault. */
  declare readonly layer?: string;
  /** For `DimensionMismatch`, how many elements the layer had before. */
  declare readonly expected?: number;
  /** For `DimensionMismatch`, how many elements it was given. */
  declare readonly got?: number;

  constructor(
    kind: CheckpointerErrorKind,
    op: string,
    message: string,
    mismatch?: {
      /** The layer at fault. */
      layer: string;
      /** How many elements the layer had before. */
      expected: number;
      /** How many elements it was given. */
      got: number;
    },
  ) {
    super(kind, op, message);
    Object.assign(this, mismatch);
  }
}

export function fail(kind: ErrorKind, op: string, message: string, source?: Source | null): never {
  throw new WengertError(kind, op, message, source);
}

/** Why a gradient was refused. */
export type RefusalKind = 'NoGradient' | 'NotDerived' | 'NotDifferentiated' | 'UnknownOutput';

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
  ) {
    super(`${op}: ${message}`);
  }
}

/** A gradient that would be wrong or silently empty, and so is not given. */
export class VjpRefusal extends WengertError {
  /** The name of the error's class. */
  override name = 'VjpRefusal';
  declare readonly kind: RefusalKind;

  constructor(
    kind: RefusalKind,
    op: string,
    /** The tensor that was asked about: its name, or else where it stands among the arguments. */
    readonly tensor: string,
    /** What it is about `op` that stops the gradient. */
    readonly why: string,
    message: string,
  ) {
    super(kind, op, message);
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

export function fail(kind: ErrorKind, op: string, message: string): never {
  throw new WengertError(kind, op, message);
}

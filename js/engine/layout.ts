// Where the fields of the engine's structs lie, in bytes. src/wasm/ asserts the same numbers.

export const MAX_DIMS = 8;

export const TENSOR = {
  key: 0,
  dtype: 8,
  size: 12,
  shape: 16,
  data: 96,
  storage: 100,
  node: 108,
  name: 120,
  refs: 124,
} as const;
export const STORAGE = { refs: 0, bytes: 4 } as const;
export const NODE = {
  op: 0,
  count: 4,
  inputs: 8,
  attrs: 12,
  output: 16,
  outputs: 20,
  outputCount: 24,
  origin: 28,
  source: 32,
} as const;
export const OP = { name: 0, rule: 4, class: 8, params: 12, form: 16 } as const;
export const PARAM = {
  name: 0,
  presence: 4,
  fallback: 8,
  kind: 16,
  offset: 20,
  size: 24,
  choices: 28,
  meaning: 32,
  bytes: 40,
} as const;
export const ERROR = { kind: 0, op: 4, message: 68, source: 580 } as const;
export const USAGE = { tensors: 0, bytes: 4, peakBytes: 8 } as const;

/** A tensor program starts with the address of its first statement, and each statement with that of the next. */
export const STATEMENT = {
  name: 4,
  value: 8,
  source: 12,
  form: 24,
  resultCount: 32,
  unknown: 36,
  gradient: 40,
  type: 44,
  shape: 48,
} as const;
export const EXPR = { kind: 0, column: 8, text: 16, isCall: 0 } as const;

/** The inbox holds attributes, and then a slot for each operand. */
export const INBOX = { slots: 192 } as const;
export const SLOT = { tensor: 0, number: 8, bytes: 16, isNumber: 1 } as const;

/** An entry of the outbox. */
export const ENTRY = { key: 0, status: 8, value: 12, op: 16, why: 20, source: 24, bytes: 40 } as const;

/** The fallback that says "not given". */
export const UNSET = -(2 ** 31);

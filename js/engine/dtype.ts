import { checkChoice } from '../base/checks.js';
import { DTYPES } from './interface.js';

/** The type of a tensor's elements. */
export type DType = 'bool' | 'uint8' | 'int32' | 'float32' | 'float64';

/** @inline */
export type FloatDType = 'float32' | 'float64';

/** What `data()` gives. A bool is a byte, 0 or 1. */
export type TensorData =
  Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer> | Int32Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;

export const ARRAY_OF = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
} as const;

export const isFloat = (dtype: DType): boolean => dtype === 'float32' || dtype === 'float64';
export const checkDType = (op: string, dtype: unknown): DType => checkChoice(op, 'dtype', dtype, DTYPES);

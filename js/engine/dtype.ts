import { checkChoice } from '../base/checks.js';
import { DTYPES } from './interface.js';

/** The type of a tensor's elements. */
export type DType = 'bool' | 'uint8' | 'int32' | 'float32' | 'float64' | 'complex64' | 'complex128';

/** @inline */
export type FloatDType = 'float32' | 'float64';

/** What `data()` gives. A bool is a byte, 0 or 1. A complex number is two floats: its real part, and its imaginary part. */
export type TensorData =
  Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer> | Int32Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;

export const ARRAY_OF = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
} as const;

export const isFloat = (dtype: DType): boolean => dtype === 'float32' || dtype === 'float64';
export const isComplex = (dtype: DType): boolean => dtype === 'complex64' || dtype === 'complex128';
export const isDifferentiable = (dtype: DType): boolean => isFloat(dtype) || isComplex(dtype);

export const realOf = (dtype: DType): DType =>
  dtype === 'complex64' ? 'float32' : dtype === 'complex128' ? 'float64' : dtype;

/** The dtype of the same kind in double precision. Whole numbers stay. */
export const widened = (dtype: DType): DType => (isComplex(dtype) ? 'complex128' : isFloat(dtype) ? 'float64' : dtype);

/** How many entries of its typed array an element takes. */
export const partsOf = (dtype: DType): number => (isComplex(dtype) ? 2 : 1);

export const checkDType = (op: string, dtype: unknown): DType => checkChoice(op, 'dtype', dtype, DTYPES);

// Elements as files store them, to and from tensors.

import { fail } from '../base/errors.js';
import { type DType, partsOf, type TensorData } from '../engine/dtype.js';
import { checkLimits, empty, sizeOf } from '../tensor/from-data.js';
import { addressOf, elementsAt, read, type Tensor } from '../tensor/tensor.js';
import { viewOf } from './bytes.js';

interface Encoding {
  /** The bytes of one element. */
  width: number;
  /** What it loads as. */
  dtype: DType;
  /** An element, or one part of a complex one. */
  get(view: DataView, at: number, isLittleEndian: boolean): number | bigint;
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return (sign * (exponent ? (1024 + fraction) * (1 << (exponent - 1)) : fraction)) / 2 ** 24;
}

const word = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(4));

/** A bfloat16 is the upper half of a float32. */
function fromBrainFloat(bits: number): number {
  word.setUint16(0, bits);
  return word.getFloat32(0);
}

/** By safetensors' names, which the other formats' codes are translated to. C128 is not one of its own. */
export const ENCODINGS = {
  BOOL: { width: 1, dtype: 'bool', get: (view, at) => (view.getUint8(at) ? 1 : 0) },
  U8: { width: 1, dtype: 'uint8', get: (view, at) => view.getUint8(at) },
  I8: { width: 1, dtype: 'int32', get: (view, at) => view.getInt8(at) },
  U16: { width: 2, dtype: 'int32', get: (view, at, little) => view.getUint16(at, little) },
  I16: { width: 2, dtype: 'int32', get: (view, at, little) => view.getInt16(at, little) },
  U32: { width: 4, dtype: 'int32', get: (view, at, little) => view.getUint32(at, little) },
  I32: { width: 4, dtype: 'int32', get: (view, at, little) => view.getInt32(at, little) },
  U64: { width: 8, dtype: 'int32', get: (view, at, little) => view.getBigUint64(at, little) },
  I64: { width: 8, dtype: 'int32', get: (view, at, little) => view.getBigInt64(at, little) },
  F16: { width: 2, dtype: 'float32', get: (view, at, little) => fromHalf(view.getUint16(at, little)) },
  BF16: { width: 2, dtype: 'float32', get: (view, at, little) => fromBrainFloat(view.getUint16(at, little)) },
  F32: { width: 4, dtype: 'float32', get: (view, at, little) => view.getFloat32(at, little) },
  F64: { width: 8, dtype: 'float64', get: (view, at, little) => view.getFloat64(at, little) },
  C64: { width: 8, dtype: 'complex64', get: (view, at, little) => view.getFloat32(at, little) },
  C128: { width: 16, dtype: 'complex128', get: (view, at, little) => view.getFloat64(at, little) },
} as const satisfies Record<string, Encoding>;

export type EncodingName = keyof typeof ENCODINGS;

/** How each dtype is saved, which is how the engine holds it. */
export const SAVED_AS = {
  bool: 'BOOL',
  uint8: 'U8',
  int32: 'I32',
  float32: 'F32',
  float64: 'F64',
  complex64: 'C64',
  complex128: 'C128',
} as const;

/** What a file's header says of one tensor. */
export interface Stored {
  /** How messages refer to it. */
  what: string;
  encoding: EncodingName;
  shape: readonly number[];
  isLittleEndian: boolean;
}

export const storedLength = ({ encoding, shape }: Stored): number =>
  shape.includes(0) ? 0 : sizeOf(shape) * ENCODINGS[encoding].width;

const rawBytes = (elements: TensorData) => new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);

/** Makes a tensor of `bytes`, which are `storedLength` long. Call it in a scope, which frees the tensor on an error. */
export function decode(op: string, { what, encoding, shape, isLittleEndian }: Stored, bytes: Uint8Array): Tensor {
  const { width, dtype, get }: Encoding = ENCODINGS[encoding];
  checkLimits(op, shape);
  const tensor = empty(op, shape, dtype);
  const elements = elementsAt(addressOf(op, tensor));
  // A bool is never copied as it is, since the engine counts on 0 or 1.
  if (encoding === SAVED_AS[dtype] && dtype !== 'bool' && (isLittleEndian || width === 1)) {
    rawBytes(elements).set(bytes);
    return tensor;
  }
  const view = viewOf(bytes);
  for (let i = 0; i < elements.length; i++) {
    const stored = get(view, (i * width) / partsOf(dtype), isLittleEndian);
    const value = Number(stored);
    if (dtype === 'int32' && value !== (value | 0))
      fail('Format', op, `${what} holds ${stored}, which does not fit int32, the widest integer. Save it as a float`);
    elements[i] = value;
  }
  return tensor;
}

/** The bytes of one element in the engine. */
export const widthOf = (dtype: DType): number => ENCODINGS[SAVED_AS[dtype]].width;
export const encodedLength = (tensor: Tensor): number => tensor.size * widthOf(tensor.dtype);

/** Shows `look` the tensor as it is saved: row-major and little-endian. It must not call the engine. */
export const readEncoded = <T>(op: string, tensor: Tensor, look: (bytes: Uint8Array) => T): T =>
  read(op, tensor, (elements) => look(rawBytes(elements)));

// Tensors from JS values.
import {
  checkFlag,
  checkNoMore,
  checkOptions,
  checkText,
  checkWhole,
  describe,
  reject,
  showShape,
  spanOf,
} from '../base/checks.js';
import { fail } from '../base/errors.js';
import { getDefaultDtype } from '../engine/default-dtype.js';
import { checkDType, type DType, isComplex, isDifferentiable, isFloat, realOf } from '../engine/dtype.js';
import { check, openInbox, wasm, writeInts } from '../engine/engine.js';
import { DTYPES, MAX_DIMS } from '../engine/interface.js';
import { makeRoom } from '../memory/clock.js';
import { within } from '../memory/scopes.js';
import { addressOf, adopt, elementsAt, isTensor, setNameAt, type Tensor } from './tensor.js';

/**
 * Any of JS's typed arrays.
 * @inline
 */
export type TypedArray = ArrayBufferView & ArrayLike<number | bigint>;

/** What a tensor can be made from. */
export type TensorLike = number | boolean | TypedArray | readonly TensorLike[];

/** Options of `tensor()`. */
export interface TensorOptions {
  /** The shape to give the elements, in row-major order. One extent may be -1. For a complex dtype, two numbers for each element are its parts, as in `data()`. */
  shape?: readonly number[];
  /** By default `getDefaultDtype()` for numbers, bool for booleans, and a typed array's own type or the nearest that holds its values. */
  dtype?: DType;
  /** Whether tapes record the ops that use it. */
  requiresGrad?: boolean;
  /** Shown in refusals and on tapes. */
  name?: string;
}

type Element = number | bigint | boolean;

export const isTypedArray = (value: unknown): value is TypedArray => ArrayBuffer.isView(value) && 'length' in value;
export const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || isTypedArray(value);

const OWN_DTYPE: Record<string, DType | undefined> = {
  Float16Array: 'float32',
  Float32Array: 'float32',
  Float64Array: 'float64',
  Int8Array: 'int32',
  Int16Array: 'int32',
  Int32Array: 'int32',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'int32',
};

const ownDType = (data: unknown): DType | undefined =>
  isTypedArray(data) ? OWN_DTYPE[(data as Uint8Array)[Symbol.toStringTag]] : undefined;

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, extent) => size * extent, 1);

export function checkLimits(op: string, shape: readonly number[], width = 1): void {
  if (shape.length > MAX_DIMS) fail('Limit', op, `a tensor may have ${MAX_DIMS} dimensions at most, and this has more`);
  if (spanOf(shape) >= 2 ** 31 || spanOf(shape) * width > 2 ** 31)
    fail('Limit', op, `the shape ${showShape(shape)} is past the limit of 2 GiB a tensor`);
}

/** The shape that the first element of each level suggests. */
function nestedShape(op: string, data: unknown): number[] {
  const shape: number[] = [];
  for (let level = data; isList(level) && shape.length <= MAX_DIMS; level = level[0]) shape.push(level.length);
  checkLimits(op, shape);
  return shape;
}

/** Visits the elements in order, and fails where the nesting departs from `shape`. */
function eachElement(op: string, data: unknown, shape: readonly number[], visit: (element: Element) => void): void {
  const path: number[] = [];
  const where = () => `data${path.map((i) => `[${i}]`).join('')}`;
  const ragged = (found: unknown) =>
    fail(
      'Shape',
      op,
      `the arrays are ragged: the first elements give the shape ${showShape(shape)}, but ${where()} is ${describe(found)}`,
    );
  const walk = (item: unknown, dim: number): void => {
    if (dim < shape.length) {
      if (!isList(item) || item.length !== shape[dim]) ragged(item);
      for (path[dim] = 0; path[dim] < shape[dim]; path[dim]++) walk((item as unknown[])[path[dim]], dim + 1);
      path.pop();
    } else if (typeof item === 'number' || typeof item === 'boolean' || typeof item === 'bigint') visit(item);
    else if (isList(item)) ragged(item);
    else
      reject(
        op,
        where(),
        isTensor(item) ? 'a number (join tensors with stack())' : 'a number, a boolean or an array of them',
        item,
      );
  };
  walk(data, 0);
}

const RANGES = { uint8: [0, 2 ** 8], int32: [-(2 ** 31), 2 ** 31] } as const;

/** `numbers` is the dtype for plain numbers; with 'int32', fractions still make it the default dtype. */
function inferDType(op: string, data: unknown, shape: readonly number[], numbers?: DType): DType {
  let first = data;
  while (Array.isArray(first) && first.length) first = first[0];
  if (first === data && ownDType(data)) return ownDType(data) as DType;
  if (typeof first !== 'boolean' && ownDType(first) !== 'uint8') checkLimits(op, shape, 4); // before reading it all
  let [booleans, fitsInt32, fitsOwn] = [sizeOf(shape) > 0, true, true];
  eachElement(op, data, shape, (element) => {
    booleans &&= typeof element === 'boolean';
    fitsInt32 &&= Number(element) === (Number(element) | 0);
    fitsOwn &&= ownDType(first) !== 'uint8' || Number(element) === (Number(element) & 255);
  });
  if (booleans) return 'bool';
  const rows = ownDType(first);
  if (rows && (isFloat(rows) || (fitsInt32 && fitsOwn))) return rows;
  if (isTypedArray(first) || typeof first === 'bigint') return fitsInt32 ? 'int32' : 'float64';
  return !numbers || (numbers === 'int32' && !fitsInt32) ? getDefaultDtype() : numbers;
}

function convert(op: string, element: Element, dtype: DType): number {
  const value = Number(element);
  if (dtype === 'bool') return value === 0 ? 0 : 1;
  const whole = Math.trunc(value);
  const fits =
    dtype === 'uint8' || dtype === 'int32'
      ? whole >= RANGES[dtype][0] && whole < RANGES[dtype][1]
      : typeof element !== 'bigint' || dtype === 'float32' || (Number.isFinite(value) && BigInt(value) === element);
  return fits ? value : fail('DType', op, `the value ${describe(element)} does not fit ${dtype}`);
}

/** Fits the asked shape, which may hold a -1, to a number of elements. */
function fitShape(op: string, asked: unknown, size: number): number[] {
  if (!Array.isArray(asked)) return reject(op, 'shape', 'an array of whole numbers', asked);
  const shape: number[] = [];
  for (let dim = 0; dim < asked.length && dim <= MAX_DIMS; dim++)
    shape.push(checkWhole(op, 'each extent of shape', asked[dim]));
  checkLimits(op, shape);
  const open = shape.indexOf(-1);
  if (open >= 0) shape[open] = size / -sizeOf(shape);
  if (sizeOf(shape) !== size || shape.some((extent) => extent < 0 || !Number.isInteger(extent))) {
    fail('Shape', op, `${size} elements do not fit the shape ${showShape(asked)}`);
  }
  return shape;
}

const hasSize = (shape: unknown, size: number): boolean =>
  Array.isArray(shape) && shape.every(Number.isInteger) && sizeOf(shape) === size;

/** A new row-major tensor whose elements are not set yet. The shape must be within the limits. */
export function empty(op: string, shape: readonly number[], dtype: DType): Tensor {
  makeRoom(op);
  writeInts(openInbox(0), shape);
  return adopt(check(op, wasm.empty(DTYPES.indexOf(dtype))));
}

export function fromData(
  op: string,
  data: unknown,
  options: Pick<TensorOptions, 'shape' | 'dtype'> = {},
  numbers?: DType,
): Tensor {
  if (isTensor(data)) {
    const shape = options.shape === undefined ? data.shape : fitShape(op, options.shape, data.size);
    const dtype = options.dtype === undefined ? data.dtype : checkDType(op, options.dtype);
    return within(op, () => data.detach().to(dtype).reshape(shape));
  }
  const nesting = nestedShape(op, data);
  const size = sizeOf(nesting);
  const isInterleaved = isComplex(options.dtype as DType) && hasSize(options.shape, size / 2);
  const shape = options.shape === undefined ? nesting : fitShape(op, options.shape, isInterleaved ? size / 2 : size);
  const dtype = options.dtype === undefined ? inferDType(op, data, nesting, numbers) : checkDType(op, options.dtype);
  if (isComplex(dtype) && !isInterleaved)
    return within(op, () => fromData(op, data, { shape, dtype: realOf(dtype) }).to(dtype));
  const tensor = empty(op, shape, dtype);
  try {
    const elements = elementsAt(addressOf(op, tensor));
    const source = ownDType(data);
    let next = 0;
    if (source && (source === dtype || isDifferentiable(dtype)) && elements.length)
      elements.set(data as ArrayLike<number>);
    else {
      eachElement(op, data, nesting, (element) => {
        elements[next++] = convert(op, element, dtype);
      });
    }
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** Gives a new tensor its name and its wish for a gradient. */
export function label(op: string, made: Tensor, name: unknown, requiresGrad: unknown): Tensor {
  try {
    if (checkFlag(op, 'requiresGrad', requiresGrad)) {
      if (!isDifferentiable(made.dtype))
        fail('DType', op, `only floats can have a gradient, and this is ${made.dtype}. Use { dtype: 'float32' }`);
      wasm.set_requires_grad(addressOf(op, made), true);
    }
    if (name !== undefined) setNameAt(op, addressOf(op, made), checkText(op, 'name', name));
    return made;
  } catch (error) {
    made.dispose();
    throw error;
  }
}

/**
 * Makes a tensor from a number, a boolean, nested arrays or a typed array. The elements are copied.
 * @example
 * ```js
 * const x = wg.tensor([[1, 2, 3], [4, 5, 6]]);
 * console.log([x.shape, x.dtype]); // [[2, 3], 'float32']
 * const ids = wg.tensor([0, 1, 2, 3], { shape: [2, 2], dtype: 'int32' });
 * console.log(ids.toArray()); // [[0, 1], [2, 3]]
 * ```
 */
export function tensor(data: TensorLike | Tensor, options?: TensorOptions, ...surplus: never[]): Tensor {
  checkNoMore('tensor', surplus);
  const {
    shape,
    dtype,
    name,
    requiresGrad = false,
  } = checkOptions('tensor', options, ['shape', 'dtype', 'requiresGrad', 'name']);
  return label('tensor', fromData('tensor', data, { shape, dtype }), name, requiresGrad);
}

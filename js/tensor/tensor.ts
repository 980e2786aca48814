// The Tensor class: a handle on one tensor in the engine. Its ops are added by ops/methods.ts.
/// <reference lib="esnext.disposable" preserve="true" />

import { checkNoMore, describe, reject, showShape, spanOf } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail } from '../base/errors.js';
import { checkStack } from '../base/stack.js';
import { ARRAY_OF, type DType, isComplex, isDifferentiable, partsOf, type TensorData } from '../engine/dtype.js';
import {
  type Address,
  check,
  encodeText,
  readAddress,
  readInt,
  readInts,
  readKey,
  readText,
  u8,
  wasm,
} from '../engine/engine.js';
import { DTYPES } from '../engine/interface.js';
import { TENSOR } from '../engine/layout.js';
import { clock, makeRoom } from '../memory/clock.js';
import { current, EXPIRE, OWNED } from '../memory/scopes.js';
import type { Methods } from '../ops/methods.js';
import type { Spilled } from '../spill/spilled.js';
import { formatElements } from './format.js';
import { tracing } from './tracing.js';

/** What `toArray()` gives: numbers, or booleans for a bool tensor, nested as deep as the tensor has dimensions. */
export type Nested<T = number> = T | Nested<T>[];

/** Only this package can make a handle, so every handle owns a real reference. */
export const PERMIT = Symbol('permit');

export let isTensor: (value: unknown) => value is Tensor;

/** The tensor's address, or 0 if it is disposed of or spilled. */
export let peek: (tensor: Tensor) => Address;

/** Gives a handle a new address, whose reference it takes, and gives the old one, whose reference the caller takes. */
export let exchange: (tensor: Tensor, address: Address, spilled?: Spilled) => Address;

/** The tensor's address, once it is back in the engine; 0 if it is disposed of. It counts as a use. */
let visit: (op: string, tensor: Tensor) => Address;

/** When the tensor was last used, by the clock of js/memory/clock.ts. */
export let lastUse: (tensor: Tensor) => number;

/** The tensor's record in JS, while it is spilled. */
export let spilledOf: (tensor: Tensor) => Spilled | undefined;

/** Says how a tensor came to be disposed of, and what to do about it. */
let explainDisposal: (tensor: Tensor) => string;

/** `structuredClone` and `postMessage` would copy a handle as `{}`. They refuse a symbol, and V8's error quotes it. */
const UNCLONABLE = Symbol('a tensor is a handle. Send its data(), or the bytes from wg.io.saveSafetensors()');

/** The listener is called with each tensor whose values JS reads. */
export const reading: { listener?: (tensor: Tensor) => void } = {};

export const isDisposed = (tensor: Tensor): boolean => !peek(tensor) && !spilledOf(tensor)?.isAlive;

export interface Tensor extends Methods {}

/**
 * An immutable array of numbers. Make one with `wg.tensor()`, or with an op.
 * @example
 * ```js
 * const x = wg.tensor([[1, 2], [3, 4]]);
 * console.log(x.mul(10).sum(1).toArray()); // [30, 70]
 * console.log(x.mean().item()); // 2.5
 * ```
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: init() installs the methods before any tensor can exist.
export class Tensor {
  #address: Address;
  #shape: readonly number[] | undefined;
  #spilled: Spilled | undefined;
  #lastUse = clock.now;
  /** The function whose end freed it, and the name that it had. */
  #freedBy: string | undefined;
  #lastName: string | null = null;
  /** @internal */
  readonly unclonable = UNCLONABLE;

  static {
    isTensor = (value): value is Tensor => typeof value === 'object' && value !== null && #address in value;
    peek = (tensor) => tensor.#address;
    exchange = (tensor, address, spilled) => {
      const old = tensor.#address;
      tensor.#spilled?.storage?.release();
      tensor.#address = address;
      tensor.#spilled = spilled;
      return old;
    };
    visit = (op, tensor) => {
      tensor.#lastUse = clock.now;
      return tensor.#address || (tensor.#spilled?.restore(op, tensor) ?? 0);
    };
    lastUse = (tensor) => tensor.#lastUse;
    spilledOf = (tensor) => tensor.#spilled;
    explainDisposal = (tensor) => {
      const name = tensor.#lastName === null ? 'the tensor' : `the tensor ${describe(tensor.#lastName)}`;
      const op = tensor.#freedBy ?? tensor.#spilled?.unlistedFrom?.op;
      if (!op) return `${name} was disposed of, by dispose()`;
      const how = op === 'minimize' ? 'beside the loss, as [loss, wg.aux(x)]' : 'from there';
      return `${name} was made inside ${op}(), and was disposed of when that ended. Return it ${how}, or keep() it`;
    };
  }

  /** @internal */
  constructor(permit: typeof PERMIT, address: Address) {
    if (permit !== PERMIT) fail('Argument', 'Tensor', 'it has no constructor. Use wg.tensor() or wg.parameter()');
    this.#address = address;
  }

  /** The extent of each dimension. A scalar has `[]`. */
  get shape(): readonly number[] {
    const address = addressOf('shape', this);
    this.#shape ??= Object.freeze(readInts(address + TENSOR.shape));
    return this.#shape;
  }

  /** The type of the elements. */
  get dtype(): DType {
    return DTYPES[readInt(addressOf('dtype', this) + TENSOR.dtype)];
  }

  /** The number of dimensions. */
  get ndim(): number {
    return readInt(addressOf('ndim', this) + TENSOR.shape);
  }

  /** The number of elements. */
  get size(): number {
    return readInt(addressOf('size', this) + TENSOR.size);
  }

  /** The name that it was given, or `null`. */
  get name(): string | null {
    return nameAt(addressOf('name', this));
  }

  /** A number that no other tensor has. Two handles on one tensor, such as a tape gives, have the same key. */
  get key(): number {
    return readKey(addressOf('key', this) + TENSOR.key);
  }

  /** Whether an open tape records the ops that use it. */
  get requiresGrad(): boolean {
    return isDifferentiable(this.dtype) && wasm.is_tracked(addressOf('requiresGrad', this)) !== 0;
  }

  /** A copy of the elements, in row-major order. The real and imaginary parts of complex ones alternate. */
  data(...surplus: never[]): TensorData {
    checkNoMore('data', surplus);
    return read('data', this, (elements) => elements.slice());
  }

  /** The value of a tensor of one element: a number, or a boolean for a bool tensor. */
  item(): number;
  item<T extends number | boolean>(): T;
  item<T extends number | boolean>(...surplus: never[]): T {
    checkNoMore('item', surplus);
    if (this.size !== 1) {
      fail('Shape', 'item', `it needs one element, but the shape is ${showShape(this.shape)}. Use data() or toArray()`);
    }
    if (isComplex(this.dtype)) fail('DType', 'item', 'a number cannot be complex. Use data(), or real() and imag()');
    const value = read('item', this, (elements) => elements[0]);
    return (this.dtype === 'bool' ? value !== 0 : value) as T;
  }

  /** The elements as nested arrays. A complex one is `[real, imag]`. */
  toArray<T extends number | boolean = number>(...surplus: never[]): Nested<T> {
    checkNoMore('toArray', surplus);
    const { dtype } = this;
    const shape = isComplex(dtype) ? [...this.shape, 2] : this.shape;
    // Past this, JS ends the process instead of throwing.
    const filled = shape.includes(0) ? shape.slice(0, shape.indexOf(0)) : shape;
    if (spanOf(filled) >= 2 ** 27) fail('Limit', 'toArray', `${showShape(shape)} is too large for arrays. Use data()`);
    const elements = read('toArray', this, (all) => all.slice());
    let next = 0;
    const nest = (dim: number): Nested<number | boolean> => {
      if (dim < shape.length) return Array.from({ length: shape[dim] }, () => nest(dim + 1));
      return dtype === 'bool' ? elements[next++] !== 0 : elements[next++];
    };
    return nest(0) as Nested<T>;
  }

  /** Always throws: a gradient comes from `wg.grad` or from a `Tape`. */
  backward(): never {
    return fail(
      'Argument',
      'backward',
      'a tensor keeps no graph. Use wg.grad(f), or record on a Tape and call tape.backward(y)',
    );
  }

  /** Lets go of the tensor now. It is safe to repeat. */
  dispose(): void {
    const address = exchange(this, 0);
    if (address) wasm.release(address);
  }

  /** `dispose()`, for `using`. */
  [DISPOSE](): void {
    this.dispose();
  }

  /** @internal */
  [EXPIRE](op: string): void {
    if (isDisposed(this)) return;
    if (this.#address && readAddress(this.#address + TENSOR.name)) this.#lastName = nameAt(this.#address);
    this.#freedBy = op;
    this.dispose();
  }

  /** Always throws, since JSON would hold `{}` in the place of the values. Use `toArray()`, or `wg.io.saveSafetensors`. */
  toJSON(): never {
    const advice = 'Save weights with wg.io.saveSafetensors(), or read the values with toArray()';
    return fail('Argument', 'toJSON', `a tensor is a handle, whose values JSON would lose. ${advice}`);
  }

  /** The values, shortened if there are many, with the shape and the dtype. */
  toString(): string {
    return print(this);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return print(this);
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return print(this);
    return fail(
      'Argument',
      'Tensor',
      'JS operators do not work on tensors. Use a method such as mul() or lt(), or read the value with item()',
    );
  }

  /** @internal This also keeps UI frameworks from wrapping a tensor in a reactive proxy. */
  get [Symbol.toStringTag](): string {
    return 'Tensor';
  }

  /** @internal */
  get [OWNED](): Tensor {
    return this;
  }
}

/** The address is valid until the next `makeRoom`. This function calls that too, if the tensor is spilled. */
export function addressOf(op: string, tensor: Tensor): Address {
  if (peek(tensor)) checkStack(op, 1);
  else makeRoom(op);
  return addressAmongOthers(op, tensor);
}

/** The same, for a caller that holds other addresses, and has made room itself. */
export function addressAmongOthers(op: string, tensor: Tensor): Address {
  const address = visit(op, tensor) || fail('Disposed', op, explainDisposal(tensor));
  tracing?.noteUse(tensor, readKey(address + TENSOR.key));
  return address;
}

export function checkTensor(op: string, name: string, value: unknown): Tensor {
  return isTensor(value) ? value : reject(op, name, 'a tensor', value);
}

/** A handle on a reference that the engine has handed over. It belongs to the current scope. */
export function adopt(address: Address): Tensor {
  const tensor = new Tensor(PERMIT, address);
  tracing?.made.add(tensor);
  current.members.push(tensor);
  return tensor;
}

/** Another handle on a tensor in the engine. */
export const share = (address: Address): Tensor => adopt(wasm.retain(address) >>> 0);

/** Another handle, which no scope frees. Of state, it holds the value as it is now. */
export const hold = (op: string, tensor: Tensor): Tensor =>
  new Tensor(PERMIT, wasm.retain(addressOf(op, tensor)) >>> 0);

/** The elements of a row-major tensor, in place. The view lasts until the engine next allocates. */
export function elementsAt(address: Address): TensorData {
  const dtype = DTYPES[readInt(address + TENSOR.dtype)];
  const length = readInt(address + TENSOR.size) * partsOf(dtype);
  return new ARRAY_OF[dtype](u8.buffer, readAddress(address + TENSOR.data), length);
}

/** Shows `look` the elements in row-major order. It must not call the engine. */
export function read<T>(op: string, tensor: Tensor, look: (elements: TensorData) => T): T {
  makeRoom(op);
  reading.listener?.(tensor);
  const dense = check(op, wasm.dense(addressAmongOthers(op, tensor)));
  try {
    return look(elementsAt(dense));
  } finally {
    wasm.release(dense);
  }
}

function print(tensor: Tensor): string {
  if (isDisposed(tensor)) return 'Tensor(disposed)';
  const { shape, size, dtype, name } = tensor;
  const values = () => (size ? read('print', tensor, (elements) => formatElements(elements, shape, dtype)) : '[]');
  const parts = [
    wasm.has_values(addressOf('print', tensor)) ? values() : 'traced',
    `shape: ${showShape(shape)}`,
    `dtype: ${dtype}`,
  ];
  if (name !== null) parts.push(`name: ${JSON.stringify(name)}`);
  if (tensor.requiresGrad) parts.push('requiresGrad');
  return `Tensor(${parts.join(', ')})`;
}

export function nameAt(address: Address): string | null {
  const text = wasm.name_of(address) >>> 0;
  return text ? readText(text) : null;
}

export function setNameAt(op: string, address: Address, name: string): void {
  const bytes = encodeText(name);
  const room = check(op, wasm.room_for_name(address, bytes.length));
  u8.set(bytes, room);
}

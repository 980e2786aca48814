// A tensor that has left the engine. Tensors are immutable, so one that comes back cannot be told from one that stayed.
import { type Address, check, i32, readAddress, wasm } from '../engine.js';
import { TENSOR } from '../layout.js';
import { outside, type Scope } from '../owners.js';
import { exchange, nameAt, setNameAt, type Tensor } from '../tensor.js';
import { bytesOf, firstElement, Shelf } from './shelf.js';

/** Storage of this size is copied into a plain array, which costs far less to make and to collect than a buffer. */
const MOST_INLINE_BYTES = 256;
const LAYOUT_WORDS = TENSOR.data / 4;

/** How often each large tensor has had to come back. */
export const returns = new WeakMap<Tensor, number>();

function copyOut(at: Address, words: number[], first: number, end: number): void {
  for (let i = first, from = at >>> 2; i < end; i++) words[i] = i32[from++];
}

function copyIn(at: Address, words: number[], first: number, end: number): void {
  for (let i = first, to = at >>> 2; i < end; i++) i32[to++] = words[i];
}

export class Spilled {
  /** The scope that owns the tensor and has struck it off its list, so that the garbage collector can have it. */
  absentFrom: Scope | undefined;
  readonly shelf: Shelf | undefined;
  /** The tensor's key, dtype, shape and strides; and then its storage, unless that is on a shelf. */
  readonly #words: number[];
  readonly #bytes: number;
  readonly #offset: number;
  readonly #name: string | null;
  readonly #requiresGrad: number;

  /** Leaves the caller to release the tensor. */
  constructor(address: Address, scope: Scope) {
    const first = firstElement(address);
    this.#bytes = bytesOf(address);
    this.#offset = readAddress(address + TENSOR.data) - first;
    this.#name = nameAt(address);
    this.#requiresGrad = wasm.is_tracked(address);
    if (this.#bytes > MOST_INLINE_BYTES) this.shelf = Shelf.claim(address, scope);
    this.#words = new Array(LAYOUT_WORDS + (this.shelf ? 0 : (this.#bytes + 3) >> 2));
    copyOut(address, this.#words, 0, LAYOUT_WORDS);
    copyOut(first, this.#words, LAYOUT_WORDS, this.#words.length);
  }

  /** False once its scope has ended without it. */
  get isAlive(): boolean {
    return !this.absentFrom || !!this.absentFrom.heir;
  }

  /** Puts the tensor on its scope's list again, which may then pass it on. It stays spilled. */
  recall(tensor: Tensor): void {
    if (!this.isAlive) return;
    this.absentFrom?.heir?.readmit(tensor);
    this.absentFrom = undefined;
    if (this.shelf) this.shelf.scope = outside;
  }

  /** Gives the tensor's new address, or 0 if it is not alive. */
  bringBack(op: string, tensor: Tensor): Address {
    if (!this.isAlive) return 0;
    const back = check(op, wasm.blank(this.shelf?.anchor(op) ?? 0, this.#bytes));
    try {
      if (this.#name !== null) setNameAt(op, back, this.#name);
    } catch (error) {
      wasm.release(back);
      throw error;
    }
    const first = firstElement(back);
    copyIn(back, this.#words, 0, LAYOUT_WORDS);
    copyIn(first, this.#words, LAYOUT_WORDS, this.#words.length);
    i32[(back + TENSOR.data) >>> 2] = first + this.#offset;
    wasm.set_requires_grad(back, this.#requiresGrad);
    if (this.shelf) returns.set(tensor, (returns.get(tensor) ?? 0) + 1);
    this.absentFrom?.heir?.readmit(tensor);
    exchange(tensor, back);
    return back;
  }
}

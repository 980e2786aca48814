// A tensor that has left the engine. Tensors are immutable, so one that comes back cannot be told from one that stayed.
import { type Address, check, i32, readAddress, wasm } from '../engine/engine.js';
import { TENSOR } from '../engine/layout.js';
import { outside, type Scope } from '../memory/scopes.js';
import { exchange, nameAt, setNameAt, type Tensor } from '../tensor/tensor.js';
import { bytesOf, firstElement, SpilledStorage } from './storage.js';

/** Storage of this size needs no shelf: a buffer of its own would cost far more than the copy. */
const MOST_INLINE_BYTES = 256;
const LAYOUT_WORDS = TENSOR.data / 4;

/** How often each large tensor has had to come back. */
export const returns = new WeakMap<Tensor, number>();

/**
 * Spilled tensors are written one after another on pages, each of which goes with the last that is on it. So one
 * that is kept can hold a whole page, and pages are small.
 */
const PAGE_WORDS = 512;
let page: Int32Array | undefined;
let wordsOnPage = PAGE_WORDS;

function copy(to: Int32Array, toAt: number, from: Int32Array, fromAt: number, count: number): void {
  for (let i = 0; i < count; i++) to[toAt + i] = from[fromAt + i];
}

export class Spilled {
  /** The scope that owns the tensor and has struck it off its list, so that the garbage collector can have it. */
  absentFrom: Scope | undefined;
  readonly shelf: SpilledStorage | undefined;
  /** Where its key, dtype, shape and strides are written; and then its storage, unless that is on a shelf. */
  readonly #page: Int32Array;
  readonly #at: number;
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
    if (wordsOnPage + LAYOUT_WORDS + this.#inlineWords > PAGE_WORDS)
      [page, wordsOnPage] = [new Int32Array(PAGE_WORDS), 0];
    this.#page = page as Int32Array;
    this.#at = wordsOnPage;
    wordsOnPage += LAYOUT_WORDS + this.#inlineWords;
    copy(this.#page, this.#at, i32, address >>> 2, LAYOUT_WORDS);
    copy(this.#page, this.#at + LAYOUT_WORDS, i32, first >>> 2, this.#inlineWords);
    if (this.#bytes > MOST_INLINE_BYTES) this.shelf = SpilledStorage.claim(address, scope);
  }

  get #inlineWords(): number {
    return this.#bytes > MOST_INLINE_BYTES ? 0 : (this.#bytes + 3) >> 2;
  }

  /** False once its scope has ended without it. */
  get isAlive(): boolean {
    return !this.absentFrom || !!this.absentFrom.heir;
  }

  /** Puts the tensor on its scope's list again, which may then pass it on. It stays spilled. */
  recall(tensor: Tensor): void {
    if (!this.isAlive) return;
    this.absentFrom?.heir?.add(tensor);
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
    copy(i32, back >>> 2, this.#page, this.#at, LAYOUT_WORDS);
    copy(i32, first >>> 2, this.#page, this.#at + LAYOUT_WORDS, this.#inlineWords);
    i32[(back + TENSOR.data) >>> 2] = first + this.#offset;
    wasm.set_requires_grad(back, this.#requiresGrad);
    if (this.shelf) returns.set(tensor, (returns.get(tensor) ?? 0) + 1);
    this.absentFrom?.heir?.add(tensor);
    exchange(tensor, back);
    return back;
  }
}

// A spilled tensor: one that has moved from the engine to JS. Tensors are immutable, so restoring it makes an exact copy.
import { type Address, check, i32, readAddress, wasm } from '../engine/engine.js';
import { TENSOR } from '../engine/layout.js';
import { rootScope, type Scope } from '../memory/scopes.js';
import { exchange, nameAt, setNameAt, type Tensor } from '../tensor/tensor.js';
import { bytesOf, firstElement, SpilledStorage } from './storage.js';

/** Storage up to this size is copied beside the tensor's fields, since a buffer of its own would cost far more. */
const MOST_INLINE_BYTES = 256;
const LAYOUT_WORDS = TENSOR.data / 4;

/** How often each large tensor has been restored. */
export const restoreCounts = new WeakMap<Tensor, number>();

/**
 * Spilled tensors are written one after another on shared pages. A page is garbage collected only with the last tensor
 * on it, so pages are small.
 */
const PAGE_WORDS = 512;
let page: Int32Array | undefined;
let wordsOnPage = PAGE_WORDS;

function copy(to: Int32Array, toAt: number, from: Int32Array, fromAt: number, count: number): void {
  for (let i = 0; i < count; i++) to[toAt + i] = from[fromAt + i];
}

export class Spilled {
  /** The tensor's scope, while the tensor is not on its list of members. js/memory/scopes.ts says why. */
  unlistedFrom: Scope | undefined;
  readonly storage: SpilledStorage | undefined;
  /** Where its key, dtype, shape and strides are written; and then its storage, if that is small. */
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
    if (this.#bytes > MOST_INLINE_BYTES) this.storage = SpilledStorage.retain(address, scope);
  }

  get #inlineWords(): number {
    return this.#bytes > MOST_INLINE_BYTES ? 0 : (this.#bytes + 3) >> 2;
  }

  /** False if its scope ended while it was unlisted. */
  get isAlive(): boolean {
    return !this.unlistedFrom || !!this.unlistedFrom.ownerOfUnlisted;
  }

  /** Makes the tensor a member of its scope again, so that it can be returned, kept or pinned. It stays spilled. */
  relist(tensor: Tensor): void {
    if (!this.isAlive) return;
    this.unlistedFrom?.ownerOfUnlisted?.add(tensor);
    this.unlistedFrom = undefined;
    if (this.storage) this.storage.scope = rootScope;
  }

  /** Moves the tensor back into the engine. Gives its new address, or 0 if it is not alive. */
  restore(op: string, tensor: Tensor): Address {
    if (!this.isAlive) return 0;
    const back = check(op, wasm.blank(this.storage?.anchor(op) ?? 0, this.#bytes));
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
    if (this.storage) restoreCounts.set(tensor, (restoreCounts.get(tensor) ?? 0) + 1);
    this.unlistedFrom?.ownerOfUnlisted?.add(tensor);
    exchange(tensor, back);
    return back;
  }
}

// The storage of spilled tensors. It moves to a JS buffer and back as a whole, so that views of it stay views.
import { type Address, check, readAddress, readInt, u8, wasm } from '../engine/engine.js';
import { STORAGE, TENSOR } from '../engine/layout.js';
import { rootScope, type Scope } from '../memory/scopes.js';

export const storageOf = (tensor: Address): Address => readAddress(tensor + TENSOR.storage);
export const bytesOf = (tensor: Address): number => readAddress(storageOf(tensor) + STORAGE.bytes);
export const firstElement = (tensor: Address): Address => wasm.first_element(storageOf(tensor)) >>> 0;

/** The references to this tensor, times the tensors on its storage. It is 1 if releasing the tensor frees the storage. */
export const sharersOf = (tensor: Address): number =>
  readInt(tensor + TENSOR.refs) * readInt(storageOf(tensor) + STORAGE.refs);

/** Those that are still in the engine, by address. */
const resident = new Map<Address, SpilledStorage>();

export class SpilledStorage {
  /** A tensor on the storage, which keeps it alive in the engine; or 0 while the bytes are in JS. */
  #anchor: Address = 0;
  #bytes: Uint8Array | undefined;
  #refs = 0;

  /** No tensor on the storage outlives `scope`. */
  private constructor(public scope: Scope) {}

  /** Takes a reference to the storage of a tensor that is being spilled. */
  static retain(tensor: Address, scope: Scope): SpilledStorage {
    const storage = resident.get(storageOf(tensor)) ?? new SpilledStorage(scope).#setAnchor(wasm.retain(tensor) >>> 0);
    if (storage.scope !== scope) storage.scope = rootScope;
    storage.#refs++;
    return storage;
  }

  /** Moves to JS all that can be moved, and gives how many bytes that is. */
  static moveAllOut(): number {
    let bytes = 0;
    for (const storage of resident.values()) bytes += storage.moveOut();
    return bytes;
  }

  static clearAll(scope: Scope): void {
    for (const storage of resident.values()) if (storage.scope === scope) storage.#dropAnchor();
  }

  #setAnchor(anchor: Address): this {
    this.#anchor = anchor;
    resident.set(storageOf(anchor), this);
    return this;
  }

  #dropAnchor(): void {
    if (this.#anchor) resident.delete(storageOf(this.#anchor));
    wasm.release(this.#anchor);
    this.#anchor = 0;
  }

  release(): void {
    if (!--this.#refs) this.#dropAnchor();
  }

  /** Moves the bytes to JS and gives their number; or 0 if the engine still uses them, or if JS has no room. */
  moveOut(): number {
    if (sharersOf(this.#anchor) > 1) return 0;
    const first = firstElement(this.#anchor);
    try {
      this.#bytes = new Uint8Array(u8.subarray(first, first + bytesOf(this.#anchor))); // slice() is slow on shared memory
    } catch {
      return 0;
    }
    this.#dropAnchor();
    return this.#bytes.length;
  }

  /** Brings the storage back if it has left, and gives a tensor on it. */
  anchor(op: string): Address {
    if (this.#bytes) {
      this.#setAnchor(check(op, wasm.blank(0, this.#bytes.length)));
      u8.set(this.#bytes, firstElement(this.#anchor));
      this.#bytes = undefined;
    }
    return this.#anchor;
  }
}

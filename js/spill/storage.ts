// The storage under spilled tensors, which moves out to a JS buffer and back as a whole, so that views stay views.
import { type Address, check, readAddress, readInt, u8, wasm } from '../engine/engine.js';
import { STORAGE, TENSOR } from '../engine/layout.js';
import { outside, type Scope } from '../memory/scopes.js';

export const storageOf = (tensor: Address): Address => readAddress(tensor + TENSOR.storage);
export const bytesOf = (tensor: Address): number => readAddress(storageOf(tensor) + STORAGE.bytes);
export const firstElement = (tensor: Address): Address => wasm.first_element(storageOf(tensor)) >>> 0;

/** How many handles, nodes and the like share the storage through this tensor, times how many tensors share it. */
export const sharersOf = (tensor: Address): number =>
  readInt(tensor + TENSOR.refs) * readInt(storageOf(tensor) + STORAGE.refs);

/** The shelves that are still in the engine, by storage. */
const resident = new Map<Address, SpilledStorage>();

export class SpilledStorage {
  /** Some tensor on the storage, which keeps that alive; or 0 while the bytes are in JS. */
  #anchor: Address = 0;
  #bytes: Uint8Array | undefined;
  #claims = 0;

  /** `scope` is one whose end is the end of every tensor on the shelf. */
  private constructor(public scope: Scope) {}

  /** Takes a claim on the shelf under a tensor. */
  static claim(tensor: Address, scope: Scope): SpilledStorage {
    const shelf = resident.get(storageOf(tensor)) ?? new SpilledStorage(scope).#settle(wasm.retain(tensor) >>> 0);
    if (shelf.scope !== scope) shelf.scope = outside;
    shelf.#claims++;
    return shelf;
  }

  /** Gives how many bytes have left the engine. */
  static moveAllOut(): number {
    let bytes = 0;
    for (const shelf of resident.values()) bytes += shelf.moveOut();
    return bytes;
  }

  static clearAll(scope: Scope): void {
    for (const shelf of resident.values()) if (shelf.scope === scope) shelf.#unsettle();
  }

  #settle(anchor: Address): this {
    this.#anchor = anchor;
    resident.set(storageOf(anchor), this);
    return this;
  }

  #unsettle(): void {
    if (this.#anchor) resident.delete(storageOf(this.#anchor));
    wasm.release(this.#anchor);
    this.#anchor = 0;
  }

  unclaim(): void {
    if (!--this.#claims) this.#unsettle();
  }

  /** It stays for as long as anything in the engine shares it, or if JS has no room either. */
  moveOut(): number {
    if (sharersOf(this.#anchor) > 1) return 0;
    const first = firstElement(this.#anchor);
    try {
      this.#bytes = new Uint8Array(u8.subarray(first, first + bytesOf(this.#anchor))); // slice() is slow on shared memory
    } catch {
      return 0;
    }
    this.#unsettle();
    return this.#bytes.length;
  }

  /** Brings the storage back if it has left, and gives a tensor on it. */
  anchor(op: string): Address {
    if (this.#bytes) {
      this.#settle(check(op, wasm.blank(0, this.#bytes.length)));
      u8.set(this.#bytes, firstElement(this.#anchor));
      this.#bytes = undefined;
    }
    return this.#anchor;
  }
}

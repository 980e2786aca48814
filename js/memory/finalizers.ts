// Freeing what the program has forgotten.

import { onYield } from '../base/on-yield.js';
import type { Owned } from './scopes.js';
import { memory } from './usage.js';

const forgotten = /* @__PURE__ */ new FinalizationRegistry<Owned | undefined>((owned) => owned?.dispose());

const LEAST_BALLAST = 2 ** 23;
const MOST_BALLAST = 2 ** 27;
let bytesWeighed = 0;
let scale = 1;

/** In a small heap a byte counts for more, since the garbage collector waits for tens of megabytes. */
export function weighAgainst(maxMemory: number): void {
  scale = Math.max(1, 2 ** 30 / maxMemory);
}

/**
 * A model is light in JS, so the garbage collector sees no reason to look for forgotten ones. A buffer as large as the
 * engine's growth gives it one. It is never touched, so it takes no memory; and it is registered, so that only a full
 * collection is rid of it.
 */
const addBallast = /* @__PURE__ */ onYield(() => {
  const { bytes, tensors } = memory();
  const weight = scale * (bytes + 256 * tensors);
  const growth = weight - bytesWeighed;
  if (growth >= 0 && growth < LEAST_BALLAST) return;
  bytesWeighed = weight;
  try {
    if (growth > 0) forgotten.register(new ArrayBuffer(Math.min(growth, MOST_BALLAST)), undefined);
  } catch {
    // A platform that has no room for it has collected its garbage.
  }
});

export function watch(holder: object, owned: Owned): void {
  forgotten.register(holder, owned, owned);
  addBallast();
}

export const unwatch = (owned: Owned): boolean => forgotten.unregister(owned);

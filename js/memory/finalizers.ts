// Frees what the program drops without disposing of it, once the garbage collector has found that out.
import { onYield } from '../base/on-yield.js';
import type { Owned } from './scopes.js';
import { memory } from './usage.js';

const registry = /* @__PURE__ */ new FinalizationRegistry<Owned | undefined>((owned) => owned?.dispose());

const LEAST_PRESSURE = 2 ** 23;
const MOST_PRESSURE = 2 ** 27;
let lastWeight = 0;
let scale = 1;

/** The garbage collector reacts only to tens of megabytes, so the pressure is scaled up for a small heap. */
export function scalePressure(maxMemory: number): void {
  scale = Math.max(1, 2 ** 30 / maxMemory);
}

/**
 * The garbage collector does not see the engine's memory, so it has no reason to run when models are dropped. This
 * allocates a buffer as large as the engine's growth, to give it one. The buffer is never written, so it takes no RAM.
 * It is registered so that only a full collection frees it, which is the kind that runs finalizers.
 */
const addMemoryPressure = /* @__PURE__ */ onYield(() => {
  const { bytes, tensors } = memory();
  const weight = scale * (bytes + 256 * tensors);
  const growth = weight - lastWeight;
  if (growth >= 0 && growth < LEAST_PRESSURE) return;
  lastWeight = weight;
  try {
    if (growth > 0) registry.register(new ArrayBuffer(Math.min(growth, MOST_PRESSURE)), undefined);
  } catch {
    // A platform refuses a buffer only after a full collection, which is all that was wanted.
  }
});

export function watch(holder: object, owned: Owned): void {
  registry.register(holder, owned, owned);
  addMemoryPressure();
}

export const unwatch = (owned: Owned): boolean => registry.unregister(owned);

// Turning a module's bytes into the running engine.
import { planImports } from '../compile/plan.js';
import { type Exports, lookAt } from '../engine.js';
import { profileImports } from '../profile.js';
import { spillImports } from '../spill/sweep.js';
import { hostImports } from '../transforms/rules.js';
import { numeralImports } from './numerals.js';

const PAGE = 65536;
export const LEAST_MEMORY = 128 * PAGE; // INITIAL_MEMORY in CMakeLists.txt
export const MOST_MEMORY = 65536 * PAGE;

/**
 * Atomics work on any memory, so one module serves with threads and without. Only its import must say which it
 * gets, in the flags that follow the name and the kind.
 */
function declareSharing(bytes: Uint8Array, shared: boolean): void {
  const start = new TextEncoder().encode('\x03env\x06memory\x02');
  const flags = bytes.findIndex((_, at) => start.every((byte, i) => bytes[at + i] === byte)) + start.length;
  const [HAS_MAXIMUM, IS_SHARED] = [1, 2];
  bytes[flags] = HAS_MAXIMUM | (shared ? IS_SHARED : 0);
}

/** An instance on a memory of its own. */
export interface Engine {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  exports: Exports;
}

export async function instantiate(bytes: Uint8Array<ArrayBuffer>, maxMemory: number, shared: boolean): Promise<Engine> {
  declareSharing(bytes, shared);
  const memory = new WebAssembly.Memory({
    initial: LEAST_MEMORY / PAGE,
    maximum: Math.floor(maxMemory / PAGE),
    shared,
  });
  const env = { memory, now: () => performance.now(), emscripten_notify_memory_growth: () => lookAt(memory) };
  const host = { ...hostImports, ...planImports, ...profileImports, ...spillImports, ...numeralImports };
  const { module, instance } = await WebAssembly.instantiate(bytes, { env, host });
  const exports = instance.exports as Exports;
  exports._initialize();
  return { module, memory, exports };
}

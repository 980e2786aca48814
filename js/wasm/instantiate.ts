// Turning a module's bytes into the running engine.
import { lookAt } from '../engine/engine.js';
import type { CoreExports, CoreImports } from '../engine/interface.js';
import { linkImports } from './link.js';
import { numeralImports } from './numerals.js';
import { declareSharing } from './sharing.js';

const PAGE = 65536;
export const LEAST_MEMORY = 128 * PAGE; // INITIAL_MEMORY in CMakeLists.txt
export const MOST_MEMORY = 65536 * PAGE;
/** A maximum that is refused is halved, but not to less than this. */
const LEAST_FALLBACK = 2 ** 28;

/** A shared memory reserves its maximum as address space, of which iOS has little. */
function reserve(maxMemory: number, shared: boolean): Pick<Engine, 'memory' | 'maxMemory'> {
  try {
    const maximum = Math.floor(maxMemory / PAGE);
    return { memory: new WebAssembly.Memory({ initial: LEAST_MEMORY / PAGE, maximum, shared }), maxMemory };
  } catch (error) {
    if (maxMemory / 2 < LEAST_FALLBACK) throw error;
    return reserve(maxMemory / 2, shared);
  }
}

/**
 * The C library grows the heap by just what it lacks, and each growth can cost V8 a full collection. So this adds an
 * eighth, which takes no RAM until it is used. It leaves the last page, since the C cannot count to 4 GiB.
 */
function growAhead(memory: WebAssembly.Memory, maxMemory: number): void {
  const size = memory.buffer.byteLength;
  try {
    memory.grow(Math.max(0, Math.min(size / 8, maxMemory - PAGE - size)) / PAGE);
  } catch {
    // The heap has what it needs for now.
  }
  lookAt(memory);
}

/** An instance on a memory of its own. */
export interface Engine {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** What the memory may grow to, which is less than was asked if the platform refused that. */
  maxMemory: number;
  exports: CoreExports;
}

/** `imports` has the functions that the layers above supply. */
export async function instantiate(
  bytes: Uint8Array<ArrayBuffer>,
  imports: Omit<CoreImports, keyof typeof numeralImports | keyof typeof linkImports>,
  asked: number,
  shared: boolean,
): Promise<Engine> {
  declareSharing(bytes, shared);
  const { memory, maxMemory } = reserve(asked, shared);
  const env = {
    memory,
    now: () => performance.now(),
    emscripten_notify_memory_growth: () => growAhead(memory, maxMemory),
  };
  const host: CoreImports = { ...imports, ...numeralImports, ...linkImports };
  const { module, instance } = await WebAssembly.instantiate(bytes, { env, host });
  const exports = instance.exports as CoreExports & { _initialize(): void };
  exports._initialize();
  return { module, memory, maxMemory, exports };
}

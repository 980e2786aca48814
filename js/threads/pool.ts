// Starting the pool of threads. From then on it is run by atomics, in src/kernels/parallel.c.
import { MAX_THREADS } from '../engine/interface.js';
import type { Engine } from '../wasm/instantiate.js';
import { findPlatform, type Platform } from './platform.js';

const START_SECONDS = 5;
/** The workers' stacks may take this much of `maxMemory`. */
const HEAP_SHARE = 1 / 8;

/** Beyond four, logical cores are mostly second halves of a core, or slow ones. */
const automatic = (cores: number): number => Math.min(cores, Math.max(4, cores >> 1), 8);

/** Whether this thread may block, which a page's main thread may not. */
function maySleep(memory: WebAssembly.Memory): boolean {
  try {
    Atomics.wait(new Int32Array(memory.buffer, 0, 1), 0, 0, 0);
    return true;
  } catch {
    return false;
  }
}

/** Starts all the workers, or leaves none and throws the reason. */
async function startWorkers(platform: Platform, { module, memory, exports }: Engine, count: number) {
  const enders: (() => void)[] = [];
  let timer: number | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      let starting = count;
      const report = (problem: string | null) => {
        if (problem !== null) reject(new Error(`a worker failed to start: ${problem}`));
        else if (--starting === 0) resolve();
      };
      timer = setTimeout(() => report(`it was not ready within ${START_SECONDS} seconds`), START_SECONDS * 1000);
      for (let thread = 1; thread <= count; thread++) {
        const stackTop = exports.new_stack();
        if (!stackTop) throw new Error('the heap has no room for more');
        enders.push(platform.spawn({ module, memory, thread, stackTop }, report));
      }
    });
  } catch (error) {
    for (const end of enders) end();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Gives an engine on shared memory, with its workers running, or throws why there can be only one thread. */
export async function startPool(instantiateShared: () => Promise<Engine>, wanted: 'auto' | number, notes: string[]) {
  const platform = findPlatform();
  const asked = wanted === 'auto' ? automatic(platform.cores) : wanted;
  if (asked === 1) throw new Error('this machine has one core');
  const engine = await instantiateShared();
  const affordable = 1 + Math.floor((engine.maxMemory * HEAP_SHARE) / engine.exports.worker_bytes());
  if (affordable === 1) throw new Error('maxMemory leaves no room for more');
  const threads = Math.min(asked, affordable, MAX_THREADS);
  await startWorkers(platform, engine, threads - 1);
  engine.exports.use_threads(threads, maySleep(engine.memory));
  if (threads < asked) {
    const why = threads === MAX_THREADS ? 'that is the limit' : 'maxMemory leaves no room for more';
    notes.push(`Computing on ${threads} threads, because ${why}.`);
  }
  return { engine, threads };
}

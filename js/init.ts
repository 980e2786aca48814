// Loading the module.
import { checkFlag, checkNoMore, checkNumber, checkOptions, checkWhole } from './base/checks.js';
import { fail } from './base/errors.js';
import { laterNotes } from './base/notes.js';
import { startWatchingStack } from './base/stack.js';
import { isOlderV8 } from './base/v8.js';
import { planImports } from './compile/plan.js';
import { connect, notReady, wasm } from './engine/engine.js';
import { profileImports } from './engine/profile.js';
import { installMethods } from './ops/methods.js';
import { spillImports, startSpilling } from './spill/sweep.js';
import { manualSeed } from './tensor/random.js';
import { startPool } from './threads/pool.js';
import { hostImports } from './transforms/rules.js';
import * as builds from './wasm/builds.js';
import { instantiate, LEAST_MEMORY, MOST_MEMORY } from './wasm/instantiate.js';
import { startLinking } from './wasm/link.js';
import { unpack } from './wasm/unpack.js';

/** How to start the engine. */
export interface InitOptions {
  /** How many threads to compute on, the calling one included. The default, 'auto', goes by the number of cores. */
  threads?: 'auto' | number;
  /** Use fused multiply-adds where the platform has them. They are faster, and round a little differently. */
  relaxedSimd?: boolean;
  /** The most bytes that the heap may grow to, from 8 MiB up to the default of 4 GiB. */
  maxMemory?: number;
}

/** What runs, and why a faster path does not. */
export interface Info {
  /** Whether the build with fused multiply-adds runs. */
  relaxedSimd: boolean;
  /** How many threads compute, the calling one included. */
  threads: number;
  /** A sentence for each faster path that is not taken, and for a heap below `maxMemory`, with the reason. */
  notes: string[];
}

/** Whether this platform accepts a function of these instructions that gives a v128. */
function accepts(instructions: number[]): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
  const body = [0, ...instructions, 0x0b];
  return WebAssembly.validate(new Uint8Array([...header, 10, body.length + 2, 1, body.length, ...body]));
}

const SPLAT_ZERO = [0x41, 0, 0xfd, 0x0f];
const RELAXED_MADD = [0xfd, 0x85, 0x02];

function refuseToStart(error: Error): never {
  if (error instanceof RangeError)
    fail('OutOfMemory', 'init', `there is no room for the heap. Lower maxMemory (${error})`);
  const advice =
    typeof location === 'object' // a page, or one of its workers
      ? "A Content Security Policy must have 'wasm-unsafe-eval' in script-src"
      : 'Wengert cannot run on hosts that forbid it, such as Cloudflare Workers';
  fail('NotInitialized', 'init', `this platform refused to compile WebAssembly. ${advice} (${error})`);
}

let loading: Promise<void> | undefined;
let running: Info | undefined;

async function load(options: InitOptions | undefined, surplus: unknown[]): Promise<void> {
  checkNoMore('init', surplus);
  const {
    threads = 'auto',
    relaxedSimd = true,
    maxMemory = MOST_MEMORY,
  } = checkOptions('init', options, ['threads', 'relaxedSimd', 'maxMemory']);
  if (threads !== 'auto') checkWhole('init', 'threads', threads, 1);
  checkFlag('init', 'relaxedSimd', relaxedSimd);
  checkNumber('init', 'maxMemory', maxMemory, LEAST_MEMORY, MOST_MEMORY);
  if (typeof WebAssembly === 'undefined' || !accepts(SPLAT_ZERO)) {
    fail('NotInitialized', 'init', 'this platform has no WebAssembly SIMD. Use a current browser, or Node 20 or later');
  }

  const notes: string[] = [];
  const relaxed = relaxedSimd && accepts([...SPLAT_ZERO, ...SPLAT_ZERO, ...SPLAT_ZERO, ...RELAXED_MADD]);
  if (!relaxed) notes.push(`Relaxed SIMD is ${relaxedSimd ? 'not supported by this platform' : 'turned off'}.`);

  const build = await (relaxed ? builds.relaxed : builds.plain)().catch((error) =>
    fail('NotInitialized', 'init', `the engine could not be fetched. Serve every file of the build (${error})`),
  );
  const bytes = await Promise.resolve(build.default).then(unpack).catch(refuseToStart);
  const imports = { ...hostImports, ...planImports, ...profileImports, ...spillImports };
  const start = (shared: boolean) => instantiate(bytes, imports, maxMemory, shared);
  const explain = (error: Error) => void notes.push(`Computing on one thread, because ${error.message}.`);
  const pool = threads === 1 ? undefined : await startPool(() => start(true), threads, notes).catch(explain);
  const engine = pool?.engine ?? (await start(false).catch(refuseToStart));
  if (engine.maxMemory < maxMemory)
    notes.push(
      `The heap is limited to ${Math.floor(engine.maxMemory / 2 ** 20)} MiB, because this platform refused more.`,
    );
  connect(engine.exports, engine.memory);
  // In Node 22, whose V8 is 12.4, the tall tile halves the speed of a product. In Node 24 it does not.
  wasm.use_tall_tiles(!isOlderV8(136));
  startLinking(engine.memory, pool !== undefined);
  installMethods();
  startWatchingStack();
  startSpilling(engine.maxMemory);
  manualSeed(Math.floor(Math.random() * 2 ** 53));
  running = { relaxedSimd: relaxed, threads: pool?.threads ?? 1, notes };
}

/**
 * Loads the engine. Every call shares the first one's promise, unless that failed.
 * @example
 * ```js
 * await wg.init();
 * console.log(wg.add(1, 2).item()); // 3
 * ```
 */
export function init(options?: InitOptions, ...surplus: never[]): Promise<void> {
  loading ??= load(options, surplus).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

/** Says which build runs, on how many threads, and why a faster path does not. */
export function info(): Info {
  return running ? { ...running, notes: [...running.notes, ...laterNotes.values()] } : notReady();
}

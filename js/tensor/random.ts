// The random state: a seed, and how many draws have been made from it.
import { checkNoMore, checkWhole } from '../base/checks.js';
import { u8, wasm } from '../engine/engine.js';
import { refuseUnderJit } from './tracing.js';

export type RandomState = readonly [seed: bigint, draws: bigint];

function words(): BigUint64Array {
  const at = wasm.generator() >>> 0;
  return new BigUint64Array(u8.buffer, at, 2);
}

export function getRandomState(): RandomState {
  const state = words();
  return [state[0], state[1]];
}

export function setRandomState(state: RandomState): void {
  words().set(state);
}

/**
 * Restarts the random numbers from a seed. Until it is called, the seed is different in every run.
 * @example
 * ```js
 * wg.manualSeed(7);
 * const first = wg.randn([3]);
 * wg.manualSeed(7);
 * console.log(wg.allclose(wg.randn([3]), first)); // true
 * ```
 */
export function manualSeed(seed: number, ...surplus: never[]): void {
  checkNoMore('manualSeed', surplus);
  refuseUnderJit('manualSeed', 'setting the seed');
  setRandomState([BigInt(checkWhole('manualSeed', 'the seed', seed)), 0n]);
}

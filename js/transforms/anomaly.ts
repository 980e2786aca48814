import { callNow, checkNoMore } from '../base/checks.js';
import { wasm } from '../engine/engine.js';

export function audited<T>(isOn: boolean, fn: () => T): T {
  const wasOn = wasm.audit(isOn);
  try {
    return fn();
  } finally {
    wasm.audit(wasOn);
  }
}

/**
 * Runs `fn`, slowly and watchfully. The first op to make a new NaN, or an infinity from finite operands, in its value or
 * in its derivative, throws `NonFinite` with its `op`. A composite op is judged by its output.
 * @example
 * ```js
 * try {
 *   wg.detectAnomaly(() => wg.tensor(-1).log().add(1));
 * } catch (error) {
 *   console.log([error.kind, error.op]); // ['NonFinite', 'log']
 * }
 * ```
 */
export function detectAnomaly<T>(fn: () => T, ...surplus: never[]): T {
  checkNoMore('detectAnomaly', surplus);
  return audited(true, () => callNow('detectAnomaly', fn));
}

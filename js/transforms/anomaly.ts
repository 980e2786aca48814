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
 */
export function detectAnomaly<T>(fn: () => T, ...surplus: never[]): T {
  checkNoMore('detectAnomaly', surplus);
  return audited(true, () => callNow('detectAnomaly', fn));
}

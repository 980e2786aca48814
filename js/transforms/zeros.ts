// The two options of every sweep, which say what it makes of zeros.
import { checkFlag } from '../base/checks.js';
import { wasm } from '../engine/engine.js';

/** Options of every derivative. */
export interface ZeroOptions {
  /** Give zeros in place of a `NoGradient` refusal. */
  allowZero?: boolean;
  /** A zero cotangent or tangent gives a zero share, even through a partial derivative that is infinite or NaN. */
  strongZeros?: boolean;
}

export const ZERO_OPTIONS = ['allowZero', 'strongZeros'] as const;

export const checkZeros = (
  op: string,
  { allowZero = false, strongZeros = false }: ZeroOptions,
): Required<ZeroOptions> => ({
  allowZero: checkFlag(op, 'allowZero', allowZero),
  strongZeros: checkFlag(op, 'strongZeros', strongZeros),
});

/** Runs a sweep with strong zeros, or without. */
export function sweeping<T>(strongZeros: boolean, sweep: () => T): T {
  const wereOn = wasm.strong_zeros(strongZeros);
  try {
    return sweep();
  } finally {
    wasm.strong_zeros(wereOn);
  }
}

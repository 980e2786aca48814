// Normalisations of images.
import { fail } from '../../base/errors.js';
import { within } from '../../memory/scopes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { bind, op } from '../call.js';
import { signatureOf } from '../signature.js';
import { assignAll, isState } from '../state.js';
import type { Rest } from '../types.js';
import { link } from './link.js';

/** @inline */
type Optional = Tensor | null;

const standardise = op('instanceNorm', link);

/**
 * Standardises each channel of each example of x[batch, channels, ...]. It moves the running statistics, which must be
 * buffers if they are given, toward the batch's mean of those of the examples.
 */
export function instanceNorm(
  x: Tensor,
  ...rest: Rest<
    [runningMean?: Optional, runningVar?: Optional, weight?: Optional, bias?: Optional],
    {
      /** False standardises by the running statistics, and leaves them as they are. */
      useInputStats?: boolean;
      /** The share of the batch in the running statistics; by default 0.1. */
      momentum?: number;
      /** Added to the variance before its root is taken; by default 1e-5. */
      eps?: number;
    },
    ['runningMean', 'runningVar', 'weight', 'bias']
  >
): Tensor {
  const name = 'instanceNorm';
  return within(name, () => {
    const y = standardise(x, ...rest);
    const [, mean, variance, , , useInputStats = true, momentum = 0.1] = bind(signatureOf(name), [x, ...rest]);
    if (!useInputStats || !(mean || variance)) return y;
    if (!isState(mean) || !isState(variance))
      fail('Argument', name, 'it writes to runningMean and runningVar, so make both with wg.buffer(), or pass neither');
    if (!x.size) return y;
    const images = x.detach().flatten(2);
    const moved = (old: Tensor, seen: Tensor) =>
      old
        .detach()
        .mul(1 - Number(momentum))
        .add(seen.mean(0).mul(Number(momentum)));
    assignAll(name, [mean, variance], [moved(mean, images.mean(2)), moved(variance, images.var(2))]);
    return y;
  });
}

/** Options of `localResponseNorm`. */
export interface LocalResponseNormOptions {
  /** The factor on the mean square; by default 1e-4. */
  alpha?: number;
  /** The power; by default 0.75. */
  beta?: number;
  /** What is added; by default 1. */
  k?: number;
}

/** `x / (k + alpha * m) ** beta`, where `m` is the mean square of `size` neighbouring channels. */
export const localResponseNorm: (x: Tensor, size: number, options?: LocalResponseNormOptions) => Tensor = op(
  'localResponseNorm',
  link,
);

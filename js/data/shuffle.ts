// The order of an epoch, drawn so that a run which stops within the epoch can go on in the same order.

import { randperm } from '../ops/making.js';
import type { Optimizer } from '../optim/optimizer.js';
import { getRandomState, type RandomState, setRandomState } from '../tensor/random.js';
import type { Tensor } from '../tensor/tensor.js';

/** The random state that `fit` last drew an order from, for each optimizer. A training file carries it. */
export const lastShuffle = /* @__PURE__ */ new WeakMap<Optimizer, RandomState | undefined>();

export function shuffleEpoch(optimizer: Optimizer, count: number, isResumed: boolean): Tensor {
  const now = getRandomState();
  const then = isResumed ? lastShuffle.get(optimizer) : undefined;
  if (!then) {
    lastShuffle.set(optimizer, now);
    return randperm(count);
  }
  setRandomState(then);
  try {
    return randperm(count);
  } finally {
    setRandomState(now);
  }
}

import * as wg from 'wengert';
import type { Settings } from './demo';

/** A learning rate that rises to `lr` over the first steps, and falls to a hundredth of it by the last. */
export function warmCosine({ lr, steps }: Settings, warmup = 20): (index: number) => number {
  const fall = wg.optim.cosineSchedule(lr, Math.max(steps - warmup, 1), { etaMin: lr / 100 });
  return wg.optim.warmupSchedule(fall, warmup);
}

import * as wg from 'wengert';
import type { Gpt } from './model';

// One update from several micro-batches, in the memory of one.
export class Stepper {
  book = new wg.GradientCheckpointer({
    mode: 'mean',
    clipNorm: 1,
    maxCheckpoints: 2,
  });
  differentiate = wg.jit(
    wg.valueAndGrad((gpt: Gpt, windows: wg.Tensor) => gpt.loss(windows)),
  );

  // Gives the mean loss.
  step(gpt: Gpt, adam: wg.optim.AdamW, microBatches: wg.Tensor[]) {
    let total = 0;
    for (const windows of microBatches) {
      wg.scope(() => {
        const [loss, gradients] = this.differentiate(gpt, windows);
        this.book.accumulate(gradients);
        total += loss.item();
      });
    }
    adam.step(this.book.flush().gradients);
    return total / microBatches.length;
  }
}

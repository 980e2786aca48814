import * as wg from 'wengert';
import { float64 } from '../../formula/formula';
import { FIRST_WEIGHTS, type Settings, TASKS, TRAINING_STEPS } from './task';

/** The engine's loss at each step. */
export function trainNeuron({ task, rate }: Settings): number[] {
  const inputs = float64(TASKS[task].map(([x1, x2]) => [x1, x2, 1]));
  const targets = float64(TASKS[task].map(([, , target]) => target));
  const lossAndGradient = wg.valueAndGrad((w: wg.Tensor) => inputs.matmul(w).tanh().sub(targets).square().sum());
  let weights = float64(FIRST_WEIGHTS);
  return Array.from({ length: TRAINING_STEPS }, () => {
    const [loss, gradient] = lossAndGradient(weights);
    weights = weights.sub(gradient.mul(rate));
    return loss.item();
  });
}

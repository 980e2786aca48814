// Losses.
import { nllLoss } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';

function likelihood(node: Node) {
  const reduction = node.choice('reduction', { mean: 'mean', sum: 'sum', none: 'none' } as const);
  const ignoreIndex = node.int('ignore_index', -(2 ** 30));
  return (x: Tensor, labels: Tensor, weight?: Tensor) => nllLoss(x, labels, { weight, reduction, ignoreIndex });
}

export const losses: Operators = {
  NegativeLogLikelihoodLoss: ['data fixed fixed?', likelihood],
  SoftmaxCrossEntropyLoss: [
    'data fixed fixed?',
    (node) => {
      const loss = likelihood(node);
      return (scores: Tensor, labels: Tensor, weight?: Tensor) => {
        const logs = scores.logSoftmax(1);
        return [loss(logs, labels, weight), logs];
      };
    },
  ],
};

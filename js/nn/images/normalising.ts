// The normalisations of images.
import { checkNoMore, checkWhole, showShape } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import { readCall, real } from '../../base/options.js';
import { within } from '../../memory/scopes.js';
import { instanceNorm, type LocalResponseNormOptions, localResponseNorm } from '../../ops/images/index.js';
import { checkTensor, type Tensor } from '../../tensor/tensor.js';
import { Stateless } from '../applying.js';
import { dependOnFields } from '../fields.js';
import { type BatchNormOptions, ChannelNorm, OP, RANKS } from '../normalising.js';

abstract class InstanceNorm extends ChannelNorm {
  forward(x: Tensor, ...surplus: never[]): Tensor {
    const [op, [alone, batched]] = [this[OP], this[RANKS]];
    checkNoMore(op, surplus);
    dependOnFields(this);
    const { weight, bias, running_mean: mean, running_var: variance, eps } = this;
    const { ndim, shape } = checkTensor(op, 'x', x);
    // As in PyTorch, a layer with no state takes any number of channels.
    if ((ndim !== alone && ndim !== batched) || ((weight || mean) && shape.at(-alone) !== this.numFeatures)) {
      const wanted = `${alone} or ${batched} dims, with ${this.numFeatures} channels`;
      fail('Shape', op, `x must have ${wanted}, but has the shape ${showShape(shape)}`);
    }
    const options = { useInputStats: this.training || !mean, momentum: this.momentum ?? 0, eps };
    const standardise = (batch: Tensor) => instanceNorm(batch, mean, variance, weight, bias, options);
    return within(op, () => (ndim === batched ? standardise(x) : standardise(x.unsqueeze(0)).squeeze(0)));
  }
}

/** Standardises each channel of each example of x[batch, channels, length], with or without the batch. */
export class InstanceNorm1d extends InstanceNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('InstanceNorm1d', [2, 3], numFeatures, options, surplus, false);
  }
}

/** Standardises each channel of each example of x[batch, channels, height, width], with or without the batch. */
export class InstanceNorm2d extends InstanceNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('InstanceNorm2d', [3, 4], numFeatures, options, surplus, false);
  }
}

/** Standardises each channel of each example of x[batch, channels, depth, height, width], with or without the batch. */
export class InstanceNorm3d extends InstanceNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('InstanceNorm3d', [4, 5], numFeatures, options, surplus, false);
  }
}

/** `localResponseNorm` as a module. */
export class LocalResponseNorm extends Stateless {
  constructor(size: number, options?: LocalResponseNormOptions, ...surplus: never[]) {
    const op = 'LocalResponseNorm';
    const table = { alpha: real(1e-4, -Infinity), beta: real(0.75, -Infinity), k: real(1, -Infinity) };
    const settings = readCall(op, { size }, options, surplus, table);
    checkWhole(op, 'size', size, 1);
    super(op, (x) => localResponseNorm(x, size, settings));
  }
}

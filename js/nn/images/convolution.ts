// The convolutions that are not in the core.
import { conv3d, convTranspose1d, convTranspose3d } from '../../ops/images/index.js';
import type { Dims } from '../../ops/types.js';
import { type ConvOptions, Convolution, type ConvTransposeOptions, TransposedConvolution } from '../convolution.js';

/** Convolves x[batch, inChannels, depth, height, width]. */
export class Conv3d extends Convolution {
  constructor(inChannels: number, outChannels: number, kernelSize: Dims, options?: ConvOptions, ...surplus: never[]) {
    super(3, conv3d, inChannels, outChannels, kernelSize, options, surplus);
  }
}

/** The transpose of `Conv1d`. */
export class ConvTranspose1d extends TransposedConvolution {
  constructor(
    inChannels: number,
    outChannels: number,
    kernelSize: Dims,
    options?: ConvTransposeOptions,
    ...surplus: never[]
  ) {
    super(1, convTranspose1d, inChannels, outChannels, kernelSize, options, surplus);
  }
}

/** The transpose of `Conv3d`. */
export class ConvTranspose3d extends TransposedConvolution {
  constructor(
    inChannels: number,
    outChannels: number,
    kernelSize: Dims,
    options?: ConvTransposeOptions,
    ...surplus: never[]
  ) {
    super(3, convTranspose3d, inChannels, outChannels, kernelSize, options, surplus);
  }
}

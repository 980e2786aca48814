// Every public op.
export * from './complex.js';
export * from './elementwise.js';
export * from './formulas.js';
export * from './indexing.js';
export * from './layers.js';
export * from './losses.js';
export * from './making.js';
export * from './products.js';
export * from './rearranging.js';
export * from './reductions.js';
export * from './shapes.js';
export * from './special.js';
export * from './statistics.js';
export {
  type AvgPool,
  type AvgPoolOptions,
  /** The mean of each window. The stride is the size by default. */
  avgPool2d,
  type Conv,
  type ConvOptions,
  type ConvTransposeOptions,
  /** Convolves x[batch, in, length] with w[out, in / groups, taps]. */
  conv1d,
  /** Convolves x[batch, in, height, width] with w[out, in / groups, rows, columns]. */
  conv2d,
  /** The transpose of `conv2d`, with w[in, out / groups, rows, columns]. */
  convTranspose2d,
  type InterpolateOptions,
  /** Resizes the dims after [batch, channels]. */
  interpolate,
  type Maxima,
  type MaxPool,
  type MaxPoolOptions,
  maxPool2d,
  type PoolOptions,
  type ReturnIndices,
} from './windows.js';

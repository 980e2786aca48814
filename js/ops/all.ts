// Every public op.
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
export * from './statistics.js';
export {
  type AvgPoolOptions,
  avgPool2d,
  type ConvOptions,
  type ConvTransposeOptions,
  conv1d,
  conv2d,
  convTranspose2d,
  type InterpolateOptions,
  interpolate,
  type MaxPoolOptions,
  maxPool2d,
  type PoolOptions,
} from './windows.js';

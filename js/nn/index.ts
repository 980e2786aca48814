export type { PoolOptions } from '../ops/windows.js';
export type { KeyMismatch, StateDict } from '../tree/state-dict.js';
export * from './activations.js';
export { type AttendOptions, MultiheadAttention, type MultiheadAttentionOptions } from './attention.js';
export { type CellOptions, GRUCell, LSTMCell, RNNCell } from './cells.js';
export { Conv1d, Conv2d, type ConvOptions, ConvTranspose2d, type ConvTransposeOptions } from './convolution.js';
export { CosineSimilarity, PairwiseDistance } from './distances.js';
export { functionalCall } from './functional.js';
export * from './images/convolution.js';
export * from './images/losses.js';
export * from './images/normalising.js';
export * from './images/pixels.js';
export * from './images/pooling.js';
/** Ways to fill a parameter or a buffer. Each writes into it, and gives it back. */
export * as init from './init.js';
export { Embedding, Linear } from './linear.js';
export * from './losses.js';
export { Module } from './module.js';
export {
  BatchNorm1d,
  BatchNorm2d,
  BatchNorm3d,
  type BatchNormOptions,
  GroupNorm,
  LayerNorm,
  RMSNorm,
} from './normalising.js';
export { AvgPool2d, MaxPool2d } from './pooling.js';
export { GRU, LSTM, type RecurrentOptions, RNN, type SequenceOptions } from './recurrent.js';
export * from './resizing.js';
export { type Layer, Sequential } from './sequential.js';
export { TransformerDecoder, TransformerEncoder, type TransformerStackOptions } from './stacks.js';
export {
  Dropout,
  ELU,
  Flatten,
  GELU,
  Identity,
  LeakyReLU,
  LogSoftmax,
  ReLU,
  Sigmoid,
  SiLU,
  Softmax,
  Softplus,
  Tanh,
} from './stateless.js';
export {
  type DecodeOptions,
  TransformerDecoderLayer,
  TransformerEncoderLayer,
  type TransformerEncoderLayerOptions,
} from './transformer.js';

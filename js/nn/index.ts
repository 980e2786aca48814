export type { KeyMismatch, StateDict } from '../tree/state-dict.js';
export * from './activations.js';
export { type AttendOptions, MultiheadAttention, type MultiheadAttentionOptions } from './attention.js';
export { type CellOptions, GRUCell, LSTMCell, RNNCell } from './cells.js';
export { Conv1d, Conv2d, type ConvOptions, ConvTranspose2d, type ConvTransposeOptions } from './convolution.js';
export { functionalCall } from './functional.js';
/** Ways to fill a parameter or a buffer. Each writes into it, and gives it back. */
export * as init from './init.js';
export { Embedding, Linear } from './linear.js';
export * from './losses.js';
export { Module } from './module.js';
export { BatchNorm1d, BatchNorm2d, type BatchNormOptions, GroupNorm, LayerNorm, RMSNorm } from './normalising.js';
export { GRU, LSTM, type RecurrentOptions, RNN, type SequenceOptions } from './recurrent.js';
export { type Layer, Sequential } from './sequential.js';
export { TransformerDecoder, TransformerEncoder, type TransformerStackOptions } from './stacks.js';
export {
  AvgPool2d,
  Dropout,
  ELU,
  Flatten,
  GELU,
  Identity,
  LeakyReLU,
  LogSoftmax,
  MaxPool2d,
  type PoolOptions,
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

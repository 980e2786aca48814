// The blocks of a transformer's encoder and decoder.

import { callNow, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, flag, type Option, readCall, real, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { gelu, relu } from '../ops/all.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { type AttendOptions, MultiheadAttention, maskOption } from './attention.js';
import { build, floatDType, type LayerOptions } from './building.js';
import { dependOnFields } from './fields.js';
import { Linear } from './linear.js';
import { Module } from './module.js';
import { LayerNorm } from './normalising.js';
import { Dropout } from './stateless.js';

/** @inline */
type Activation = (x: Tensor) => Tensor;

/** Options of `TransformerEncoderLayer` and `TransformerDecoderLayer`. */
export interface TransformerEncoderLayerOptions extends LayerOptions {
  /** By default 2048. */
  dimFeedforward?: number;
  /** By default 0.1. */
  dropout?: number;
  /** Between the two feed-forward layers; by default 'relu'. */
  activation?: 'relu' | 'gelu' | Activation;
  /** The `eps` of the layer norms; by default 1e-5. */
  layerNormEps?: number;
  /** Sequences are [batch, length, dModel] rather than [length, batch, dModel]. */
  batchFirst?: boolean;
  /** Normalises before each part of the block, rather than after it. */
  normFirst?: boolean;
  /** Whether the linear layers and the norms learn biases; true by default. */
  bias?: boolean;
}

const activationOption: Option<Activation> = (op, name, given) =>
  typeof given === 'function' ? (given as Activation) : { relu, gelu }[choice('relu', 'gelu')(op, name, given)];

function readBlock(op: string, dModel: number, nhead: number, options: object | undefined, surplus: unknown[]) {
  const settings = readCall(op, { dModel, nhead }, options, surplus, {
    dimFeedforward: whole(2048),
    dropout: real(0.1, 0, 1),
    activation: activationOption,
    layerNormEps: real(1e-5),
    batchFirst: flag(false),
    normFirst: flag(false),
    bias: flag(true),
    dtype: floatDType,
  });
  if (checkWhole(op, 'dModel', dModel, 1) % checkWhole(op, 'nhead', nhead, 1))
    fail('Argument', op, `a width of ${dModel} cannot be split among ${nhead} heads`);
  const { dimFeedforward, dropout, batchFirst, bias, dtype } = settings;
  return {
    ...settings,
    attention: () => new MultiheadAttention(dModel, nhead, { dropout, batchFirst, bias, dtype }),
    widen: () => new Linear(dModel, dimFeedforward, { bias, dtype }),
    narrow: () => new Linear(dimFeedforward, dModel, { bias, dtype }),
    norm: () => new LayerNorm(dModel, { eps: settings.layerNormEps, bias, dtype }),
  };
}

type Block = TransformerEncoderLayer | TransformerDecoderLayer;

/** `x` attends to `memory`, or without one to itself. */
const attending =
  (attention: MultiheadAttention, options: AttendOptions, memory?: Tensor): Activation =>
  (x) =>
    attention.forward(x, memory ?? x, memory ?? x, { ...options, needWeights: false })[0];

const feedingForward =
  (op: string, block: Block): Activation =>
  (x) =>
    block.linear2.forward(block.dropout.forward(callNow(op, block.activation, block.linear1.forward(x))));

/** Runs the parts in turn, each with its dropout, a residual path and its layer norm. */
function runBlock(op: string, block: Block, input: Tensor, parts: [Activation, Dropout, LayerNorm][]): Tensor {
  dependOnFields(block);
  return within(op, () =>
    parts.reduce(
      (x, [part, dropout, norm]) =>
        block.normFirst ? x.add(dropout.forward(part(norm.forward(x)))) : norm.forward(x.add(dropout.forward(part(x)))),
      input,
    ),
  );
}

/** Self-attention and then a feed-forward network, each with a residual path and a layer norm. */
export class TransformerEncoderLayer extends Module {
  /** The self-attention. */
  self_attn!: MultiheadAttention;
  /** The feed-forward layer from `dModel` to `dimFeedforward`. */
  linear1!: Linear;
  /** The dropout inside the feed-forward network. */
  dropout: Dropout;
  /** The feed-forward layer back to `dModel`. */
  linear2!: Linear;
  /** The layer norm of the attention half. */
  norm1!: LayerNorm;
  /** The layer norm of the feed-forward half. */
  norm2!: LayerNorm;
  /** The dropout after the attention. */
  dropout1: Dropout;
  /** The dropout after the feed-forward network. */
  dropout2: Dropout;
  /** The function between the two feed-forward layers. */
  readonly activation: Activation;
  /** Whether it normalises before each half, rather than after it. */
  readonly normFirst: boolean;

  constructor(dModel: number, nhead: number, options?: TransformerEncoderLayerOptions, ...surplus: never[]) {
    super();
    const op = 'TransformerEncoderLayer';
    const { activation, normFirst, dropout, ...make } = readBlock(op, dModel, nhead, options, surplus);
    this.activation = activation;
    this.normFirst = normFirst;
    this.dropout = new Dropout(dropout);
    this.dropout1 = new Dropout(dropout);
    this.dropout2 = new Dropout(dropout);
    build(op, this, () => {
      this.self_attn = make.attention();
      this.linear1 = make.widen();
      this.linear2 = make.narrow();
      this.norm1 = make.norm();
      this.norm2 = make.norm();
    });
  }

  /** The masks are those of `MultiheadAttention`: a bool one is true where a query may NOT look. */
  forward(
    src: Tensor,
    options?: {
      /** Of shape [length, length], or [batch * nhead, length, length]. */
      srcMask?: Tensor | null;
      /** Of shape [batch, length]. */
      srcKeyPaddingMask?: Tensor | null;
      /** No position looks at a later one. */
      isCausal?: boolean;
    },
    ...surplus: never[]
  ): Tensor {
    const op = 'TransformerEncoderLayer';
    const table = { srcMask: maskOption, srcKeyPaddingMask: maskOption, isCausal: flag(false) };
    const { srcMask, srcKeyPaddingMask, isCausal } = readCall(op, { src }, options, surplus, table, 'forward');
    const masks = { attnMask: srcMask, keyPaddingMask: srcKeyPaddingMask, isCausal };
    return runBlock(op, this, checkTensor(op, 'src', src), [
      [attending(this.self_attn, masks), this.dropout1, this.norm1],
      [feedingForward(op, this), this.dropout2, this.norm2],
    ]);
  }
}

/** Options of a decoder's `forward`. The masks are those of `MultiheadAttention`: a bool one is true where a query may NOT look. */
export interface DecodeOptions {
  /** Of shape [targets, targets], or [batch * nhead, targets, targets]. */
  tgtMask?: Tensor | null;
  /** Of shape [targets, sources], or [batch * nhead, targets, sources]. */
  memoryMask?: Tensor | null;
  /** Of shape [batch, targets]. */
  tgtKeyPaddingMask?: Tensor | null;
  /** Of shape [batch, sources]. */
  memoryKeyPaddingMask?: Tensor | null;
  /** No target looks at a later one. */
  tgtIsCausal?: boolean;
  /** No target looks at a later position of the memory. */
  memoryIsCausal?: boolean;
}

export const readDecoding = (
  op: string,
  tgt: Tensor,
  memory: Tensor,
  options: DecodeOptions | undefined,
  surplus: unknown[],
) => {
  const table = {
    tgtMask: maskOption,
    memoryMask: maskOption,
    tgtKeyPaddingMask: maskOption,
    memoryKeyPaddingMask: maskOption,
    tgtIsCausal: flag(false),
    memoryIsCausal: flag(false),
  };
  const settings = readCall(op, { tgt, memory }, options, surplus, table, 'forward');
  checkTensor(op, 'tgt', tgt);
  checkTensor(op, 'memory', memory);
  return settings;
};

/** Self-attention, attention to an encoder's output, and a feed-forward network, each with a residual path and a layer norm. */
export class TransformerDecoderLayer extends Module {
  /** The self-attention. */
  self_attn!: MultiheadAttention;
  /** The attention to the memory. */
  multihead_attn!: MultiheadAttention;
  /** The feed-forward layer from `dModel` to `dimFeedforward`. */
  linear1!: Linear;
  /** The dropout inside the feed-forward network. */
  dropout: Dropout;
  /** The feed-forward layer back to `dModel`. */
  linear2!: Linear;
  /** The layer norm of the self-attention. */
  norm1!: LayerNorm;
  /** The layer norm of the attention to the memory. */
  norm2!: LayerNorm;
  /** The layer norm of the feed-forward network. */
  norm3!: LayerNorm;
  /** The dropout after the self-attention. */
  dropout1: Dropout;
  /** The dropout after the attention to the memory. */
  dropout2: Dropout;
  /** The dropout after the feed-forward network. */
  dropout3: Dropout;
  /** The function between the two feed-forward layers. */
  readonly activation: Activation;
  /** Whether it normalises before each part, rather than after it. */
  readonly normFirst: boolean;

  constructor(dModel: number, nhead: number, options?: TransformerEncoderLayerOptions, ...surplus: never[]) {
    super();
    const op = 'TransformerDecoderLayer';
    const { activation, normFirst, dropout, ...make } = readBlock(op, dModel, nhead, options, surplus);
    this.activation = activation;
    this.normFirst = normFirst;
    this.dropout = new Dropout(dropout);
    this.dropout1 = new Dropout(dropout);
    this.dropout2 = new Dropout(dropout);
    this.dropout3 = new Dropout(dropout);
    build(op, this, () => {
      this.self_attn = make.attention();
      this.multihead_attn = make.attention();
      this.linear1 = make.widen();
      this.linear2 = make.narrow();
      this.norm1 = make.norm();
      this.norm2 = make.norm();
      this.norm3 = make.norm();
    });
  }

  /** Decodes `tgt`, which attends to `memory`, an encoder's output. */
  forward(tgt: Tensor, memory: Tensor, options?: DecodeOptions, ...surplus: never[]): Tensor {
    const op = 'TransformerDecoderLayer';
    const given = readDecoding(op, tgt, memory, options, surplus);
    const own = { attnMask: given.tgtMask, keyPaddingMask: given.tgtKeyPaddingMask, isCausal: given.tgtIsCausal };
    const across = {
      attnMask: given.memoryMask,
      keyPaddingMask: given.memoryKeyPaddingMask,
      isCausal: given.memoryIsCausal,
    };
    return runBlock(op, this, tgt, [
      [attending(this.self_attn, own), this.dropout1, this.norm1],
      [attending(this.multihead_attn, across, memory), this.dropout2, this.norm2],
      [feedingForward(op, this), this.dropout3, this.norm3],
    ]);
  }
}

// One block of a transformer's encoder.

import { callNow, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, flag, type Option, readCall, real, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { gelu, relu } from '../ops/all.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { MultiheadAttention, maskOption } from './attention.js';
import { build, floatDType, type LayerOptions } from './building.js';
import { dependOnFields } from './fields.js';
import { Linear } from './linear.js';
import { Module } from './module.js';
import { LayerNorm } from './normalising.js';
import { Dropout } from './stateless.js';

const OP = 'TransformerEncoderLayer';

/** @inline */
type Activation = (x: Tensor) => Tensor;

/** Options of `TransformerEncoderLayer`. */
export interface TransformerEncoderLayerOptions extends LayerOptions {
  /** By default 2048. */
  dimFeedforward?: number;
  /** By default 0.1. */
  dropout?: number;
  /** Between the two feed-forward layers; by default 'relu'. */
  activation?: 'relu' | 'gelu' | Activation;
  /** The `eps` of both layer norms; by default 1e-5. */
  layerNormEps?: number;
  /** Sequences are [batch, length, dModel] rather than [length, batch, dModel]. */
  batchFirst?: boolean;
  /** Normalises before each half of the block, rather than after it. */
  normFirst?: boolean;
  /** Whether the linear layers and the norms learn biases; true by default. */
  bias?: boolean;
}

const activationOption: Option<Activation> = (op, name, given) =>
  typeof given === 'function' ? (given as Activation) : { relu, gelu }[choice('relu', 'gelu')(op, name, given)];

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
    const { dimFeedforward, dropout, batchFirst, bias, dtype, ...settings } = readCall(
      OP,
      { dModel, nhead },
      options,
      surplus,
      {
        dimFeedforward: whole(2048),
        dropout: real(0.1, 0, 1),
        activation: activationOption,
        layerNormEps: real(1e-5),
        batchFirst: flag(false),
        normFirst: flag(false),
        bias: flag(true),
        dtype: floatDType,
      },
    );
    if (checkWhole(OP, 'dModel', dModel, 1) % checkWhole(OP, 'nhead', nhead, 1))
      fail('Argument', OP, `a width of ${dModel} cannot be split among ${nhead} heads`);
    this.activation = settings.activation;
    this.normFirst = settings.normFirst;
    this.dropout = new Dropout(dropout);
    this.dropout1 = new Dropout(dropout);
    this.dropout2 = new Dropout(dropout);
    build(OP, this, () => {
      this.self_attn = new MultiheadAttention(dModel, nhead, { dropout, batchFirst, bias, dtype });
      this.linear1 = new Linear(dModel, dimFeedforward, { bias, dtype });
      this.linear2 = new Linear(dimFeedforward, dModel, { bias, dtype });
      this.norm1 = new LayerNorm(dModel, { eps: settings.layerNormEps, bias, dtype });
      this.norm2 = new LayerNorm(dModel, { eps: settings.layerNormEps, bias, dtype });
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
    const table = { srcMask: maskOption, srcKeyPaddingMask: maskOption, isCausal: flag(false) };
    const {
      srcMask: attnMask,
      srcKeyPaddingMask: keyPaddingMask,
      isCausal,
    } = readCall(OP, { src }, options, surplus, table, 'forward');
    checkTensor(OP, 'src', src);
    dependOnFields(this);
    const attend = (x: Tensor) =>
      this.dropout1.forward(
        this.self_attn.forward(x, x, x, { attnMask, keyPaddingMask, isCausal, needWeights: false })[0],
      );
    const feedForward = (x: Tensor) =>
      this.dropout2.forward(
        this.linear2.forward(this.dropout.forward(callNow(OP, this.activation, this.linear1.forward(x)))),
      );
    const residual = (x: Tensor, half: Activation, norm: LayerNorm) =>
      this.normFirst ? x.add(half(norm.forward(x))) : norm.forward(x.add(half(x)));
    return within(OP, () => residual(residual(src, attend, this.norm1), feedForward, this.norm2));
  }
}

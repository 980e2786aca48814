// A transformer's encoder and decoder: copies of one block, one after the other.
import { checkNumber, checkWhole, reject } from '../base/checks.js';
import { flag, nullable, type Option, option, readCall } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { tracing } from '../tensor/tracing.js';
import { maskOption } from './attention.js';
import { declareFields, dependOnFields } from './fields.js';
import { Module } from './module.js';
import type { Layer } from './sequential.js';
import {
  type DecodeOptions,
  readDecoding,
  type TransformerDecoderLayer,
  type TransformerEncoderLayer,
} from './transformer.js';

const MOST_LAYERS = 10_000;

/** Options of `TransformerEncoder` and `TransformerDecoder`. */
export interface TransformerStackOptions {
  /** Is applied after the last layer. It is not copied. */
  norm?: Layer | null;
}

const checkLayer: Option<Layer> = (op, name, value) =>
  value instanceof Module && typeof value.forward === 'function'
    ? (value as Layer)
    : reject(op, name, 'a module with a forward method', value);

abstract class Stack<Block extends Module> extends Module {
  /** The copies of the layer. As in PyTorch, they all start with its weights. */
  layers: Block[] = [];
  /** What is applied after the last layer, or `null`. */
  norm: Layer | null;

  /** @internal */
  constructor(
    op: string,
    layer: Block,
    numLayers: number,
    options: TransformerStackOptions | undefined,
    surplus: unknown[],
  ) {
    super();
    this.norm = readCall(op, { layer, numLayers }, options, surplus, { norm: nullable(option(null, checkLayer)) }).norm;
    checkLayer(op, 'layer', layer);
    checkNumber(op, 'numLayers', checkWhole(op, 'numLayers', numLayers, 1), 1, MOST_LAYERS);
    try {
      while (this.layers.length < numLayers) this.layers.push(layer.clone());
    } catch (error) {
      for (const copy of this.layers) copy.dispose();
      throw error;
    }
    declareFields(this);
  }
}

function runStack<Block extends Module>(
  op: string,
  stack: Stack<Block>,
  input: Tensor,
  run: (x: Tensor, layer: Block) => Tensor,
): Tensor {
  dependOnFields(stack);
  const layers = [...stack.layers];
  tracing?.conditions.push(
    () => stack.layers.length === layers.length && layers.every((layer, i) => layer === stack.layers[i]),
  );
  return within(op, () => {
    const x = layers.reduce(run, input);
    return stack.norm ? stack.norm.forward(x) : x;
  });
}

/** `numLayers` copies of an encoder layer, and then perhaps a norm. */
export class TransformerEncoder extends Stack<TransformerEncoderLayer> {
  constructor(
    layer: TransformerEncoderLayer,
    numLayers: number,
    options?: TransformerStackOptions,
    ...surplus: never[]
  ) {
    super('TransformerEncoder', layer, numLayers, options, surplus);
  }

  /** The masks are those of `MultiheadAttention`: a bool one is true where a query may NOT look. */
  forward(
    src: Tensor,
    options?: {
      /** Of shape [length, length], or [batch * nhead, length, length]. */
      mask?: Tensor | null;
      /** Of shape [batch, length]. */
      srcKeyPaddingMask?: Tensor | null;
      /** No position looks at a later one. */
      isCausal?: boolean;
    },
    ...surplus: never[]
  ): Tensor {
    const op = 'TransformerEncoder';
    const table = { mask: maskOption, srcKeyPaddingMask: maskOption, isCausal: flag(false) };
    const { mask, ...others } = readCall(op, { src }, options, surplus, table, 'forward');
    return runStack(op, this, checkTensor(op, 'src', src), (x, layer) =>
      layer.forward(x, { srcMask: mask, ...others }),
    );
  }
}

/** `numLayers` copies of a decoder layer, and then perhaps a norm. */
export class TransformerDecoder extends Stack<TransformerDecoderLayer> {
  constructor(
    layer: TransformerDecoderLayer,
    numLayers: number,
    options?: TransformerStackOptions,
    ...surplus: never[]
  ) {
    super('TransformerDecoder', layer, numLayers, options, surplus);
  }

  /** Decodes `tgt`, which attends to `memory`, an encoder's output. */
  forward(tgt: Tensor, memory: Tensor, options?: DecodeOptions, ...surplus: never[]): Tensor {
    const op = 'TransformerDecoder';
    const settings = readDecoding(op, tgt, memory, options, surplus);
    return runStack(op, this, tgt, (x, layer) => layer.forward(x, memory, settings));
  }
}

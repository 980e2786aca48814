// Attention with several heads.
import { checkWhole, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, nullable, option, readCall, real, whole } from '../base/options.js';
import { type DType, isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { cat, linear, ones, scaledDotProductAttention, zeros } from '../ops/all.js';
import { type Parameter, parameter } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions } from './building.js';
import { dependOnFields } from './fields.js';
import * as init from './init.js';
import { Linear } from './linear.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const CHECK_SHAPES = Symbol('checkShapes');
const PROJECT = Symbol('project');
const ATTEND = Symbol('attend');
const MASK = Symbol('mask');

const OP = 'MultiheadAttention';

/** Options of `MultiheadAttention`. */
export interface MultiheadAttentionOptions extends LayerOptions {
  /** Of the attention weights, in training. */
  dropout?: number;
  /** Whether the projections learn biases; true by default. */
  bias?: boolean;
  /** Appends a learnt key and value to every sequence. */
  addBiasKv?: boolean;
  /** Appends a key and value of zeros. */
  addZeroAttn?: boolean;
  /** The width of the keys, if it is not `embedDim`. */
  kdim?: number | null;
  /** The width of the values, if it is not `embedDim`. */
  vdim?: number | null;
  /** Sequences are [batch, length, width] rather than [length, batch, width]. */
  batchFirst?: boolean;
}

/** Options of `MultiheadAttention.forward`. A bool mask is true where a query may NOT look, and a float one is added to the scores. */
export interface AttendOptions {
  /** Of shape [batch, keys]. */
  keyPaddingMask?: Tensor | null;
  /** Of shape [queries, keys], or [batch * numHeads, queries, keys]. */
  attnMask?: Tensor | null;
  /** No query looks at a later key. If `attnMask` is given too, it must be that mask. */
  isCausal?: boolean;
  /** True by default. False is faster, and gives `null` for the weights. */
  needWeights?: boolean;
  /** Whether the weights are averaged over the heads, as they are by default. */
  averageAttnWeights?: boolean;
}

export const maskOption = /* @__PURE__ */ nullable(/* @__PURE__ */ option(null, checkTensor));

/** A mask as a term of the scores. */
function additive(name: string, mask: Tensor, shapes: number[][], dtype: DType): Tensor {
  const wanted = shapes.map(showShape);
  if (!wanted.includes(showShape(mask.shape)))
    fail('Shape', OP, `${name} must have the shape ${wanted.join(' or ')}, not ${showShape(mask.shape)}`);
  if (mask.dtype === 'bool') return zeros(mask.shape, { dtype }).maskedFill(mask, -Infinity);
  if (isFloat(mask.dtype)) return mask.to(dtype);
  return fail('DType', OP, `${name} must be bool (true: may not attend) or float, not ${mask.dtype}`);
}

/** Attention with several heads. The fields that hold state have PyTorch's spelling, because they are the keys of the state dict. */
export class MultiheadAttention extends Module {
  /** The three projections, one above the other. Where `kdim` or `vdim` differs from `embedDim`, each has its own field. */
  in_proj_weight: Parameter | null = null;
  /** The queries' projection, where there is no `in_proj_weight`. */
  q_proj_weight: Parameter | null = null;
  /** The keys' projection, where there is no `in_proj_weight`. */
  k_proj_weight: Parameter | null = null;
  /** The values' projection, where there is no `in_proj_weight`. */
  v_proj_weight: Parameter | null = null;
  /** The three projections' biases, end to end; `null` with `bias: false`. */
  in_proj_bias: Parameter | null = null;
  /** The key that `addBiasKv` appends. */
  bias_k: Parameter | null = null;
  /** The value that `addBiasKv` appends. */
  bias_v: Parameter | null = null;
  /** The projection of the joined heads. */
  out_proj!: Linear;
  /** The width of the keys. */
  readonly kdim: number;
  /** The width of the values. */
  readonly vdim: number;
  /** The share of the attention weights that is dropped in training. */
  readonly dropout: number;
  /** Whether a key and a value of zeros are appended. */
  readonly addZeroAttn: boolean;
  /** Whether the batch is the first dim of a sequence. */
  readonly batchFirst: boolean;

  constructor(
    /** The width of the queries and of the output. */
    readonly embedDim: number,
    /** How many heads share that width. */
    readonly numHeads: number,
    options?: MultiheadAttentionOptions,
    ...surplus: never[]
  ) {
    super();
    const { bias, addBiasKv, dtype, ...settings } = readCall(OP, { embedDim, numHeads }, options, surplus, {
      dropout: real(0, 0, 1),
      bias: flag(true),
      addBiasKv: flag(false),
      addZeroAttn: flag(false),
      kdim: nullable(whole(null)),
      vdim: nullable(whole(null)),
      batchFirst: flag(false),
      dtype: floatDType,
    });
    if (checkWhole(OP, 'embedDim', embedDim, 1) % checkWhole(OP, 'numHeads', numHeads, 1))
      fail('Argument', OP, `a width of ${embedDim} cannot be split among ${numHeads} heads`);
    this.kdim = settings.kdim ?? embedDim;
    this.vdim = settings.vdim ?? embedDim;
    this.dropout = settings.dropout;
    this.addZeroAttn = settings.addZeroAttn;
    this.batchFirst = settings.batchFirst;
    const blank = (...shape: number[]) => parameter(zeros(shape, { dtype }));
    build(OP, this, () => {
      if (this.kdim === embedDim && this.vdim === embedDim) this.in_proj_weight = blank(3 * embedDim, embedDim);
      else {
        this.q_proj_weight = blank(embedDim, embedDim);
        this.k_proj_weight = blank(embedDim, this.kdim);
        this.v_proj_weight = blank(embedDim, this.vdim);
      }
      for (const weight of Object.values(Module.prototype.parameters.call(this))) init.xavierUniform(weight);
      if (bias) this.in_proj_bias = blank(3 * embedDim);
      if (addBiasKv) {
        this.bias_k = blank(1, 1, embedDim);
        this.bias_v = blank(1, 1, embedDim);
        for (const extra of [this.bias_k, this.bias_v]) init.xavierNormal(extra);
      }
      this.out_proj = new Linear(embedDim, embedDim, { bias, dtype });
      this.out_proj.bias?.assign(0);
    });
  }

  /** Gives the output, laid out as `query` is, and the weights[batch, queries, keys]. The batch dim may be left out throughout. */
  forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    options?: AttendOptions,
    ...surplus: never[]
  ): [output: Tensor, weights: Tensor | null] {
    const table = {
      keyPaddingMask: maskOption,
      attnMask: maskOption,
      isCausal: flag(false),
      needWeights: flag(true),
      averageAttnWeights: flag(true),
    };
    const settings = readCall(OP, { query, key, value }, options, surplus, table, 'forward');
    dependOnFields(this);
    this[CHECK_SHAPES](checkTensor(OP, 'query', query), checkTensor(OP, 'key', key), checkTensor(OP, 'value', value));
    // From here on, the batch dim, if there is one, comes first.
    const swap = (x: Tensor) => (x.ndim === 3 && !this.batchFirst ? x.transpose(0, 1) : x);
    return within(OP, () => {
      const [q, k, v] = this[PROJECT]([query, key, value].map(swap));
      const [heads, weights] = this[ATTEND](q, k, v, swap(key).shape.at(-2) as number, settings);
      const output = this.out_proj.forward(swap(heads.transpose(-3, -2).flatten(-2)));
      return [output, weights && settings.averageAttnWeights ? weights.mean(-3) : weights];
    });
  }

  private [CHECK_SHAPES](query: Tensor, key: Tensor, value: Tensor): void {
    const order = (length: string) => (this.batchFirst ? `batch, ${length}` : `${length}, batch`);
    const batchDim = this.batchFirst ? 0 : 1;
    const fits =
      (query.ndim === 2 || (query.ndim === 3 && query.shape[batchDim] === key.shape[batchDim])) &&
      key.ndim === query.ndim &&
      query.shape.at(-1) === this.embedDim &&
      key.shape.at(-1) === this.kdim &&
      showShape(value.shape) === showShape([...key.shape.slice(0, -1), this.vdim]);
    if (fits) return;
    const wanted = `[${order('L')}, ${this.embedDim}], [${order('S')}, ${this.kdim}] and [${order('S')}, ${this.vdim}]`;
    const given = [query, key, value].map(({ shape }) => showShape(shape)).join(', ');
    fail(
      'Shape',
      OP,
      `query, key and value must have the shapes ${wanted}, or those without the batch, but have ${given}`,
    );
  }

  /** The queries, keys and values, each as [batch, heads, length, width of a head]. */
  private [PROJECT](inputs: Tensor[]): Tensor[] {
    const { embedDim, numHeads } = this;
    const weights = this.in_proj_weight?.split(embedDim) ?? [
      this.q_proj_weight,
      this.k_proj_weight,
      this.v_proj_weight,
    ];
    const biases = this.in_proj_bias?.split(embedDim);
    const extras = [null, this.bias_k, this.bias_v];
    return inputs.map((input, i) => {
      let x = linear(input, weights[i] as Tensor, biases?.[i]);
      const extra = extras[i]?.reshape([embedDim]).expand([...x.shape.slice(0, -2), 1, embedDim]);
      if (extra) x = cat([x, extra], -2);
      if (i && this.addZeroAttn) x = x.pad([0, 0, 0, 1]);
      return x.reshape([...x.shape.slice(0, -1), numHeads, embedDim / numHeads]).transpose(-3, -2);
    });
  }

  /** `keys` counts those that the caller gave. Any that were appended are never masked. */
  private [ATTEND](
    q: Tensor,
    k: Tensor,
    v: Tensor,
    keys: number,
    settings: Required<AttendOptions>,
  ): [Tensor, Tensor | null] {
    const appended = (k.shape.at(-2) as number) - keys;
    const dropoutP = this.training ? this.dropout : 0;
    // The fused op needs no mask to be causal, but it would hide appended keys too.
    const isCausal = settings.isCausal && !settings.needWeights && !settings.attnMask && !appended;
    let mask = this[MASK](q, keys, { ...settings, isCausal: settings.isCausal && !isCausal });
    if (appended) mask = mask?.pad([0, appended]);
    if (!settings.needWeights)
      return [scaledDotProductAttention(q, k, v, { attnMask: mask, dropoutP, isCausal }), null];

    const scores = q.mul((q.shape.at(-1) as number) ** -0.5).matmul(k.transpose(-1, -2));
    // A query that may look at nothing gets zeros, as in the fused op. A softmax of its scores would be NaN.
    const blind = mask?.eq(-Infinity).all(-1, { keepdim: true });
    const shares =
      mask && blind ? scores.add(mask.maskedFill(blind, 0)).softmax(-1).maskedFill(blind, 0) : scores.softmax(-1);
    const weights = shares.dropout(dropoutP);
    return [weights.matmul(v), weights];
  }

  /** All the masks as one term, which broadcasts to [batch, heads, queries, keys]. */
  private [MASK](
    q: Tensor,
    keys: number,
    { attnMask, keyPaddingMask, isCausal }: Required<AttendOptions>,
  ): Tensor | undefined {
    const batch = q.shape.slice(0, -3);
    const square = [q.shape.at(-2) as number, keys];
    const pairs = attnMask ?? (isCausal ? ones(square, { dtype: 'bool' }).triu(1) : null);
    let mask: Tensor | undefined;
    if (pairs) {
      mask = additive('attnMask', pairs, [square, [(batch[0] ?? 1) * this.numHeads, ...square]], q.dtype);
      if (mask.ndim === 3) mask = mask.reshape([...batch, this.numHeads, ...square]);
    }
    if (!keyPaddingMask) return mask;
    const padding = additive('keyPaddingMask', keyPaddingMask, [[...batch, keys]], q.dtype).reshape([
      ...batch,
      1,
      1,
      keys,
    ]);
    return mask?.add(padding) ?? padding;
  }
}

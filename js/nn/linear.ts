// The layers that are one matrix.
import { checkNoMore, checkNumber, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, nullable, readCall, real, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { arange, embedding, linear, randn, where } from '../ops/all.js';
import { isParameter, type Parameter, parameter } from '../ops/state.js';
import type { Indices } from '../ops/types.js';
import { fromData } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions, uniformParameter } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const IS_PADDING = Symbol('isPadding');

/**
 * `x @ transpose(weight) + bias`.
 * @example
 * ```js
 * const layer = new wg.nn.Linear(4, 2);
 * console.log(layer.weight.shape); // [2, 4]
 * console.log(layer.forward(wg.randn([8, 4])).shape); // [8, 2]
 * ```
 */
export class Linear extends Module {
  /** Of shape [outFeatures, inFeatures]. */
  weight!: Parameter;
  /** Of shape [outFeatures]; `null` with `bias: false`. */
  bias: Parameter | null = null;

  constructor(
    /** The extent of the input's last dim. */
    readonly inFeatures: number,
    /** The extent of the output's last dim. */
    readonly outFeatures: number,
    options?: LayerOptions & {
      /** Whether it learns a bias; true by default. */
      bias?: boolean;
    },
    ...surplus: never[]
  ) {
    super();
    const { bias, dtype } = readCall('Linear', { inFeatures, outFeatures }, options, surplus, {
      bias: flag(true),
      dtype: floatDType,
    });
    checkWhole('Linear', 'inFeatures', inFeatures, 0);
    checkWhole('Linear', 'outFeatures', outFeatures, 0);
    build('Linear', this, () => {
      this.weight = uniformParameter([outFeatures, inFeatures], inFeatures, dtype);
      if (bias) this.bias = uniformParameter([outFeatures], inFeatures, dtype);
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('Linear', surplus);
    dependOnFields(this);
    return linear(x, this.weight, this.bias);
  }
}

/** Scales down the rows at `ids` whose norms are above `most`. */
function limitNorms({ weight, normType }: Embedding, ids: Indices, most: number): void {
  if (!isParameter(weight)) fail('Argument', 'Embedding', 'maxNorm writes to the weight, so that must be a parameter');
  const table = weight.detach();
  const rows = embedding(ids, table).reshape([-1, table.shape[1]]);
  const norms = rows.norm(normType, 1, { keepdim: true });
  const limited = where(norms.gt(most), rows.mul(most).div(norms.add(1e-7)), rows);
  const zeros = weight.sub(table); // through which the gradient passes as if nothing had been written
  weight.assign(table.indexCopy(0, fromData('Embedding', ids, { dtype: 'int32' }).flatten(), limited).add(zeros));
}

/**
 * A table with a row for each id. The row at `paddingIdx` starts as zeros, and gets no gradient.
 * @example
 * ```js
 * const table = new wg.nn.Embedding(100, 8);
 * console.log(table.forward(wg.tensor([4, 0, 99], { dtype: 'int32' })).shape); // [3, 8]
 * ```
 */
export class Embedding extends Module {
  /** Of shape [numEmbeddings, embeddingDim]. */
  weight!: Parameter;
  /** The id whose row gets no gradient, or `null`. */
  readonly paddingIdx: number | null;
  /** The most that the norm of a row may be when it is looked up, or `null`. */
  readonly maxNorm: number | null;
  /** The order of that norm. */
  readonly normType: number;
  /** Whether each row's gradient is divided by how often its id occurs. */
  readonly scaleGradByFreq: boolean;

  constructor(
    /** How many ids there are. */
    readonly numEmbeddings: number,
    /** The width of a row. */
    readonly embeddingDim: number,
    options?: LayerOptions & {
      /** The id whose row starts as zeros and gets no gradient. A negative one counts from the end. */
      paddingIdx?: number | null;
      /** A row whose norm is above this is scaled down to it, in the weight itself, when it is looked up. */
      maxNorm?: number | null;
      /** The order of that norm; by default 2. */
      normType?: number;
      /** Divides each row's gradient by how often its id occurs. */
      scaleGradByFreq?: boolean;
    },
    ...surplus: never[]
  ) {
    super();
    const { paddingIdx, dtype, ...rest } = readCall('Embedding', { numEmbeddings, embeddingDim }, options, surplus, {
      paddingIdx: nullable(whole(null, -Infinity)),
      maxNorm: nullable(real(null)),
      normType: real(2),
      scaleGradByFreq: flag(false),
      dtype: floatDType,
    });
    [this.maxNorm, this.normType, this.scaleGradByFreq] = [rest.maxNorm, rest.normType, rest.scaleGradByFreq];
    checkWhole('Embedding', 'numEmbeddings', numEmbeddings, 0);
    checkWhole('Embedding', 'embeddingDim', embeddingDim, 0);
    if (paddingIdx !== null) checkNumber('Embedding', 'paddingIdx', paddingIdx, -numEmbeddings, numEmbeddings - 1);
    this.paddingIdx = paddingIdx === null ? null : (paddingIdx + numEmbeddings) % numEmbeddings;
    build('Embedding', this, () => {
      const rows = randn([numEmbeddings, embeddingDim], { dtype });
      this.weight = parameter(paddingIdx === null ? rows : where(this[IS_PADDING](arange(numEmbeddings)), 0, rows));
    });
  }

  forward(ids: Indices, ...surplus: never[]): Tensor {
    checkNoMore('Embedding', surplus);
    dependOnFields(this);
    return within('Embedding', () => {
      if (this.maxNorm !== null) limitNorms(this, ids, this.maxNorm);
      const rows = embedding(ids, this.weight, this.scaleGradByFreq ? { scaleGradByFreq: true } : undefined);
      return this.paddingIdx === null ? rows : where(this[IS_PADDING](ids), rows.detach(), rows);
    });
  }

  private [IS_PADDING](ids: Indices): Tensor {
    return fromData('Embedding', ids, { dtype: 'int32' })
      .eq(this.paddingIdx as number)
      .unsqueeze(-1);
  }
}

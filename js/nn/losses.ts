// Losses as modules. Each is its op, with the options settled when it is made.
import { checkNoMore } from '../base/checks.js';
import { choice, flag, nullable, type Option, option, readCall, real, whole } from '../base/options.js';
import * as core from '../ops/all.js';
import * as family from '../ops/functional/index.js';
import { buffer } from '../ops/state.js';
import type { Indices, Operand } from '../ops/types.js';
import { checkTensor, isTensor, type Tensor } from '../tensor/tensor.js';
import { build } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

type Op = (...args: never[]) => Tensor;

/**
 * The options of an op, which come after so many arguments.
 * @inline
 */
type OptionsOf<F extends Op, At extends number> = Parameters<F>[At];

const APPLY = Symbol('apply');

const weights = nullable(option(null, checkTensor));

/** A loss of these arguments. A tensor among its options becomes a buffer, as in PyTorch. */
abstract class Loss<Args extends unknown[]> extends Module {
  private readonly [APPLY]: (layer: Module, args: unknown[]) => Tensor;

  /** @internal */
  constructor(
    op: string,
    loss: Op,
    arity: number,
    [options, ...surplus]: unknown[],
    table: Record<string, Option<unknown>>,
  ) {
    super();
    const settings = readCall(op, {}, options as object, surplus, {
      reduction: choice('mean', 'sum', 'none'),
      ...table,
    });
    const names = Object.keys(settings);
    build(op, this, () => {
      for (const [name, value] of Object.entries(settings))
        Reflect.set(this, name, isTensor(value) ? buffer(value) : value);
    });
    this[APPLY] = (layer, args) => {
      checkNoMore(op, args.slice(arity));
      const now = Object.fromEntries(names.map((name) => [name, Reflect.get(layer, name)]));
      return (loss as (...args: unknown[]) => Tensor)(...Array.from({ length: arity }, (_, i) => args[i]), now);
    };
  }

  /** The loss, for the arguments that its op takes before the options. */
  forward(...args: Args): Tensor {
    dependOnFields(this);
    return this[APPLY](this, args);
  }
}

/** `mseLoss` as a module. */
export class MSELoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof core.mseLoss, 2>, ...surplus: never[]) {
    super('MSELoss', core.mseLoss, 2, [options, ...surplus], { weight: weights });
  }
}

/** `l1Loss` as a module. */
export class L1Loss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof core.l1Loss, 2>, ...surplus: never[]) {
    super('L1Loss', core.l1Loss, 2, [options, ...surplus], { weight: weights });
  }
}

/** `huberLoss` as a module. */
export class HuberLoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof core.huberLoss, 2>, ...surplus: never[]) {
    super('HuberLoss', core.huberLoss, 2, [options, ...surplus], { delta: real(1), weight: weights });
  }
}

/** `smoothL1Loss` as a module. */
export class SmoothL1Loss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof family.smoothL1Loss, 2>, ...surplus: never[]) {
    super('SmoothL1Loss', family.smoothL1Loss, 2, [options, ...surplus], { beta: real(1) });
  }
}

/** `klDiv` as a module. */
export class KLDivLoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof core.klDiv, 2>, ...surplus: never[]) {
    super('KLDivLoss', core.klDiv, 2, [options, ...surplus], {
      reduction: choice('mean', 'sum', 'none', 'batchmean'),
      logTarget: flag(false),
    });
  }
}

/** `binaryCrossEntropy` as a module. */
export class BCELoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof family.binaryCrossEntropy, 2>, ...surplus: never[]) {
    super('BCELoss', family.binaryCrossEntropy, 2, [options, ...surplus], { weight: weights });
  }
}

/** `binaryCrossEntropyWithLogits` as a module. */
export class BCEWithLogitsLoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof core.binaryCrossEntropyWithLogits, 2>, ...surplus: never[]) {
    super('BCEWithLogitsLoss', core.binaryCrossEntropyWithLogits, 2, [options, ...surplus], {
      weight: weights,
      posWeight: weights,
    });
  }
}

/** `nllLoss` as a module. */
export class NLLLoss extends Loss<[input: Tensor, target: Indices]> {
  constructor(options?: OptionsOf<typeof core.nllLoss, 2>, ...surplus: never[]) {
    super('NLLLoss', core.nllLoss, 2, [options, ...surplus], { weight: weights, ignoreIndex: whole(-100, -Infinity) });
  }
}

/** `crossEntropy` as a module. */
export class CrossEntropyLoss extends Loss<[input: Tensor, target: Indices]> {
  constructor(options?: OptionsOf<typeof core.crossEntropy, 2>, ...surplus: never[]) {
    super('CrossEntropyLoss', core.crossEntropy, 2, [options, ...surplus], {
      weight: weights,
      ignoreIndex: whole(-100, -Infinity),
      labelSmoothing: real(0, 0, 1),
    });
  }
}

/** `poissonNllLoss` as a module. */
export class PoissonNLLLoss extends Loss<[input: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof family.poissonNllLoss, 2>, ...surplus: never[]) {
    super('PoissonNLLLoss', family.poissonNllLoss, 2, [options, ...surplus], {
      logInput: flag(true),
      full: flag(false),
      eps: real(1e-8),
    });
  }
}

/** `gaussianNllLoss` as a module. */
export class GaussianNLLLoss extends Loss<[input: Operand, target: Operand, variance: Operand]> {
  constructor(options?: OptionsOf<typeof family.gaussianNllLoss, 3>, ...surplus: never[]) {
    super('GaussianNLLLoss', family.gaussianNllLoss, 3, [options, ...surplus], { full: flag(false), eps: real(1e-6) });
  }
}

/** `marginRankingLoss` as a module. */
export class MarginRankingLoss extends Loss<[a: Operand, b: Operand, target: Operand]> {
  constructor(options?: OptionsOf<typeof family.marginRankingLoss, 3>, ...surplus: never[]) {
    super('MarginRankingLoss', family.marginRankingLoss, 3, [options, ...surplus], { margin: real(0, -Infinity) });
  }
}

/** `tripletMarginLoss` as a module. */
export class TripletMarginLoss extends Loss<[anchor: Operand, positive: Operand, negative: Operand]> {
  constructor(options?: OptionsOf<typeof family.tripletMarginLoss, 3>, ...surplus: never[]) {
    super('TripletMarginLoss', family.tripletMarginLoss, 3, [options, ...surplus], {
      margin: real(1),
      p: real(2, -Infinity),
      eps: real(1e-6),
      swap: flag(false),
    });
  }
}

/** `cosineEmbeddingLoss` as a module. */
export class CosineEmbeddingLoss extends Loss<[a: Tensor, b: Tensor, target: Indices]> {
  constructor(options?: OptionsOf<typeof family.cosineEmbeddingLoss, 3>, ...surplus: never[]) {
    super('CosineEmbeddingLoss', family.cosineEmbeddingLoss, 3, [options, ...surplus], { margin: real(0, -Infinity) });
  }
}

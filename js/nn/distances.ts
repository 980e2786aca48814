// How alike two batches of vectors are, as modules.
import { checkNoMore } from '../base/checks.js';
import { flag, readEither, real, whole } from '../base/options.js';
import { cosineSimilarity, pairwiseDistance } from '../ops/functional/index.js';
import type { Tensor } from '../tensor/tensor.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const SETTINGS = Symbol('settings');

/** @inline */
type CosineOptions = {
  /** The dim that the vectors lie along; by default 1. */
  dim?: number;
  /** The least length that it divides by; by default 1e-8. */
  eps?: number;
};

/** `cosineSimilarity` as a module. */
export class CosineSimilarity extends Module {
  private readonly [SETTINGS]: CosineOptions;

  constructor(dim?: number, options?: CosineOptions);
  constructor(options: CosineOptions);
  constructor(...args: unknown[]) {
    super();
    this[SETTINGS] = readEither('CosineSimilarity', args, { dim: whole(1, -Infinity), eps: real(1e-8) });
  }

  forward(a: Tensor, b: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('CosineSimilarity', surplus);
    return cosineSimilarity(a, b, this[SETTINGS]);
  }
}

/** @inline */
type DistanceOptions = {
  /** The p of the p-norm; by default 2. It may be `Infinity`. */
  p?: number;
  /** Added to each difference; by default 1e-6. */
  eps?: number;
  /** Keeps the last dim, with an extent of 1. */
  keepdim?: boolean;
};

/** `pairwiseDistance` as a module. */
export class PairwiseDistance extends Module {
  private readonly [SETTINGS]: DistanceOptions;

  constructor(p?: number, options?: DistanceOptions);
  constructor(options: DistanceOptions);
  constructor(...args: unknown[]) {
    super();
    this[SETTINGS] = readEither('PairwiseDistance', args, {
      p: (op, name, given) => (given === Infinity ? given : real(2, -Infinity)(op, name, given)),
      eps: real(1e-6),
      keepdim: flag(false),
    });
  }

  forward(a: Tensor, b: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('PairwiseDistance', surplus);
    return pairwiseDistance(a, b, this[SETTINGS]);
  }
}

// The public classes. Each names its law, and its parameters.
import type { Tensor } from '../tensor/tensor.js';
import { BERNOULLI, CATEGORICAL, POISSON } from './discrete.js';
import { type Arguments, Distribution, type Given, PARAMETER } from './distribution.js';
import { EXPONENTIAL, LOG_NORMAL, NORMAL, UNIFORM } from './elementary.js';
import { BETA, DIRICHLET, GAMMA, STUDENT_T } from './gamma.js';

/**
 * The normal distribution.
 * @example
 * ```js
 * const normal = new wg.distributions.Normal(0, 1);
 * console.log(normal.sample([5]).shape); // [5]
 * console.log(normal.logProb(0).item().toFixed(3)); // '-0.919'
 * ```
 */
export class Normal extends Distribution {
  /** Takes `loc`, `scale` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Normal, 'loc' | 'scale', [loc: Given, scale: Given]>) {
    super(NORMAL, args);
  }

  /** The mean. */
  get loc(): Tensor {
    return this[PARAMETER]('loc');
  }

  /** The standard deviation. */
  get scale(): Tensor {
    return this[PARAMETER]('scale');
  }
}

/** The distribution of `exp(x)`, for a normal `x`. */
export class LogNormal extends Distribution {
  /** Takes `loc`, `scale` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<LogNormal, 'loc' | 'scale', [loc: Given, scale: Given]>) {
    super(LOG_NORMAL, args);
  }

  /** The mean of the logarithm. */
  get loc(): Tensor {
    return this[PARAMETER]('loc');
  }

  /** The standard deviation of the logarithm. */
  get scale(): Tensor {
    return this[PARAMETER]('scale');
  }
}

/** The uniform distribution on [low, high). */
export class Uniform extends Distribution {
  /** Takes `low`, `high` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Uniform, 'low' | 'high', [low: Given, high: Given]>) {
    super(UNIFORM, args);
  }

  /** The lower end. */
  get low(): Tensor {
    return this[PARAMETER]('low');
  }

  /** The upper end, which is never drawn. */
  get high(): Tensor {
    return this[PARAMETER]('high');
  }
}

/** The exponential distribution. */
export class Exponential extends Distribution {
  /** Takes `rate` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Exponential, 'rate', [rate: Given]>) {
    super(EXPONENTIAL, args);
  }

  /** The reciprocal of the mean. */
  get rate(): Tensor {
    return this[PARAMETER]('rate');
  }
}

/** The gamma distribution. */
export class Gamma extends Distribution {
  /** Takes `concentration`, `rate` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Gamma, 'concentration' | 'rate', [concentration: Given, rate: Given]>) {
    super(GAMMA, args);
  }

  /** The shape, often called alpha. */
  get concentration(): Tensor {
    return this[PARAMETER]('concentration');
  }

  /** The reciprocal of the scale. */
  get rate(): Tensor {
    return this[PARAMETER]('rate');
  }
}

/** The beta distribution, on [0, 1]. */
export class Beta extends Distribution {
  /** Takes `concentration1`, `concentration0` by position or by name, and `validateArgs` by name. */
  constructor(
    ...args: Arguments<Beta, 'concentration1' | 'concentration0', [concentration1: Given, concentration0: Given]>
  ) {
    super(BETA, args);
  }

  /** Alpha, which pulls towards 1. */
  get concentration1(): Tensor {
    return this[PARAMETER]('concentration1');
  }

  /** Beta, which pulls towards 0. */
  get concentration0(): Tensor {
    return this[PARAMETER]('concentration0');
  }
}

/** The Dirichlet distribution, of vectors that sum to 1. */
export class Dirichlet extends Distribution {
  /** Takes `concentration` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Dirichlet, 'concentration', [concentration: Given]>) {
    super(DIRICHLET, args);
  }

  /** A weight for each element, along the last dim. */
  get concentration(): Tensor {
    return this[PARAMETER]('concentration', 1);
  }
}

/** Student's t distribution. */
export class StudentT extends Distribution {
  /** Takes `df`, `loc`, `scale` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<StudentT, 'df' | 'loc' | 'scale', [df: Given, loc: Given, scale: Given]>) {
    super(STUDENT_T, args);
  }

  /** The degrees of freedom. */
  get df(): Tensor {
    return this[PARAMETER]('df');
  }

  /** The centre; by default 0. */
  get loc(): Tensor {
    return this[PARAMETER]('loc');
  }

  /** The scale; by default 1. */
  get scale(): Tensor {
    return this[PARAMETER]('scale');
  }
}

/** A draw of 0 or 1, as a float. Give one of `probs` and `logits`. */
export class Bernoulli extends Distribution {
  /** Takes `probs`, `logits` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Bernoulli, 'probs' | 'logits', [probs: Given | null, logits: Given]>) {
    super(BERNOULLI, args);
  }

  /** The probability of 1. */
  get probs(): Tensor {
    return this[PARAMETER]('probs');
  }

  /** The logarithm of the odds of 1. */
  get logits(): Tensor {
    return this[PARAMETER]('logits');
  }
}

/** A draw of a position along the last dim, as an int32. Give one of `probs` and `logits`. */
export class Categorical extends Distribution {
  /** Takes `probs`, `logits` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Categorical, 'probs' | 'logits', [probs: Given | null, logits: Given]>) {
    super(CATEGORICAL, args);
  }

  /** The weight of each class. They are scaled to sum to 1. */
  get probs(): Tensor {
    return this[PARAMETER]('probs', 1);
  }

  /** The logarithms of those weights. */
  get logits(): Tensor {
    return this[PARAMETER]('logits', 1);
  }
}

/** The Poisson distribution, of counts as floats. */
export class Poisson extends Distribution {
  /** Takes `rate` by position or by name, and `validateArgs` by name. */
  constructor(...args: Arguments<Poisson, 'rate', [rate: Given]>) {
    super(POISSON, args);
  }

  /** The mean. */
  get rate(): Tensor {
    return this[PARAMETER]('rate');
  }
}

// The optimizers whose update is one kernel. Their formulas and defaults are PyTorch's.
import { reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, option, readCall, real } from '../base/options.js';
import { FusedOptimizer, type Rule } from './fused.js';
import type { Groups, Parameters } from './groups.js';

interface CommonOptions {
  /** The learning rate; by default 0.001, or 0.01 for `RMSprop`. */
  lr?: number;
  /** How strongly the weights are pulled toward zero; by default 0, or 0.01 for `AdamW`. */
  weightDecay?: number;
  /** Climbs the loss instead. */
  maximize?: boolean;
}

const common = (lr: number, weightDecay = 0) => ({
  lr: real(lr),
  weightDecay: real(weightDecay),
  maximize: flag(false),
});

/** Options of `SGD`. */
export interface SGDOptions extends CommonOptions {
  /** The share of the last velocity that carries over; by default 0. */
  momentum?: number;
  /** The share of each gradient that is kept out of the velocity; by default 0. */
  dampening?: number;
  /** Uses Nesterov's momentum, which needs a `momentum` and no `dampening`. */
  nesterov?: boolean;
}

/**
 * Stochastic gradient descent, with momentum if asked.
 * @example
 * ```js
 * const w = wg.parameter(4);
 * const sgd = new wg.optim.SGD([w], { lr: 0.25 });
 * const loss = sgd.minimize(() => w.square());
 * console.log([loss.item(), w.item()]); // [16, 2]
 * ```
 */
export class SGD extends FusedOptimizer {
  constructor(parameters: Parameters | Groups<SGDOptions>, options?: SGDOptions, ...surplus: never[]) {
    super('SGD', parameters, options, (given) => {
      const table = { ...common(1e-3), momentum: real(0), dampening: real(0), nesterov: flag(false) };
      const settings = readCall('SGD', { parameters }, given, surplus, table);
      if (settings.nesterov && (!settings.momentum || settings.dampening))
        fail('Argument', 'SGD', 'nesterov needs a momentum, and no dampening');
      return { ...settings, kernel: 'sgd', moments: [settings.momentum ? 'momentum_buffer' : null, null, null] };
    });
  }
}

/** Options of `Adam` and `AdamW`. */
export interface AdamOptions extends CommonOptions {
  /** The decay of the gradient's moving mean, and of its moving mean square; by default [0.9, 0.999]. */
  betas?: readonly [number, number];
  /** Added to the divisor; by default 1e-8. */
  eps?: number;
  /** Divides by the root of the largest mean square so far. */
  amsgrad?: boolean;
}

function checkBetas(op: string, name: string, betas: unknown): number[] {
  const isBeta = (beta: unknown) => typeof beta === 'number' && beta >= 0 && beta < 1;
  if (Array.isArray(betas) && betas.length === 2 && isBeta(betas[0]) && isBeta(betas[1])) return betas;
  return reject(op, name, 'two numbers in [0, 1)', betas);
}

function adamRule(name: 'Adam' | 'AdamW', parameters: unknown, options: object | undefined, surplus: unknown[]): Rule {
  const decoupled = name === 'AdamW';
  const { betas, amsgrad, ...settings } = readCall(name, { parameters }, options, surplus, {
    ...common(1e-3, decoupled ? 1e-2 : 0),
    betas: option([0.9, 0.999], checkBetas),
    eps: real(1e-8),
    amsgrad: flag(false),
  });
  return {
    ...settings,
    beta1: betas[0],
    beta2: betas[1],
    decoupled,
    kernel: 'adam',
    moments: ['exp_avg', 'exp_avg_sq', amsgrad ? 'max_exp_avg_sq' : null],
  };
}

/**
 * Adam. Its weight decay is added to the gradient.
 * @example
 * ```js
 * const [x, y] = [wg.tensor([[0], [1], [2]]), wg.tensor([[1], [3], [5]])];
 * const model = new wg.nn.Linear(1, 1);
 * const adam = new wg.optim.Adam(model, { lr: 0.1 });
 * for (let i = 0; i < 500; i++) adam.minimize(() => wg.mseLoss(model.forward(x), y));
 * console.log(model.weight.item().toFixed(1)); // '2.0'
 * ```
 */
export class Adam extends FusedOptimizer {
  constructor(parameters: Parameters | Groups<AdamOptions>, options?: AdamOptions, ...surplus: never[]) {
    super('Adam', parameters, options, (given) => adamRule('Adam', parameters, given, surplus));
  }
}

/**
 * Adam whose weight decay, by default 0.01, shrinks the weights directly.
 * @example
 * ```js
 * const w = wg.parameter(10);
 * const adamW = new wg.optim.AdamW([w], { lr: 0.1, weightDecay: 0.5 });
 * adamW.minimize(() => w.square());
 * // The decay takes 5% of 10, and the first step of Adam takes `lr`.
 * console.log(w.item().toFixed(1)); // '9.4'
 * ```
 */
export class AdamW extends FusedOptimizer {
  constructor(parameters: Parameters | Groups<AdamOptions>, options?: AdamOptions, ...surplus: never[]) {
    super('AdamW', parameters, options, (given) => adamRule('AdamW', parameters, given, surplus));
  }
}

/** Options of `RMSprop`. */
export interface RMSpropOptions extends CommonOptions {
  /** The decay of the moving mean square; by default 0.99. */
  alpha?: number;
  /** Added to the divisor; by default 1e-8. */
  eps?: number;
  /** The share of the last velocity that carries over; by default 0. */
  momentum?: number;
  /** Divides by the root of the gradient's moving variance instead. */
  centered?: boolean;
}

/** Divides each gradient by the root of its moving mean square. */
export class RMSprop extends FusedOptimizer {
  constructor(parameters: Parameters | Groups<RMSpropOptions>, options?: RMSpropOptions, ...surplus: never[]) {
    super('RMSprop', parameters, options, (given) => {
      const { centered, ...settings } = readCall('RMSprop', { parameters }, given, surplus, {
        ...common(1e-2),
        alpha: real(0.99, 0, 1),
        eps: real(1e-8),
        momentum: real(0),
        centered: flag(false),
      });
      return {
        ...settings,
        kernel: 'rmsprop',
        moments: ['square_avg', settings.momentum ? 'momentum_buffer' : null, centered ? 'grad_avg' : null],
      };
    });
  }
}

// Limited-memory BFGS, on all the parameters as one vector. It takes the same steps as PyTorch's.

import { callNow, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, nullable, oneOf, option, readCall, real, type Settings, whole } from '../base/options.js';
import { type Compiled, jit } from '../compile/jit.js';
import { isComplex, partsOf } from '../engine/dtype.js';
import { unscoped, within } from '../memory/scopes.js';
import { cat, zeros } from '../ops/all.js';
import { assignAll, type Parameter, type State, transaction } from '../ops/state.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { refuseUnderJit } from '../tensor/tracing.js';
import type { Loss } from '../transforms/grad.js';
import type { StateDict } from '../tree/state-dict.js';
import type { Groups, Parameters } from './groups.js';
import { ALLOCATE, CHECK_COUNTS, DIFFERENTIATE, PARTS } from './internals.js';
import { strongWolfe } from './line-search.js';
import { type MinimizeOptions, Optimizer, readClipNorm } from './optimizer.js';

/** Options of `LBFGS`. */
export interface LBFGSOptions {
  /** By default 1. */
  lr?: number;
  /** How many iterations one `minimize` takes at most; by default 20. */
  maxIter?: number;
  /** It stops once it has evaluated the loss this often; by default `1.25 * maxIter`. */
  maxEval?: number | null;
  /** It stops once no element of the gradient is larger than this; by default 1e-7. */
  toleranceGrad?: number;
  /** It stops once the loss or the weights change by less than this; by default 1e-9. */
  toleranceChange?: number;
  /** How many past steps it remembers, at two values a weight each; by default 100. */
  historySize?: number;
  /** How to choose the length of a step. With `null`, the default, it is `lr`. */
  lineSearchFn?: 'strong_wolfe' | 'strongWolfe' | null;
  /**
   * Evaluates the loss and its gradient under `jit`. What `fn` closes over, apart from parameters and buffers, is then
   * fixed for as long as `minimize` is given that same function.
   */
  compile?: boolean;
}

const MOST_HISTORY = 10_000;
/** A step along which the loss curves less than this would spoil the estimate of the Hessian. */
const LEAST_CURVATURE = 1e-10;

const lbfgsTable = () => ({
  lr: real(1),
  maxIter: whole(20),
  maxEval: nullable(whole(null)),
  toleranceGrad: real(1e-7),
  toleranceChange: real(1e-9),
  historySize: whole(100, 1, MOST_HISTORY),
  lineSearchFn: nullable(option(null, oneOf('strong_wolfe'))),
  compile: flag(false),
});

/** The loss and its gradient at some weights. */
interface Point {
  loss: number;
  gradient: Tensor;
}

/** What `fn` gave, its gradient as one vector, and for each parameter whether the loss reaches it. */
type Evaluation<R = Loss> = [result: R, gradient: Tensor, reaches: boolean[]];

/** What one call of `minimize` works on. */
interface Problem {
  /** Of the weights as they are now. */
  evaluate(): Point;
  /** The loss alone. What computing it writes or draws is undone, and it counts as no evaluation. */
  peek(): number;
  evaluations: number;
  /** The parameters that the loss has reached. No other is written to. */
  reached: Set<Parameter>;
}

interface Memory {
  iterations: State;
  lastMove: State;
  lastGradient: State;
  /** How many pairs have ever entered the history, which is a ring. */
  remembered: State;
  history: { move: State; gradientChange: State }[];
}

const dot = (a: Tensor, b: Tensor): number => within('LBFGS', () => a.mul(b).sum().item());
const largest = (x: Tensor): number => (x.size ? within('LBFGS', () => x.abs().max().item()) : 0);

const asReals = (x: Tensor): Tensor => (isComplex(x.dtype) ? x.viewAsReal() : x);
const lossIn = (result: Loss): number => (isTensor(result) ? result : result[0]).item();

function checkFinite(what: string, value: number): void {
  if (Number.isFinite(value)) return;
  const advice = "If a step went too far, set lineSearchFn: 'strong_wolfe', or lower lr";
  fail('NonFinite', 'minimize', `LBFGS met ${what} of ${value}, so the weights are as before this call. ${advice}`);
}

/** A line search may try any point, but the weights may rest only on one that passes this. */
function checkPoint({ loss, gradient }: Point): void {
  checkFinite('a loss', loss);
  checkFinite('a gradient', largest(gradient));
}

/** Gives what `fn` gives, and puts back the state that it changed. */
function withoutEffects(fn: () => number): number {
  const done = { value: 0 };
  try {
    transaction('minimize', () => {
      done.value = within('minimize', fn);
      throw done;
    });
  } catch (error) {
    if (error !== done) throw error;
  }
  return done.value;
}

/** `x + factor * y`, which takes the place of `x`. */
function addScaled(x: Tensor, factor: number, y: Tensor): Tensor {
  const sum = within('LBFGS', () => x.add(y.mul(factor)));
  x.dispose();
  return sum;
}

/**
 * A quasi-Newton method, for losses that are the same at every call, such as that of a whole data set. One `minimize`
 * takes many iterations and calls `fn` in each. It gives what the first call gave. If it comes to a loss or a gradient
 * that is not finite, it throws `NonFinite`, and nothing has changed.
 * @example
 * ```js
 * const point = wg.parameter([0, 0], { dtype: 'float64' });
 * const lbfgs = new wg.optim.LBFGS([point], { lineSearchFn: 'strong_wolfe' });
 * lbfgs.minimize(() => point.sub(wg.tensor([3, -1])).square().sum());
 * console.log(point.round().toArray()); // [3, -1]
 * ```
 */
export class LBFGS extends Optimizer {
  readonly #settings: Settings<ReturnType<typeof lbfgsTable>>;
  readonly #memory: Memory;
  /** For the last function that `minimize` was given. */
  #compiled: { fn: () => Loss; evaluate: Compiled<[clipNorm: number | null], Evaluation> } | undefined;

  constructor(parameters: Parameters | Groups<LBFGSOptions>, options?: LBFGSOptions, ...surplus: never[]) {
    super('LBFGS', parameters, options, (given) => readCall('LBFGS', { parameters }, given, surplus, lbfgsTable()));
    this.#settings = this[PARTS][0].settings as Settings<ReturnType<typeof lbfgsTable>>;
    this.#memory = this[ALLOCATE]((add) => {
      if (this[PARTS].length > 1) fail('Argument', 'LBFGS', 'it moves all its weights as one, so it takes one group');
      const blank = this.#weights().zerosLike(); // the buffers share it until they are written
      return {
        iterations: add('n_iter', 0),
        lastMove: add('prev_step', blank),
        lastGradient: add('prev_flat_grad', blank),
        remembered: add('n_pairs', 0),
        history: Array.from({ length: this.#settings.historySize }, (_, i) => ({
          move: add(`old_stps.${i}`, blank),
          gradientChange: add(`old_dirs.${i}`, blank),
        })),
      };
    });
  }

  minimize<R extends Loss>(fn: () => R, options?: MinimizeOptions, ...surplus: never[]): R {
    refuseUnderJit('minimize', 'LBFGS, whose course depends on the values,');
    const clipNorm = readClipNorm(options, surplus);
    const compiled = this.#settings.compile ? this.#compile(fn) : undefined;
    const measure = (): [R, Point] => {
      const [result, gradient, reaches] = (compiled?.(clipNorm) ?? this.#evaluate(fn, clipNorm)) as Evaluation<R>;
      problem.evaluations++;
      for (const [i, parameter] of [...this.parameters.values()].entries())
        if (reaches[i]) problem.reached.add(parameter);
      return [result, { loss: lossIn(result), gradient }];
    };
    const problem: Problem = {
      evaluate: () => within('minimize', () => measure()[1]),
      peek: () => withoutEffects(() => lossIn(compiled ? compiled(clipNorm)[0] : callNow('minimize', fn))),
      evaluations: 0,
      reached: new Set(),
    };
    return within('minimize', () =>
      transaction('minimize', () => {
        const [result, first] = measure();
        if (first.gradient.dtype !== this.#memory.lastGradient.dtype)
          fail(
            'DType',
            'minimize',
            `the history of LBFGS is not ${first.gradient.dtype}. After to(), make a new optimizer`,
          );
        checkPoint(first);
        let point: Point | null = first;
        for (let left = this.#settings.maxIter; point && left > 0; left--) {
          const from: Point = point;
          point = within('minimize', () => this.#iterate(problem, from, left === 1));
          from.gradient.dispose();
        }
        return result;
      }),
    );
  }

  override dispose(): void {
    this.#compiled?.evaluate.dispose();
    this.#compiled = undefined;
    super.dispose();
  }

  /** @internal */
  protected [CHECK_COUNTS](record: Readonly<StateDict>): void {
    for (const name of ['n_iter', 'n_pairs']) checkWhole('loadStateDict', name, record[name].item(), 0);
  }

  #evaluate(fn: () => Loss, clipNorm: number | null): Evaluation {
    const [result, gradients] = this[DIFFERENTIATE](fn, clipNorm);
    const gradient = this.#join((p) => gradients.get(p) ?? zeros(p.shape, { dtype: p.dtype }));
    return [result, gradient, Array.from(this.parameters.values(), (parameter) => gradients.has(parameter))];
  }

  #compile(fn: () => Loss): (clipNorm: number | null) => Evaluation {
    if (this.#compiled && this.#compiled.fn === fn) return this.#compiled.evaluate;
    this.#compiled?.evaluate.dispose();
    this.#compiled = { fn, evaluate: unscoped(() => jit((clipNorm: number | null) => this.#evaluate(fn, clipNorm))) };
    return this.#compiled.evaluate;
  }

  /** Takes one step. Gives the point that it reaches, or `null` if there is no call for another. */
  #iterate(problem: Problem, from: Point, isLast: boolean): Point | null {
    const { maxIter, toleranceGrad, toleranceChange, lineSearchFn } = this.#settings;
    const maxEval = this.#settings.maxEval ?? Math.floor(1.25 * maxIter);
    const { iterations, lastMove, lastGradient } = this.#memory;
    if (largest(from.gradient) <= toleranceGrad) return null;

    const isFirst = iterations.item() === 0;
    if (!isFirst) this.#remember(from.gradient.sub(lastGradient));
    const direction = this.#direction(from.gradient);
    const slope = dot(from.gradient, direction);
    const scale = largest(direction);
    // Before there is any history, the gradient's size says nothing about how far to go.
    const [{ lr }] = this.groups;
    let t = isFirst ? lr * Math.min(1, 1 / from.gradient.abs().sum().item()) : lr;
    let to: Point | null = null;
    if (!(slope > -toleranceChange)) {
      const origin = this.#weights();
      const moveTo = (t: number) =>
        within('minimize', () => this.#write(origin.add(direction.mul(t)), problem.reached));
      if (lineSearchFn) {
        const attempt = (t: number) => {
          moveTo(t);
          const point = problem.evaluate();
          return { ...point, t, slope: dot(point.gradient, direction) };
        };
        const best = strongWolfe(
          attempt,
          { ...from, t: 0, slope },
          t,
          scale,
          Math.max(maxEval - problem.evaluations, 0),
        );
        [to, t] = [best, best.t];
      }
      checkFinite('a step', scale * t);
      moveTo(t);
      if (!lineSearchFn && !isLast) to = problem.evaluate();
      if (to) checkPoint(to);
      else checkFinite('a loss', problem.peek());
    }
    assignAll('minimize', [iterations, lastMove, lastGradient], [iterations.add(1), direction.mul(t), from.gradient]);
    const hasStalled = !to || scale * t <= toleranceChange || Math.abs(to.loss - from.loss) < toleranceChange;
    return hasStalled || problem.evaluations >= maxEval ? null : to;
  }

  #remember(gradientChange: Tensor): void {
    const { lastMove, remembered, history } = this.#memory;
    if (!(dot(gradientChange, lastMove) > LEAST_CURVATURE)) return;
    const slot = history[remembered.item() % history.length];
    assignAll('minimize', [slot.move, slot.gradientChange, remembered], [lastMove, gradientChange, remembered.add(1)]);
  }

  /** Minus the gradient, times the estimate of the inverse Hessian: the two-loop recursion. */
  #direction(gradient: Tensor): Tensor {
    const { remembered, history } = this.#memory;
    const count = remembered.item();
    let direction = gradient.neg();
    if (!count) return direction;
    const newestFirst = Array.from({ length: Math.min(count, history.length) }, (_, age) => {
      const { move, gradientChange } = history[(count - 1 - age) % history.length];
      const curvature = dot(move, gradientChange);
      const share = dot(move, direction) / curvature;
      direction = addScaled(direction, -share, gradientChange);
      return { move, gradientChange, curvature, share };
    });
    const [newest] = newestFirst;
    direction = direction.mul(newest.curvature / dot(newest.gradientChange, newest.gradientChange));
    for (const { move, gradientChange, curvature, share } of newestFirst.reverse())
      direction = addScaled(direction, share - dot(gradientChange, direction) / curvature, move);
    return direction;
  }

  #join(partOf: (parameter: Parameter) => Tensor): Tensor {
    return cat(Array.from(this.parameters.values(), (parameter) => asReals(partOf(parameter)).flatten()));
  }

  #weights(): Tensor {
    return this.#join((parameter) => parameter.detach());
  }

  #write(weights: Tensor, targets: Set<Parameter>): void {
    const values = new Map<Parameter, Tensor>();
    let start = 0;
    for (const parameter of this.parameters.values()) {
      const end = start + parameter.size * partsOf(parameter.dtype);
      if (targets.has(parameter)) {
        const own = weights.slice(0, start, end);
        const value = isComplex(parameter.dtype) ? own.reshape([parameter.size, 2]).viewAsComplex() : own;
        values.set(parameter, value.reshape(parameter.shape));
      }
      start = end;
    }
    assignAll('minimize', [...values.keys()], [...values.values()]);
  }
}

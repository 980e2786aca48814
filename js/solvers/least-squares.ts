// Levenberg-Marquardt as Moré gave it: Gauss-Newton steps within a trust region, in unknowns that are scaled by the norms of
// the Jacobian's columns. One SVD of the Jacobian serves every damping, and the covariance too.
import { callNow, checkFunction } from '../base/checks.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { readOptions, real, whole } from '../base/options.js';
import { type DType, isFloat } from '../engine/dtype.js';
import { wasm } from '../engine/engine.js';
import { svd } from '../linalg/index.js';
import { within } from '../memory/scopes.js';
import { cat, where, zerosLike } from '../ops/all.js';
import { fromData } from '../tensor/from-data.js';
import { addressOf, type Tensor } from '../tensor/tensor.js';
import { jacfwd, jacrev } from '../transforms/jacobians.js';
import { Structure } from '../tree/structure.js';
import { openUnknowns } from './unknowns.js';

/** Options of `leastSquares`. */
export interface LeastSquaresOptions {
  /** How many steps it tries at most; by default 2,000. */
  maxIter?: number;
  /** It has converged once a full step would change the cost or the unknowns by less than this share; by default 1e-14. */
  tolerance?: number;
}

/** What `leastSquares` gives. */
export interface LeastSquaresResult<X = Tensor> {
  /** The best unknowns that were found, in a tree like `x0`. */
  x: X;
  /** The sum of the squares of the residuals there. */
  cost: number;
  /** Whether `x` is a stationary point, within the tolerance or as nearly as rounding allows. */
  converged: boolean;
  /** How many steps were tried. */
  iterations: number;
  /**
   * `inv(JᵀJ) * cost / (residuals - unknowns)`, over the elements of `x` in order. The roots of its diagonal are the
   * standard errors. It is Infinity for an unknown that the residuals do not determine.
   */
  covariance: Tensor;
}

const OP = 'leastSquares';
const epsilonOf = (dtype: DType): number => (dtype === 'float32' ? 2 ** -23 : 2 ** -52);
const lengthOf = (numbers: number[]): number => numbers.reduce((length, x) => Math.hypot(length, x), 0);
const join = (tensors: Tensor[]): Tensor => cat(tensors.map((tensor) => tensor.flatten().to('float64')));

/** The problem near `x`, as the SVD of its scaled Jacobian: `J / scale = U diag(singular) Vh`. */
interface Model {
  x: Tensor;
  cost: number;
  scale: Tensor;
  /** The norm of `x * scale`. */
  extent: number;
  Vh: Tensor;
  /** Those that are lost in rounding are 0. */
  singular: number[];
  /** The residuals along the columns of U. */
  along: number[];
}

/** The step that minimises the model with this damping, along the rows of Vh. */
const stepOf = ({ singular, along }: Model, damping: number): number[] =>
  singular.map((s, i) => s && (-s * along[i]) / (s * s + damping));

/** How much the model says that a step lowers the cost. */
const gainOf = ({ singular, along }: Model, step: number[]): number =>
  step.reduce((sum, p, i) => sum - singular[i] * p * (2 * along[i] + singular[i] * p), 0);

/** Raises the damping until the step nearly fits, by Newton's method on the reciprocal of its length. */
function stepWithin(model: Model, radius: number): number[] {
  for (let damping = 0; ; ) {
    const step = stepOf(model, damping);
    const length = lengthOf(step);
    if (!(length > 1.1 * radius)) return step;
    const slope = lengthOf(step.map((p, i) => p && p / length / Math.sqrt(model.singular[i] ** 2 + damping))) ** 2;
    damping += (length / radius - 1) / slope;
  }
}

function covarianceOf({ cost, scale, Vh, singular }: Model, residuals: number): Tensor {
  const known = Vh.slice(0, 0, singular.filter(Boolean).length);
  const root = known.div(fromData(OP, singular.filter(Boolean), { dtype: 'float64' }).unsqueeze(1)).div(scale);
  const freedom = residuals - scale.size;
  // An unknown is determined if its axis lies in the span of the known directions.
  const isKnown = known
    .square()
    .sum(0)
    .gt(freedom > 0 ? 1 - 1e-8 : Infinity);
  return where(isKnown.logicalAnd(isKnown.unsqueeze(1)), root.T.matmul(root).mul(cost / freedom), Infinity);
}

/** Forward mode takes a pass for each unknown, which is the fewest. But a custom op may have only a backward rule. */
function jacobianOf(residuals: (x: Tensor) => Tensor, x: Tensor): Tensor {
  try {
    return jacfwd(residuals)(x);
  } catch (error) {
    if (!(error instanceof VjpRefusal && error.kind === 'NotDerived')) throw error;
    return jacrev(residuals)(x);
  }
}

/**
 * Minimises the sum of the squares of `f(x)` by Levenberg-Marquardt, from `x0`. Both are trees. It finds a local minimum,
 * and needs float64 for more than a few digits. Its course depends on the values, so it runs under no transform.
 * @example
 * ```js
 * const double = (values) => wg.tensor(values, { dtype: 'float64' });
 * const [t, y] = [double([0, 1, 2, 3]), double([8, 4, 2, 1])];
 * const residuals = ({ a, k }) => t.mul(k).exp().mul(a).sub(y);
 * const { x, converged } = wg.solvers.leastSquares(residuals, { a: double(1), k: double(0) });
 * console.log([converged, x.k.item().toFixed(3)]); // [true, '-0.693']
 * ```
 */
export function leastSquares<X = Tensor>(
  f: (x: X) => unknown,
  x0: X,
  options?: LeastSquaresOptions,
  ...surplus: never[]
): LeastSquaresResult<X> {
  checkFunction(OP, 'f', f);
  const { maxIter, tolerance } = readOptions(OP, options, surplus, { maxIter: whole(2000, 0), tolerance: real(1e-14) });
  return within(OP, () => {
    const tree = openUnknowns(OP, 'x', x0, isFloat);
    let epsilon = Math.max(...new Set(tree.tensors.map(({ dtype }) => epsilonOf(dtype))));
    const unjoin = (x: Tensor) => {
      const parts = x.split(tree.tensors.map(({ size }) => size));
      return tree.rebuild(tree.tensors.map(({ shape, dtype }, i) => parts[i].reshape(shape).to(dtype))) as X;
    };
    const residualsAt = (x: Tensor): Tensor => {
      const { tensors, paths } = new Structure(OP, 'data', callNow(OP, f, unjoin(x)), 'f(x)');
      if (!tensors.some(({ size }) => size))
        fail('Argument', OP, 'f must give the residuals, as a tensor or a tree of them');
      for (const [i, { dtype }] of tensors.entries()) {
        if (!isFloat(dtype)) fail('DType', OP, `${paths[i]} must be float32 or float64, but is ${dtype}`);
        epsilon = Math.max(epsilon, epsilonOf(dtype));
      }
      return join(tensors);
    };
    /** Gives nothing if the Jacobian is not finite. A scale never shrinks, so an unknown that loses its effect stays put. */
    const modelAt = (x: Tensor, r: Tensor, cost: number, lastScale: Tensor): Model | undefined => {
      const J = jacobianOf(residualsAt, x);
      const norms = J.square().sum(0).sqrt().maximum(lastScale);
      if (!norms.isfinite().all().item()) return undefined;
      const scale = where(norms.gt(0), norms, 1);
      const { U, S, Vh } = svd(J.div(scale), { fullMatrices: false });
      const singular = [...S.data()].map((s, _, [largest]) => (s > 4 * epsilon * largest ? s : 0));
      return { x, cost, scale, extent: x.mul(scale).norm().item(), Vh, singular, along: [...r.matmul(U).data()] };
    };

    const start = join(tree.tensors.map((tensor) => tensor.detach()));
    const first = residualsAt(start);
    if (!wasm.has_values(addressOf(OP, first)))
      fail(
        'Trace',
        OP,
        'its course depends on the values, so it cannot run under jit or vmap, or in a loop or a branch',
      );
    if ([first, ...tree.tensors].some((tensor) => wasm.is_tracked(addressOf(OP, tensor))) && !wasm.is_unwatched()) {
      const why = 'its result has no derivative';
      throw new VjpRefusal('NotDerived', OP, 'x', why, `${why}. Call it outside the transform, or on detached tensors`);
    }
    const firstCost = first.square().sum().item();
    if (!Number.isFinite(firstCost)) fail('NonFinite', OP, `the cost at x0 is ${firstCost}. Start where f is finite`);
    let model =
      modelAt(start, first, firstCost, zerosLike(start)) ??
      fail('NonFinite', OP, 'the Jacobian at x0 is not finite. Start where f is smooth');

    const isAtMinimum = () => {
      const full = stepOf(model, 0);
      return gainOf(model, full) <= tolerance * model.cost || lengthOf(full) <= tolerance * model.extent;
    };
    const isStalled = () => !(radius > epsilon * Math.max(model.extent, Math.sqrt(model.cost)));
    /** Whether the gradient is no more than the rounding of the cost, or of the residuals, would explain. */
    const isFlat = () =>
      lengthOf(model.along.map((r, i) => r * model.singular[i])) <=
      Math.cbrt(epsilon) * Math.sqrt(model.cost) + 100 * epsilon * model.extent;

    // The first step may be as long as x0, unless that is too near 0 for the cost to show it.
    let radius = model.extent > Math.sqrt(epsilon * firstCost) ? model.extent : Math.sqrt(firstCost);
    let iterations = 0;
    for (; iterations < maxIter && !isAtMinimum() && !isStalled(); iterations++) {
      const last = model;
      const step = stepWithin(last, radius);
      const next = within(OP, () => {
        const x = last.x.add(fromData(OP, step, { dtype: 'float64' }).matmul(last.Vh).div(last.scale));
        const r = residualsAt(x);
        const cost = r.square().sum().item();
        return cost < last.cost ? modelAt(x, r, cost, last.scale) : undefined;
      });
      const agreement = next ? (last.cost - next.cost) / gainOf(last, step) : 0;
      if (agreement < 0.25) radius = lengthOf(step) / 4;
      else if (agreement > 0.75) radius = Math.max(radius, 2 * lengthOf(step));
      if (!next) continue;
      model = next;
      for (const tensor of [last.x, last.scale, last.Vh]) tensor.dispose();
    }
    const converged = isAtMinimum() || (isStalled() && isFlat());
    const covariance = covarianceOf(model, first.size).to(tree.tensors[0].dtype);
    return { x: unjoin(model.x), cost: model.cost, converged, iterations, covariance };
  });
}

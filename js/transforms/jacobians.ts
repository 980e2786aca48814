// Whole Jacobians: one of the two products, mapped over a basis.
import { fail } from '../base/errors.js';
import { isComplex, isDifferentiable } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { complex } from '../ops/complex.js';
import { eye } from '../ops/making.js';
import { checkLimits } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Given, Mirror } from '../tree/gradient-types.js';
import { checkGradCall, type GradOptions, type Source } from './arguments.js';
import type { Chosen } from './grad.js';
import { Linearization } from './linearization.js';
import { moveDim, vmap } from './vmap.js';
import type { ZeroOptions } from './zeros.js';

/** For one output and one source, the block of shape `[...output, ...source]`. */
type Blocks = (linear: Linearization, zeros: ZeroOptions) => (output: number, source: Source) => Tensor | null;

/**
 * Maps `product` over each unit vector in the shape of `like`, put at position `at` among `count` directions. If that is
 * complex, a second result is for the imaginary units.
 */
function overBasis<T>(like: Tensor, at: number, count: number, product: (directions: (Tensor | null)[]) => T): T[] {
  const basis = eye(like.size, { dtype: like.dtype }).reshape([like.size, ...like.shape]);
  const mapped = vmap((unit: Tensor) => product(Array.from({ length: count }, (_, i) => (i === at ? unit : null))));
  return (isComplex(like.dtype) ? [basis, complex(0, basis.real())] : [basis]).map((units) => mapped(units) as T);
}

const joined = ([real, imag]: (Tensor | null | undefined)[] = []) => (real && imag ? complex(real, imag) : real);

const block = (flat: Tensor, output: Tensor, source: Source): Tensor =>
  flat.reshape([...output.shape, ...source.tensor.shape]);

const byRows: Blocks = (linear, zeros) => {
  const { outputs } = linear;
  const hasFloats = outputs.some((output) => isDifferentiable(output.dtype));
  const rows = outputs.map((output, i) =>
    hasFloats && !isDifferentiable(output.dtype)
      ? null
      : overBasis(output, i, outputs.length, (cotangents) => linear.pull(cotangents, zeros)),
  );
  return (output, source) => {
    const found = joined(rows[output]?.map((row) => row.get(source)));
    return found ? block(found, outputs[output], source) : null;
  };
};

const byColumns: Blocks = (linear, zeros) => {
  const { sources } = linear.call;
  const columns = new Map(
    sources.map((source, i) => [
      source,
      overBasis(source.tensor, i, sources.length, (tangents) => linear.push(tangents, zeros)),
    ]),
  );
  return (output, source) => {
    const found = joined(columns.get(source)?.map((column) => column[output]));
    return found ? block(moveDim(found, 0, found.ndim - 1), linear.outputs[output], source) : null;
  };
};

function jacobian(
  op: string,
  blocks: Blocks,
  f: (...args: never[]) => unknown,
  options: GradOptions | undefined,
  surplus: unknown[],
) {
  const { argnums, ...zeros } = checkGradCall(op, f, options, surplus);
  return (...args: unknown[]) =>
    within(op, () => {
      const [linear] = Linearization.of(op, f, args, argnums);
      try {
        for (const { shape, dtype } of linear.outputs) {
          for (const { tensor } of linear.call.sources) {
            checkLimits(op, [...shape, ...tensor.shape], 4);
            if (isComplex(dtype) && isComplex(tensor.dtype))
              fail('DType', op, 'from complex to complex, an entry needs four numbers. Use viewAsReal() on one side');
          }
        }
        const blockAt = blocks(linear, zeros);
        return linear.out.mirror(
          linear.outputs.map((_, output) => linear.call.mirror((source) => blockAt(output, source))),
        );
      } finally {
        linear.free();
      }
    }) as never;
}

/** @inline */
type Argnums = number | readonly number[];

/**
 * The Jacobian by reverse mode, a row at a time: best for few outputs. Its shape is `[...out, ...in]`; for trees it is a
 * tree like the output, of trees like the argument.
 * @example
 * ```js
 * const jacobian = wg.jacrev((x) => x.square())(wg.tensor([1, 3]));
 * console.log(jacobian.toArray()); // [[2, 0], [0, 6]]
 * ```
 */
export function jacrev<Args extends unknown[] = Tensor[], R = Tensor, const Which extends Argnums = 0>(
  f: (...args: Args) => R,
  options?: GradOptions<Which>,
  ...surplus: never[]
): (...args: Given<Args>) => Mirror<R, Chosen<Args, Which>> {
  return jacobian('jacrev', byRows, f as never, options, surplus);
}

/** The Jacobian by forward mode, a column at a time: best for few inputs. It has the form of `jacrev`'s. */
export function jacfwd<Args extends unknown[] = Tensor[], R = Tensor, const Which extends Argnums = 0>(
  f: (...args: Args) => R,
  options?: GradOptions<Which>,
  ...surplus: never[]
): (...args: Given<Args>) => Mirror<R, Chosen<Args, Which>> {
  return jacobian('jacfwd', byColumns, f as never, options, surplus);
}

/**
 * The second derivatives, of shape `[...out, ...in, ...in]`. Both passes are reverse, so a custom op needs no `jvp`.
 * @example
 * ```js
 * const f = (x) => x.sum().square();
 * console.log(wg.hessian(f)(wg.tensor([1, 3])).toArray()); // [[2, 2], [2, 2]]
 * ```
 */
export function hessian<Args extends unknown[] = Tensor[], R = Tensor, const Which extends Argnums = 0>(
  f: (...args: Args) => R,
  options?: GradOptions<Which>,
  ...surplus: never[]
): (...args: Given<Args>) => Mirror<Mirror<R, Chosen<Args, Which>>, Chosen<Args, Which>> {
  const first = jacobian('hessian', byRows, f as never, options, surplus);
  // The first pass has refused what it must. A slope that is piecewise constant has a true second derivative of zero.
  return jacobian('hessian', byRows, first, { ...options, allowZero: true }, surplus);
}

// Products of a function's Jacobian with a vector, from either side.
import { checkArguments, checkNoMore, checkOptions } from '../base/checks.js';
import { isDifferentiable } from '../engine/dtype.js';
import { disposable, within } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { fitDirection } from '../tree/direction.js';
import type { ArgumentGradient, Direction, Gradient, Taken } from '../tree/gradient-types.js';
import { Linearization } from './linearization.js';
import { checkZeros, ZERO_OPTIONS, type ZeroOptions } from './zeros.js';

/** A function that holds a tape. It is freed with its scope, by `dispose()`, or once it is forgotten. */
export type Holding<F> = F &
  Disposable & {
    /** Frees what the function holds. It is safe to repeat. */
    dispose(): void;
  };

/** Options of a pullback and of `jvp`. */
export interface ProductOptions extends ZeroOptions {}

type Directions<Args> = { [I in keyof Args]: Direction<Args[I]> };

const zerosOf = (op: string, options: ProductOptions | undefined): ZeroOptions =>
  checkZeros(op, checkOptions(op, options, ZERO_OPTIONS));

function holding<F extends object>(linear: Linearization, fn: F): Holding<F> {
  linear.freeOnceForgotten();
  return disposable(fn, () => linear.free());
}

function pull(linear: Linearization, cotangent: unknown, zeros?: ZeroOptions): unknown {
  const { op, out, outputs } = linear;
  linear.checkLive();
  const cotangents = out
    .align(cotangent, 'the cotangent')
    .map((given, i) => fitDirection(op, `the cotangent of ${out.paths[i] || 'the output'}`, given, outputs[i]));
  // Beside float outputs, whole numbers just ride along. Alone, they are followed to say why there is no gradient.
  const hasFloats = outputs.some((output) => isDifferentiable(output.dtype));
  const gradients = linear.pull(
    cotangents.map((given, i) => (hasFloats && !isDifferentiable(outputs[i].dtype) ? null : given)),
    zeros,
  );
  return linear.call.mirror((source) => gradients.get(source));
}

function push(linear: Linearization, tangents: readonly unknown[], zeros?: ZeroOptions): unknown {
  linear.checkLive();
  return linear.out.mirror(linear.push(linear.call.align(linear.op, tangents), zeros));
}

/**
 * Calls `f`, and gives `[out, pullback]`. The pullback turns a cotangent of `out` into one gradient for each primal, and is reusable.
 * @example
 * ```js
 * const [y, pullback] = wg.vjp((x) => x.square(), wg.tensor([1, 2]));
 * const [gradient] = pullback(wg.tensor([1, 10]));
 * console.log([y.toArray(), gradient.toArray()]); // [[1, 4], [2, 40]]
 * ```
 */
export function vjp<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: NoInfer<Taken<Args>>) => R,
  ...primals: Args
): [
  R,
  Holding<(cotangent: Direction<R>, options?: ProductOptions) => { [I in keyof Args]: ArgumentGradient<Args[I]> }>,
] {
  return within('vjp', () => {
    const [linear, out] = Linearization.of('vjp', f as never, primals, 'all');
    return [out, holding(linear, pullbackOf(linear))] as never;
  });
}

const pullbackOf =
  (linear: Linearization) =>
  (cotangent: unknown, options?: ProductOptions, ...surplus: unknown[]) => {
    checkNoMore('vjp', surplus);
    return within('vjp', () => pull(linear, cotangent, zerosOf('vjp', options)));
  };

/** Calls `f`, and gives `[out, pushforward]`. That turns one tangent for each primal into the tangent of `out`, and is reusable. */
export function linearize<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: NoInfer<Taken<Args>>) => R,
  ...primals: Args
): [R, Holding<(...tangents: Directions<Args>) => Gradient<R>>] {
  return within('linearize', () => {
    const [linear, out] = Linearization.of('linearize', f as never, primals, 'all');
    return [out, holding(linear, pushforwardOf(linear))] as never;
  });
}

const pushforwardOf =
  (linear: Linearization) =>
  (...tangents: unknown[]) =>
    within('linearize', () => push(linear, tangents));

/**
 * Forward mode: gives `[f(...primals), how it changes along the tangents]`.
 * @example
 * ```js
 * const [x, direction] = [wg.tensor([1, 2]), wg.tensor([1, 0])];
 * const [y, change] = wg.jvp((x) => x.square(), [x], [direction]);
 * console.log([y.toArray(), change.toArray()]); // [[1, 4], [2, 0]]
 * ```
 */
export function jvp<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: NoInfer<Taken<Args>>) => R,
  primals: readonly [...Args],
  tangents: Readonly<Directions<NoInfer<Args>>>,
  options?: ProductOptions,
  ...surplus: never[]
): [R, Gradient<R>] {
  checkNoMore('jvp', surplus);
  checkArguments('jvp', 'primals', primals);
  checkArguments('jvp', 'tangents', tangents);
  const zeros = zerosOf('jvp', options);
  return within('jvp', () => {
    const [linear, out] = Linearization.of('jvp', f as never, primals, 'all');
    try {
      return [out, push(linear, tangents, zeros)] as never;
    } finally {
      linear.free();
    }
  });
}

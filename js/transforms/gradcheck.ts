// Checks reverse mode against central differences, in float64.
import { callNow, checkArguments, checkFunction, checkNoMore, checkNumber, checkOptions } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { isDifferentiable, partsOf, widened } from '../engine/dtype.js';
import { wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { isParameter, parameter } from '../ops/state.js';
import { fromData } from '../tensor/from-data.js';
import { getRandomState, setRandomState } from '../tensor/random.js';
import { exchange, peek, type Tensor } from '../tensor/tensor.js';
import type { Taken } from '../tree/gradient-types.js';
import { Structure } from '../tree/structure.js';
import { Linearization } from './linearization.js';

/** Options of `gradcheck`. */
export interface GradcheckOptions {
  /** The step of the differences; by default 1e-6. */
  eps?: number;
  /** The largest `maxError` that is ok; by default 1e-5. */
  tolerance?: number;
}

/** What `gradcheck` found. */
export interface GradcheckResult {
  /** Whether `maxError` is within the tolerance. */
  ok: boolean;
  /** The largest |gradient - difference| / max(1, |difference|) over the whole Jacobian. */
  maxError: number;
}

const OP = 'gradcheck';
const floats = (tensors: readonly Tensor[]): Tensor[] => tensors.filter((tensor) => isDifferentiable(tensor.dtype));
const MOST_ELEMENTS = 2 ** 20;

const valuesOf = (tensors: readonly Tensor[]): number[] =>
  floats(tensors).flatMap((tensor) =>
    tensor.size > MOST_ELEMENTS
      ? fail('Limit', OP, `a tensor may have ${MOST_ELEMENTS} elements at most`)
      : Array.from(tensor.data()),
  );

/** The arguments as a function of one list of numbers. */
class Point {
  readonly #structure: Structure;
  readonly #variables: Tensor[];

  constructor(args: readonly unknown[]) {
    const tensors = args.map((arg) => (typeof arg === 'number' ? fromData(OP, arg, { dtype: 'float64' }) : arg));
    this.#structure = new Structure(OP, 'gradient', tensors);
    this.#variables = [...new Set(floats(this.#structure.tensors))].filter(
      (leaf) => leaf.requiresGrad || !isParameter(leaf),
    );
  }

  get values(): number[] {
    return valuesOf(this.#variables);
  }

  /** Calls `use` with the variables at these values, and with the same call as a function of them. */
  at<T>(
    values: readonly number[],
    f: (...args: unknown[]) => unknown,
    use: (call: (variables: Tensor[]) => unknown, variables: Tensor[]) => T,
  ): T {
    let next = 0;
    const moved = this.#variables.map(({ shape, size, dtype }) => {
      const start = next;
      next += size * partsOf(dtype);
      return fromData(OP, values.slice(start, next), { shape, dtype: widened(dtype) });
    });
    // A parameter may be reached through its module or a closure, so for a while its own handle leads to a float64 twin.
    const twins = this.#variables.map((variable, i) => (isParameter(variable) ? parameter(moved[i]) : null));
    const originals = twins.map((twin, i) => twin && exchange(this.#variables[i], peek(twin)));
    const call = (given: Tensor[]) =>
      f(
        ...(this.#structure.rebuild(
          this.#structure.tensors.map((leaf) => given[this.#variables.indexOf(leaf)] ?? leaf),
        ) as unknown[]),
      );
    try {
      return use(
        call,
        moved.map((tensor, i) => (twins[i] ? this.#variables[i] : tensor)),
      );
    } finally {
      originals.forEach((address, i) => {
        if (address) exchange(this.#variables[i], address);
        twins[i]?.dispose();
      });
    }
  }
}

/** A scope in which the float32 tensors that `f` closes over neither clash with the float64 ones nor round them. */
function inFloat64<T>(fn: () => T): T {
  const wasOn = wasm.prefer_float64(true);
  try {
    return within(OP, fn);
  } finally {
    wasm.prefer_float64(wasOn);
  }
}

/** One row for each number in the outputs. The pullback runs on plain values, so custom rules may read them. */
function rowsByReverse(call: (variables: Tensor[]) => unknown, variables: Tensor[]): number[][] {
  const [linear] = Linearization.of(OP, call, [variables], 0);
  try {
    return linear.outputs.flatMap(({ shape, size, dtype }, output) =>
      Array.from({ length: isDifferentiable(dtype) ? size * partsOf(dtype) : 0 }, (_, element) =>
        within(OP, () => {
          const unit = fromData(OP, new Float64Array(size * partsOf(dtype)).fill(1, element, element + 1), {
            shape,
            dtype,
          });
          const gradients = linear.pull(linear.outputs.map((_, i) => (i === output ? unit : null)));
          return valuesOf([...gradients.values()] as Tensor[]);
        }),
      ),
    );
  } finally {
    linear.free();
  }
}

/**
 * Compares the Jacobian of `f` by all the float tensors in `args` with central differences, all in float64. Every call of
 * `f` draws the same random numbers. It calls `f` twice for each element, so keep the arguments small.
 * @example
 * ```js
 * const wrong = wg.customOp({ name: 'wrong', forward: wg.sin, backward: (g) => [g] });
 * console.log(wg.gradcheck(wg.sin, [wg.tensor([1, 2])]).ok); // true
 * console.log(wg.gradcheck(wrong, [wg.tensor([1, 2])]).ok); // false
 * ```
 */
export function gradcheck<Args extends unknown[] = Tensor[]>(
  f: (...args: NoInfer<Taken<Args>>) => unknown,
  args: readonly [...Args],
  options?: GradcheckOptions,
  ...surplus: never[]
): GradcheckResult {
  checkNoMore(OP, surplus);
  checkFunction(OP, 'f', f);
  checkArguments(OP, 'args', args);
  const { eps = 1e-6, tolerance = 1e-5 } = checkOptions(OP, options, ['eps', 'tolerance']);
  checkNumber(OP, 'eps', eps, Number.MIN_VALUE);
  checkNumber(OP, 'tolerance', tolerance);
  const random = getRandomState();
  const repeatable = (...given: unknown[]) => {
    setRandomState(random);
    return callNow(OP, f, ...(given as Taken<Args>));
  };

  return inFloat64(() => {
    const point = new Point(args);
    const { values } = point;
    const rows = point.at(values, repeatable, rowsByReverse);
    if (!values.length || !rows.length)
      fail(
        'Argument',
        OP,
        'there is nothing to check: both the arguments and the result need a float tensor with elements',
      );
    const outputsAt = (element: number, step: number) =>
      within(OP, () =>
        point.at(
          values.map((value, i) => (i === element ? value + step : value)),
          repeatable,
          (call, variables) => valuesOf(new Structure(OP, 'gradient', call(variables)).tensors),
        ),
      );
    let maxError = 0;
    for (let element = 0; element < values.length; element++) {
      const [above, below] = [outputsAt(element, eps), outputsAt(element, -eps)];
      rows.forEach((row, i) => {
        const difference = (above[i] - below[i]) / (2 * eps);
        maxError = Math.max(maxError, Math.abs(row[element] - difference) / Math.max(1, Math.abs(difference)));
      });
    }
    return { ok: maxError <= tolerance, maxError };
  });
}

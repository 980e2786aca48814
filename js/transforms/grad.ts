// The gradient of a scalar function.
import { checkNoMore, describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { derivativeOrThrow } from '../tensor/refusals.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import type { Flow } from '../tensor/transfer.js';
import type { ArgumentGradient, Given } from '../tree/gradient-types.js';
import { Aux } from '../tree/structure.js';
import { checkGradCall, Differentiated, type GradOptions, type Source, unitSeed } from './arguments.js';
import { withTrace } from './trace.js';

/** What a differentiated function returns: a scalar tensor, alone or with something that rides along. */
export type Loss = Tensor | readonly [Tensor, Aux];

/**
 * The gradient for `argnums`: that of one argument, or an array of them. It goes by another name inside, so that where
 * transforms nest, TypeScript does not infer `argnums` from the type that the outer one expects.
 */
export type Chosen<Args extends readonly unknown[], Argnums> = Argnums extends infer Which
  ? Which extends number
    ? ArgumentGradient<Args[Which]>
    : { -readonly [I in keyof Which]: ArgumentGradient<Args[Which[I] & number]> }
  : never;

/** Marks a value as riding along: inside a tree it has no gradient, and beside a loss it is passed through. */
export function aux<T>(value: T, ...surplus: never[]): Aux<T> {
  checkNoMore('aux', surplus);
  return new Aux(value);
}

function lossIn(op: string, result: unknown): Tensor {
  const loss = Array.isArray(result) && result.length === 2 && result[1] instanceof Aux ? result[0] : result;
  if (isTensor(loss)) return loss;
  return fail(
    'Argument',
    op,
    `the function must return a scalar tensor, or [scalar, wg.aux(anything)], but gave ${describe(result)}`,
  );
}

/** What a sweep needs of a call: the tensors that it is by, and a way to run it on the tape. */
export type Recordable = Pick<Differentiated, 'sources' | 'record'>;

/** Calls `f`, and gives what it returned and what the sweep found. Call it inside a scope. */
export function backpropagate<R>(
  op: string,
  f: (...args: never[]) => R,
  call: Recordable,
  isForAStep = false,
  strongZeros = false,
): [result: R, flowAt: (source: Source) => Flow, metPrecomputed: boolean] {
  return withTrace(op, 'tape', (tape) => {
    if (isForAStep) wasm.trace_for_a_step(tape.address);
    // Only the tape holds the intermediates after this, so each can go as soon as the sweep has passed it.
    const result = call.record(tape, (...args) => within(op, () => f(...args)));
    const loss = lossIn(op, result);
    const seed = unitSeed(op, loss, 'Reduce it with sum() or mean(), or use vjp() or jacrev()');
    const flows = tape.reverse(
      [[loss, seed]],
      call.sources.map((source) => source.tensor),
      strongZeros,
      true,
    );
    return [result, (source) => flows.get(source.tensor.key) as Flow, tape.metPrecomputed];
  });
}

function differentiate(
  op: string,
  f: (...args: never[]) => unknown,
  options: GradOptions | undefined,
  surplus: unknown[],
) {
  const { argnums, allowZero, strongZeros } = checkGradCall(op, f, options, surplus);
  return (args: unknown[]): [unknown, unknown] => {
    const call = new Differentiated(op, args, argnums);
    const [result, flowAt] = backpropagate(op, f, call, false, strongZeros);
    return [result, call.mirror((source) => derivativeOrThrow(flowAt(source), () => source.name, allowZero))];
  };
}

/**
 * Turns `f` into a function that gives `[what f returned, the gradient]`.
 * @example
 * ```js
 * const f = (x) => x.square().sum();
 * const [value, gradient] = wg.valueAndGrad(f)(wg.tensor([3, 4]));
 * console.log([value.item(), gradient.toArray()]); // [25, [6, 8]]
 * ```
 */
export function valueAndGrad<
  Args extends unknown[] = Tensor[],
  R extends Loss = Tensor,
  const Argnums extends number | readonly number[] = 0,
>(
  f: (...args: Args) => R,
  options?: GradOptions<Argnums>,
  ...surplus: never[]
): (...args: Given<Args>) => [R, Chosen<Args, Argnums>] {
  const run = differentiate('valueAndGrad', f as never, options, surplus);
  return (...args) => within('valueAndGrad', () => run(args)) as never;
}

/**
 * Turns `f` into a function that gives its gradient, in the form of the differentiated argument.
 * @example
 * ```js
 * console.log(wg.grad((x) => x.pow(3))(2).item()); // 12
 *
 * const loss = ({ w, b }) => w.mul(3).add(b).square();
 * const { w, b } = wg.grad(loss)({ w: wg.tensor(1), b: wg.tensor(2) });
 * console.log([w.item(), b.item()]); // [30, 10]
 * ```
 */
export function grad<Args extends unknown[] = Tensor[], const Argnums extends number | readonly number[] = 0>(
  f: (...args: Args) => Loss,
  options?: GradOptions<Argnums>,
  ...surplus: never[]
): (...args: Given<Args>) => Chosen<Args, Argnums> {
  const run = differentiate('grad', f as never, options, surplus);
  return (...args) => within('grad', () => run(args)[1]) as never;
}

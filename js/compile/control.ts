// Loops and branches. Their functions run once, on placeholders, and src/control/ makes one node of what they applied.
import { callNow, checkFunction, describe, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, readOptions, whole } from '../base/options.js';
import { widened } from '../engine/dtype.js';
import { check, wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { fromData } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { receiveTensors, send } from '../tensor/transfer.js';
import { type Trace, withTrace } from '../transforms/trace.js';
import { type Node, Structure } from '../tree/structure.js';
import { control } from '../wasm/families.js';
import { linker } from '../wasm/family.js';
import { linkGenerator } from './codegen.js';

const linkControl = /* @__PURE__ */ linker(control);

/** A long loop has code generated outside jit too. Its last bits must not depend on whether jit has been used before. */
function link(op: string) {
  linkGenerator(op);
  return linkControl(op);
}

const MOST_STEPS = 2 ** 31 - 1;

/** Options of `scan`. */
export interface ScanOptions {
  /** How many iterations there are. It is needed only where `xs` holds no tensor. */
  length?: number;
  /** Goes from the last row to the first. Row `i` of `ys` still belongs to row `i` of `xs`. */
  reverse?: boolean;
  /** Makes the memory of a gradient grow as the square root of the length, for one more forward pass. */
  checkpoint?: boolean;
}

/** Options of `whileLoop`. */
export interface WhileLoopOptions {
  /** A loop that needs more iterations than this throws `Limit`. Reverse mode needs it. */
  maxSteps?: number;
}

/** Under gradcheck, one float64 operand makes a result float64. So what must keep its dtype is made that from the start. */
function open(op: string, value: unknown, path: string): Structure {
  const tree = new Structure(op, 'data', value, path);
  if (!wasm.prefers_float64()) return tree;
  const wide = tree.tensors.map((x) => (x.dtype === widened(x.dtype) ? x : x.to(widened(x.dtype))));
  return new Structure(op, 'data', tree.rebuild(wide), path);
}

const contentOf = (node: Node, { tensors }: Structure): unknown =>
  node.kind === 'tensor' ? tensors[node.index] : node.value;

/** The tensors of `other` in the order of `model`'s. `names` say where each tree came from, should they differ. */
export function alike(model: Structure, other: Structure, names: [string, string], advice: string): Tensor[] {
  const found: Tensor[] = [];
  const refuse = (kind: 'Argument' | 'Shape' | 'DType', path: string, first: string, second: string, more = '') =>
    fail(kind, model.op, `${path} is ${first} ${names[0]}, but ${second} ${names[1]}. ${advice}${more}`);
  const visit = (a: Node, b: Node): void => {
    const [x, y] = [contentOf(a, model), contentOf(b, other)];
    if (isTensor(x) && isTensor(y)) {
      if (`${x.shape}` !== `${y.shape}`)
        refuse('Shape', a.path, `of shape ${showShape(x.shape)}`, `of shape ${showShape(y.shape)}`);
      if (x.dtype !== y.dtype) refuse('DType', a.path, x.dtype, y.dtype);
      found.push(y);
    } else if (a.kind === 'branch' && b.kind === 'branch' && a.container === b.container) {
      const counterparts = new Map(b.children);
      for (const [key, child] of a.children) {
        visit(child, counterparts.get(key) ?? refuse('Argument', child.path, 'there', 'missing'));
        counterparts.delete(key);
      }
      for (const { path } of counterparts.values()) refuse('Argument', path, 'missing', 'there');
    } else if (!Object.is(x, y)) {
      const hasNumber = typeof x === 'number' || typeof y === 'number';
      refuse('Argument', a.path, describe(x), describe(y), hasNumber ? '. Only tensors can vary: use wg.tensor()' : '');
    }
  };
  visit(model.root, other.root);
  return found;
}

function nextCarry(first: Structure, next: unknown): Tensor[] {
  const after = open(first.op, next, first.root.path);
  return alike(first, after, ['at first', 'after a step'], 'It must keep its structure, shapes and dtypes');
}

function checkPredicate(op: string, name: string, given: unknown): Tensor {
  if (typeof given === 'boolean') return fromData(op, given, { dtype: 'bool' });
  if (!isTensor(given)) return reject(op, name, 'a bool tensor', given);
  if (given.dtype !== 'bool')
    fail('DType', op, `${name} must be bool, but is ${given.dtype}. Make it with a comparison such as gt(0)`);
  if (given.size !== 1) {
    const advice = 'Reduce it with any() or all(), or choose element by element with where()';
    fail('Shape', op, `${name} must have one element, but has the shape ${showShape(given.shape)}. ${advice}`);
  }
  return given.ndim ? given.reshape([]) : given;
}

/** Gives `use` a trace for code that may never run, so that not even what it does to its closures is computed. */
const withDeferringTrace = <T>(op: string, use: (staging: Trace) => T): T =>
  withTrace(op, 'staging', (staging) => {
    link(op).defer(staging.address);
    return use(staging);
  });

function placeholdersFor(staging: Trace, carries: Tensor[], rows: Tensor[] = []): Tensor[] {
  const { begin_loop } = link(staging.op);
  send(staging.op, [...carries, ...rows]);
  check(staging.op, begin_loop(staging.address, carries.length, rows.length));
  return receiveTensors();
}

function lengthOf({ tensors, paths }: Structure, given: number | null): number {
  const length = given ?? tensors[0]?.shape[0];
  tensors.forEach(({ shape }, i) => {
    if (!shape.length) fail('Shape', 'scan', `${paths[i]} is a scalar, so it has no rows to scan`);
    if (shape[0] !== length)
      fail(
        'Shape',
        'scan',
        `${paths[i]} has ${shape[0]} rows, but ${given === null ? `${paths[0]} has` : 'length is'} ${length}`,
      );
  });
  return length ?? fail('Argument', 'scan', 'xs holds no tensor, so the number of iterations is open. Pass { length }');
}

/**
 * A loop over the rows of `xs`, as in JAX: `f(carry, x)` gives `[carry, y]`, and the result is the last carry and the
 * stacked `y`s. All are trees, and `xs` and `y` may be `null`. `f` is traced once, so it cannot read its arguments'
 * values or write state.
 * @example
 * ```js
 * const add = (sum, x) => [sum.add(x), sum.add(x)];
 * const [total, sums] = wg.scan(add, wg.tensor(0), wg.tensor([1, 2, 3]));
 * console.log([total.item(), sums.toArray()]); // [6, [1, 3, 6]]
 * ```
 */
export function scan<Carry, X, Y>(
  f: (carry: Carry, x: X) => readonly [Carry, Y],
  init: Carry,
  xs?: X,
  options?: ScanOptions,
  ...surplus: never[]
): [Carry, Y] {
  const op = 'scan';
  checkFunction(op, 'f', f);
  const table = { length: whole(null, 0, MOST_STEPS), reverse: flag(false), checkpoint: flag(false) };
  const { length: given, reverse, checkpoint } = readOptions(op, options, surplus, table);
  return within(op, () => {
    const carry = open(op, init, 'carry');
    const rows = new Structure(op, 'data', xs ?? null, 'xs');
    const [length, carries] = [lengthOf(rows, given), carry.tensors.length];
    return withTrace(op, 'staging', (staging) => {
      const inside = placeholdersFor(staging, carry.tensors, rows.tensors);
      const [next, ys] = staging.run(() => {
        const pair: unknown = callNow(op, f, carry.rebuild(inside) as Carry, rows.rebuild(inside.slice(carries)) as X);
        if (!Array.isArray(pair) || pair.length !== 2)
          return fail('Argument', op, `f must return [carry, y], where y may be null, but gave ${describe(pair)}`);
        return [nextCarry(carry, pair[0]), new Structure(op, 'data', pair[1], 'y')] as const;
      });
      send(op, [...next, ...ys.tensors]);
      check(op, link(op).scan(staging.address, carries, carries + ys.tensors.length, length, reverse, checkpoint));
      const outputs = receiveTensors();
      return [carry.rebuild(outputs) as Carry, ys.rebuild(outputs.slice(carries)) as Y];
    });
  });
}

/**
 * Gives `ifTrue(...operands)` or `ifFalse(...operands)`. Both are traced, and must give trees of the same structure,
 * shapes and dtypes. Only the chosen one runs, and the other's NaN never reaches a value or a gradient.
 * @example
 * ```js
 * const root = wg.jit((x) => wg.cond(x.gt(0), wg.sqrt, wg.neg, x));
 * console.log([root(wg.tensor(9)).item(), root(wg.tensor(-9)).item()]); // [3, 9]
 * ```
 */
export function cond<Operands extends unknown[], R>(
  predicate: Tensor | boolean,
  ifTrue: (...operands: Operands) => R,
  ifFalse: (...operands: Operands) => R,
  ...operands: Operands
): R {
  const op = 'cond';
  checkFunction(op, 'ifTrue', ifTrue);
  checkFunction(op, 'ifFalse', ifFalse);
  const traced = <T>(branch: typeof ifTrue, use: (staging: Trace, result: Structure) => T): T =>
    withDeferringTrace(op, (staging) => {
      const result = staging.run(() => open(op, callNow(op, branch, ...operands), 'result'));
      return use(staging, result);
    });
  return within(op, () => {
    const choice = checkPredicate(op, 'the predicate', predicate);
    return traced(ifTrue, (first, result) =>
      traced(ifFalse, (second, other) => {
        const advice = 'Both must give the same structure, shapes and dtypes';
        send(op, [choice, ...result.tensors, ...alike(result, other, ['from ifTrue', 'from ifFalse'], advice)]);
        check(op, link(op).cond(first.address, second.address, result.tensors.length));
        return result.rebuild(receiveTensors()) as R;
      }),
    );
  });
}

/**
 * Replaces the state by `body(state)` for as long as `test(state)` is true, and gives the last one. The state is a
 * tree. Both functions are traced once, so they cannot read its values or write parameters or buffers.
 * @example
 * ```js
 * const power = wg.whileLoop((x) => x.lt(100), (x) => x.mul(2), wg.tensor(1));
 * console.log(power.item()); // 128
 * ```
 */
export function whileLoop<S>(
  test: (state: S) => Tensor,
  body: (state: S) => S,
  init: S,
  options?: WhileLoopOptions,
  ...surplus: never[]
): S {
  const op = 'whileLoop';
  checkFunction(op, 'test', test);
  checkFunction(op, 'body', body);
  const { maxSteps } = readOptions(op, options, surplus, { maxSteps: whole(null, 0, MOST_STEPS) });
  return loopWhile(op, test, body, init, maxSteps);
}

/** A `whileLoop` whose errors name `op`. */
export function loopWhile<S>(
  op: 'whileLoop' | 'odeint',
  test: (state: S) => Tensor,
  body: (state: S) => S,
  init: S,
  maxSteps: number | null,
): S {
  return within(op, () => {
    const state = open(op, init, 'state');
    const traced = <R, T>(fn: (state: S) => R, use: (staging: Trace, result: R) => T): T =>
      withDeferringTrace(op, (staging) => {
        const inside = placeholdersFor(staging, state.tensors);
        return use(
          staging,
          staging.run(() => fn(state.rebuild(inside) as S)),
        );
      });
    const judge = (now: S): Tensor => {
      const verdict: unknown = callNow(op, test, now);
      // A JS boolean cannot depend on the state, so the loop would never start or never end.
      return isTensor(verdict)
        ? checkPredicate(op, 'what test gives', verdict)
        : reject(op, 'what test gives', 'a bool tensor', verdict);
    };
    const step = (now: S) => nextCarry(state, callNow(op, body, now));
    return traced(judge, (testing, verdict) =>
      traced(step, (stepping, next) => {
        send(op, [verdict, ...next]);
        const carries = state.tensors.length;
        check(op, link(op).while_loop(testing.address, stepping.address, carries, maxSteps ?? -1, op === 'odeint'));
        return state.rebuild(receiveTensors()) as S;
      }),
    );
  });
}

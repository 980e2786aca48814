// Functions that stand on the tape as one node: checkpoints and custom ops.
import { checkFunction, checkNoMore, checkOptions, checkText, describe, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { isDifferentiable, realOf } from '../engine/dtype.js';
import { check, wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { lockInScope } from '../spill/sweep.js';
import { fromData } from '../tensor/from-data.js';
import { addressOf, isTensor, share, type Tensor } from '../tensor/tensor.js';
import { receiveTensors, send } from '../tensor/transfer.js';
import { Structure } from '../tree/structure.js';
import { audited } from './anomaly.js';
import { CapturedScope } from './captured-scope.js';
import { type Backward, type Jvp, type Outputs, type Rules, registerRules } from './rules.js';
import { withTrace } from './trace.js';

/**
 * The outputs of one node all require a gradient if one does, and have no values if one has none. So results that differ
 * in that go on different nodes, and constants on none.
 */
function byNode(results: Tensor[]): Tensor[][] {
  const groups: Tensor[][] = [[], [], [], []];
  for (const result of results) {
    const address = addressOf('checkpoint', result);
    groups[(wasm.is_tracked(address) ? 2 : 0) + (wasm.has_values(address) ? 0 : 1)].push(result);
  }
  return groups.slice(1).filter((group) => group.length);
}

/**
 * Trades time for memory: `f` becomes one node, which saves only what went in, closures included.
 * The backward pass computes the rest again, from the same values and random draws, and writes no state.
 * @example
 * ```js
 * const block = wg.checkpoint((x) => x.square().add(1).square());
 * console.log(wg.grad(block)(2).item()); // 40
 * ```
 */
export function checkpoint<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: Args) => R,
  ...surplus: never[]
): (...args: Args) => R {
  checkNoMore('checkpoint', surplus);
  checkFunction('checkpoint', 'f', f);
  return (...args) =>
    within('checkpoint', () =>
      withTrace('checkpoint', 'capture', (capture) => {
        const outputs = new Structure(
          'checkpoint',
          'data',
          capture.run(() => f(...args)),
        );
        const values = outputs.tensors.map((tensor) => share(addressOf('checkpoint', tensor)));
        const recorded = new Map<Tensor, Tensor>();
        for (const group of byNode(values)) {
          send('checkpoint', group);
          check('checkpoint', wasm.checkpoint(capture.address, group.length));
          for (const [j, output] of receiveTensors().entries()) recorded.set(group[j], output);
        }
        return outputs.rebuild(values.map((value) => recorded.get(value) ?? value)) as R;
      }),
    );
}

/** What `customOp` makes an op from. */
export interface CustomOpDefinition<Out extends Outputs = Tensor> {
  /** Shown on tapes and in errors. */
  name: string;
  /** Computes the output, or an array of them. What it does is not differentiated, and it may read its inputs' values except under `vmap`. */
  forward: (...inputs: Tensor[]) => Out;
  /** The rule for reverse mode. Written with ops, it can be differentiated in its turn. */
  backward?: Backward<Out>;
  /** The rule for forward mode. */
  jvp?: Jvp<Out>;
}

/** Handles of the op's own on its operands. A number takes the dtype of the float tensors beside it. */
function inputsOf(name: string, args: readonly unknown[]): Tensor[] {
  const dtype = args.filter(isTensor).find((arg) => isDifferentiable(arg.dtype))?.dtype;
  return args.map((arg, i) => {
    if (isTensor(arg)) return share(addressOf(name, arg));
    return typeof arg === 'number'
      ? fromData(name, arg, { dtype: dtype && realOf(dtype) })
      : reject(name, `argument ${i}`, 'a tensor or a number', arg);
  });
}

/**
 * Makes an op with derivative rules of the caller's own.
 * @example
 * ```js
 * const roundThrough = wg.customOp({
 *   name: 'roundThrough',
 *   forward: (x) => x.round(),
 *   backward: (cotangent) => [cotangent],
 * });
 * console.log(wg.grad((x) => roundThrough(x).mul(5))(1.3).item()); // 5
 * ```
 */
export function customOp<Out extends Outputs = Tensor>(
  definition: CustomOpDefinition<Out>,
  ...surplus: never[]
): (...inputs: (Tensor | number)[]) => Out {
  checkNoMore('customOp', surplus);
  const {
    name: given = 'customOp',
    backward,
    jvp,
    ...rest
  } = checkOptions('customOp', definition, ['name', 'forward', 'backward', 'jvp']);
  const name = checkText('customOp', 'name', given) || 'customOp';
  const forward = checkFunction('customOp', 'forward', rest.forward) as CustomOpDefinition<Out>['forward'];
  if (backward !== undefined) checkFunction('customOp', 'backward', backward);
  if (jvp !== undefined) checkFunction('customOp', 'jvp', jvp);
  const rules = { name, backward, jvp, captured: CapturedScope.here() } as Rules;

  return (...args) =>
    within(name, () => {
      const inputs = inputsOf(name, args);
      const aliases = inputs.map((input) => input.detach()); // so that an input is told from a closure over it
      for (const alias of aliases) lockInScope(name, alias);
      return withTrace(name, 'capture', (capture) => {
        // detectAnomaly judges the op by its output.
        const result = audited(false, () => capture.run(() => forward(...inputsOf(name, aliases))));
        const isList = Array.isArray(result);
        const results: unknown[] = isList ? Array.from(result) : [result];
        if (!results.length || !results.every(isTensor))
          fail('Argument', name, `forward must return a tensor or an array of them, but gave ${describe(result)}`);
        send(name, [...results, ...inputs, ...aliases], name);
        const number = registerRules(rules, isList);
        check(name, wasm.custom_op(capture.address, number, !!backward, !!jvp, inputs.length, results.length));
        const outputs = receiveTensors();
        return (isList ? outputs : outputs[0]) as Out;
      });
    });
}

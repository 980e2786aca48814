// Functions that stand on the tape as one node: checkpoints and custom ops.
import { checkFunction, checkNoMore, checkOptions, checkText, describe, reject } from '../checks.js';
import { isFloat } from '../dtype.js';
import { check, wasm } from '../engine.js';
import { fail } from '../errors.js';
import { fromData } from '../from-data.js';
import { send } from '../mail.js';
import { within } from '../owners.js';
import { fixInScope } from '../spill/sweep.js';
import { Structure } from '../structure.js';
import { addressOf, adopt, isTensor, share, type Tensor } from '../tensor.js';
import { type Trace, withTrace } from '../trace.js';
import { audited } from './anomaly.js';
import { type Backward, enrol, type Jvp, type Rules } from './rules.js';
import { Surroundings } from './surroundings.js';

/** Records `result`, which was computed under `capture` from the aliases of `inputs`, as one node. */
function asOneNode(
  capture: Trace,
  result: Tensor,
  rules?: Rules,
  inputs: Tensor[] = [],
  aliases: Tensor[] = [],
): Tensor {
  const { op, address } = capture;
  send(op, [result, ...inputs, ...aliases], op);
  return adopt(
    check(op, wasm.subroutine(address, rules ? enrol(rules) : 0, !!rules?.backward, !!rules?.jvp, inputs.length)),
  );
}

/**
 * Trades time for memory: `f` becomes one node for each tensor that it returns, which saves only what went in, closures
 * included. The backward pass computes the rest again, from the same values and random draws, and writes no state.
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
        return outputs.rebuild(outputs.tensors.map((output) => asOneNode(capture, output))) as R;
      }),
    );
}

/** What `customOp` makes an op from. */
export interface CustomOpDefinition {
  /** Shown on tapes and in errors. */
  name: string;
  /** Computes the output. What it does is not differentiated, and it may read its inputs' values except under `vmap`. */
  forward: (...inputs: Tensor[]) => Tensor;
  /** The rule for reverse mode. Written with ops, it can be differentiated in its turn. */
  backward?: Backward;
  /** The rule for forward mode. */
  jvp?: Jvp;
}

/** Handles of the op's own on its operands. A number takes the dtype of the float tensors beside it. */
function inputsOf(name: string, args: readonly unknown[]): Tensor[] {
  const dtype = args.filter(isTensor).find((arg) => isFloat(arg.dtype))?.dtype;
  return args.map((arg, i) => {
    if (isTensor(arg)) return share(addressOf(name, arg));
    return typeof arg === 'number'
      ? fromData(name, arg, { dtype })
      : reject(name, `argument ${i}`, 'a tensor or a number', arg);
  });
}

/** Makes an op with derivative rules of the caller's own. */
export function customOp(
  definition: CustomOpDefinition,
  ...surplus: never[]
): (...inputs: (Tensor | number)[]) => Tensor {
  checkNoMore('customOp', surplus);
  const {
    name: given = 'customOp',
    backward,
    jvp,
    ...rest
  } = checkOptions('customOp', definition, ['name', 'forward', 'backward', 'jvp']);
  const name = checkText('customOp', 'name', given) || 'customOp';
  const forward = checkFunction('customOp', 'forward', rest.forward) as CustomOpDefinition['forward'];
  if (backward !== undefined) checkFunction('customOp', 'backward', backward);
  if (jvp !== undefined) checkFunction('customOp', 'jvp', jvp);
  const rules = { name, backward, jvp, surroundings: Surroundings.here() };

  return (...args) =>
    within(name, () => {
      const inputs = inputsOf(name, args);
      const aliases = inputs.map((input) => input.detach()); // so that an input is told from a closure over it
      for (const alias of aliases) fixInScope(name, alias);
      return withTrace(name, 'capture', (capture) => {
        // detectAnomaly judges the op by its output.
        const result = audited(false, () => capture.run(() => forward(...inputsOf(name, aliases))));
        if (!isTensor(result)) fail('Argument', name, `forward must return a tensor, but gave ${describe(result)}`);
        return asOneNode(capture, result, rules, inputs, aliases);
      });
    });
}

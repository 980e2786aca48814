// Derivative rules that callers write in JS, and the imports through which the engine calls them.
import { callNow, describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { onYield } from '../base/on-yield.js';
import { type Address, check, guard, wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { zerosLike } from '../ops/making.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { receiveTensors, send } from '../tensor/transfer.js';
import { fitDirection } from '../tree/direction.js';
import type { CapturedScope } from './captured-scope.js';
import { watchingReads } from './reads.js';
import { retainRules } from './trace.js';
import { vmap } from './vmap.js';

/**
 * What a custom op gives. Its rules get and give cotangents and tangents in the same form.
 * @inline
 */
export type Outputs = Tensor | Tensor[];

/**
 * Gives what the cotangent adds to the gradient of each input. `null` says that the rule leaves an input out.
 * @inline
 */
export type Backward<Out extends Outputs = Tensor> = (
  cotangent: Out,
  inputs: Tensor[],
  output: Out,
) => readonly (Tensor | number | null)[];

/**
 * Gives the tangent of the output, from one for each input.
 * @inline
 */
export type Jvp<Out extends Outputs = Tensor> = (
  tangents: Tensor[],
  inputs: Tensor[],
  output: Out,
) => Out extends Tensor ? Tensor | number : readonly (Tensor | number | null)[];

export interface Rules {
  name: string;
  backward?: Backward<Outputs>;
  jvp?: Jvp<Outputs>;
  /** The scope that they were defined in. */
  captured?: CapturedScope;
}

interface Registration {
  rules: Rules | WeakRef<Rules>;
  captured: CapturedScope | undefined;
  /** Whether the op gave an array. */
  isList: boolean;
}

const registered = new Map<number, Registration>();
let lastNumber = 0;

/**
 * A rule may close over its own tape, which could then never be garbage collected. So when the program yields, the
 * references here become weak, and only the traces that need a rule keep it alive. They are not weak from the start,
 * because a new WeakRef keeps its target until the next yield, even if the engine is done with it.
 */
const weakenRules = /* @__PURE__ */ onYield(() => {
  for (const entry of registered.values())
    if (!(entry.rules instanceof WeakRef)) entry.rules = new WeakRef(entry.rules);
});

/** Gives the rules a number. The engine says when it is done with it. */
export function registerRules(rules: Rules, isList = false): number {
  do lastNumber = (lastNumber % (2 ** 31 - 1)) + 1;
  while (registered.has(lastNumber));
  registered.set(lastNumber, { rules, captured: rules.captured, isList });
  rules.captured?.retain();
  retainRules(rules);
  weakenRules();
  return lastNumber;
}

/** A rule may leave a gradient as it was broadcast, as the built-in ones do. */
function sumTo(gradient: Tensor, { shape }: Tensor): Tensor {
  const added = gradient.ndim - shape.length;
  const fits = added >= 0 && shape.every((extent, dim) => extent === 1 || extent === gradient.shape[added + dim]);
  const dims = gradient.shape.flatMap((extent, dim) => (dim < added || extent !== shape[dim - added] ? [dim] : []));
  return fits && dims.length ? gradient.sum(dims).reshape(shape) : gradient;
}

function runBackward(
  { name, backward }: Rules,
  cotangent: Outputs,
  inputs: Tensor[],
  output: Outputs,
): (Tensor | null)[] {
  const given: unknown = callNow(name, backward as Backward<Outputs>, cotangent, [...inputs], output);
  if (!Array.isArray(given) || given.length !== inputs.length) {
    return fail(
      'Argument',
      name,
      `backward must return an array with an entry for each of the ${inputs.length} inputs, but gave ${describe(given)}`,
    );
  }
  return inputs.map((input, i) => {
    const gradient: unknown = given[i];
    return fitDirection(
      name,
      `the gradient of input ${i} from backward`,
      isTensor(gradient) ? sumTo(gradient, input) : gradient,
      input,
    );
  });
}

function runJvp({ name, jvp }: Rules, tangents: Tensor[], inputs: Tensor[], output: Outputs): Tensor | Tensor[] {
  const given: unknown = callNow(
    name,
    jvp as Jvp<Outputs>,
    tangents,
    [...inputs],
    isTensor(output) ? output : [...output],
  );
  if (isTensor(output)) return fitDirection(name, 'the tangent from jvp', given ?? undefined, output) as Tensor;
  if (!Array.isArray(given) || given.length !== output.length) {
    const expected = `an array with an entry for each of the ${output.length} outputs`;
    return fail('Argument', name, `jvp must return ${expected}, but gave ${describe(given)}`);
  }
  return output.map((y, j) => fitDirection(name, `the tangent of output ${j} from jvp`, given[j], y) ?? zerosLike(y));
}

/** The rules of the op that vmap makes of a custom one. */
function forBatch(rules: Rules, axes: (0 | null)[]): Rules {
  return {
    ...rules,
    backward: vmap((...args: Parameters<Backward<Outputs>>) => runBackward(rules, ...args), { inAxes: [0, axes, 0] }),
    jvp: vmap((...args: Parameters<Jvp<Outputs>>) => runJvp(rules, ...args), { inAxes: [axes, axes, 0] }),
  };
}

/** Runs `respond` on the rules and on the tensors that the engine posted. */
const host = (number: number, respond: (rules: Rules, isList: boolean, posted: (Tensor | null)[]) => number): number =>
  guard(() => {
    const { rules: held, isList } = registered.get(number) as Registration;
    const rules = held instanceof WeakRef ? (held.deref() as Rules) : held;
    return within(rules.name, () => respond(rules, isList, receiveTensors()));
  });

export const hostImports = {
  rule: (number: number, isForward: number, inputCount: number, answers: Address): number =>
    host(number, (rules, isList, posted) => {
      const inputs = posted.splice(0, inputCount) as Tensor[];
      const outputs = posted.splice(0, isForward ? posted.length - inputCount : posted.length / 2) as Tensor[];
      const directions = (isForward ? inputs : outputs).map((like, k) => posted[k] ?? zerosLike(like));
      const inForm = (tensors: Tensor[]) => (isList ? [...tensors] : tensors[0]);
      const given = watchingReads(rules.name, { inputs, outputs }, () =>
        isForward
          ? [runJvp(rules, directions, inputs, inForm(outputs))].flat()
          : runBackward(rules, inForm(directions), inputs, inForm(outputs)),
      );
      send(rules.name, given);
      return check(rules.name, wasm.answer(answers, given.length));
    }),
  batched: (number: number): number =>
    host(number, (rules, isList, posted) => {
      const axes = posted.map((input) => (input ? 0 : null));
      return registerRules(forBatch(rules, axes), isList);
    }),
  forget: (number: number): void => {
    registered.get(number)?.captured?.release();
    registered.delete(number);
  },
};

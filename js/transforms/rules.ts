// Derivative rules that callers write in JS, and the imports through which the engine calls them.
import { callNow, describe } from '../checks.js';
import { type Address, check, guard, wasm } from '../engine.js';
import { fail } from '../errors.js';
import { receive, send } from '../mail.js';
import { onYield } from '../on-yield.js';
import { zerosLike } from '../ops/making.js';
import { within } from '../owners.js';
import { isTensor, type Tensor } from '../tensor.js';
import { entrust } from '../trace.js';
import { fitDirection } from './arguments.js';
import { watchingReads } from './reads.js';
import type { Surroundings } from './surroundings.js';
import { vmap } from './vmap.js';

/**
 * Gives what the cotangent adds to the gradient of each input. `null` says that the rule leaves an input out.
 * @inline
 */
export type Backward = (cotangent: Tensor, inputs: Tensor[], output: Tensor) => readonly (Tensor | number | null)[];

/**
 * Gives the tangent of the output, from one for each input.
 * @inline
 */
export type Jvp = (tangents: Tensor[], inputs: Tensor[], output: Tensor) => Tensor | number;

export interface Rules {
  name: string;
  backward?: Backward;
  jvp?: Jvp;
  /** Where they were defined. */
  surroundings?: Surroundings;
}

interface Enrolment {
  rules: Rules | WeakRef<Rules>;
  surroundings: Surroundings | undefined;
}

const enrolled = new Map<number, Enrolment>();
let lastNumber = 0;

/**
 * A rule may close over its own tape, which could then never be forgotten. So when the program yields, rules are left to
 * the traces that need them. A WeakRef that was made any sooner would keep every rule until then, used or not.
 */
const loosenRules = /* @__PURE__ */ onYield(() => {
  for (const entry of enrolled.values()) if (!(entry.rules instanceof WeakRef)) entry.rules = new WeakRef(entry.rules);
});

/** Gives the rules a number. The engine says when it is done with it. */
export function enrol(rules: Rules): number {
  do lastNumber = (lastNumber % (2 ** 31 - 1)) + 1;
  while (enrolled.has(lastNumber));
  enrolled.set(lastNumber, { rules, surroundings: rules.surroundings });
  rules.surroundings?.retain();
  entrust(rules);
  loosenRules();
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
  cotangent: Tensor,
  inputs: Tensor[],
  output: Tensor,
): (Tensor | null)[] {
  const given: unknown = callNow(name, backward as Backward, cotangent, [...inputs], output);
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

function runJvp({ name, jvp }: Rules, tangents: Tensor[], inputs: Tensor[], output: Tensor): Tensor {
  const given = callNow(name, jvp as Jvp, tangents, inputs, output);
  return fitDirection(name, 'the tangent from jvp', given ?? undefined, output) as Tensor;
}

/** The rules of the op that vmap makes of a custom one. */
function forBatch(rules: Rules, axes: (0 | null)[]): Rules {
  return {
    ...rules,
    backward: vmap((...args: Parameters<Backward>) => runBackward(rules, ...args), { inAxes: [0, axes, 0] }),
    jvp: vmap((...args: Parameters<Jvp>) => runJvp(rules, ...args), { inAxes: [axes, axes, 0] }),
  };
}

/** Runs `respond` on the rules and on the tensors that the engine posted. */
const host = (number: number, respond: (rules: Rules, posted: (Tensor | null)[]) => number): number =>
  guard(() => {
    const held = (enrolled.get(number) as Enrolment).rules;
    const rules = held instanceof WeakRef ? (held.deref() as Rules) : held;
    return within(rules.name, () =>
      respond(
        rules,
        receive().map((flow) => flow.value),
      ),
    );
  });

function answer({ name }: Rules, list: Address, tensors: (Tensor | null)[]): number {
  send(name, tensors);
  return check(name, wasm.answer(list, tensors.length));
}

export const hostImports = {
  backward: (number: number, list: Address): number =>
    host(number, (rules, posted) => {
      const inputs = posted as Tensor[];
      const [output, cotangent] = inputs.splice(-2);
      const run = () => runBackward(rules, cotangent, inputs, output);
      return answer(rules, list, watchingReads(rules.name, { inputs, outputs: [output] }, run));
    }),
  jvp: (number: number, list: Address): number =>
    host(number, (rules, posted) => {
      const count = (posted.length - 1) / 2;
      const inputs = posted.slice(0, count) as Tensor[];
      const tangents = inputs.map((input, i) => posted[count + 1 + i] ?? zerosLike(input));
      const output = posted[count] as Tensor;
      const run = () => [runJvp(rules, tangents, inputs, output)];
      return answer(rules, list, watchingReads(rules.name, { inputs, outputs: [output] }, run));
    }),
  batched: (number: number): number =>
    host(number, (rules, posted) =>
      enrol(
        forBatch(
          rules,
          posted.map((input) => (input ? 0 : null)),
        ),
      ),
    ),
  forget: (number: number): void => {
    enrolled.get(number)?.surroundings?.release();
    enrolled.delete(number);
  },
};

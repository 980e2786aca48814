// In the worker: one gradient by reverse mode, by forward mode and by finite differences.
import * as wg from 'wengert';
import { type Preview, previewOf } from '../tape/preview';
import { orRefusal } from '../tape/snapshot';
import type { State } from './state';
import { type Question, Subject, type Tensors } from './subject';

export type CompareRequest = Question & Pick<State, 'h' | 'precision'>;

export interface Cost {
  /** Runs of the program. */
  passes: number;
  /** Calls of the engine's kernels, and their arithmetic, as its profiler counts them. */
  ops: number;
  flops: number;
}

export interface Method extends Cost {
  /** For each input of `wrt`: its gradient, or the kind of the refusal. */
  gradients: (Preview | string)[];
  /** The largest distance from the reference; `null` where there is nothing to compare. */
  error: number | null;
}

export interface Comparison {
  wrt: string[];
  /** How many numbers are differentiated by, and how many of those were tried one at a time. */
  elements: number;
  tried: number;
  /** The precision of the reverse pass that errors are measured from. */
  reference: State['precision'];
  reverse: Method;
  forward: Method;
  differences: Method;
}

type Answer = wg.Tensor | wg.VjpRefusal;

/** The two slow methods try as many elements as fit in each of these. */
const BUDGET: Cost = { passes: 512, ops: 30_000, flops: 3e8 };

/** These draw other numbers in float64, which makes the program another function. */
const RANDOM_FLOATS = ['rand', 'randn'];

/** Runs `fn`, and adds what it took to `cost`, as if it were done `times` times. */
function counted<T>(cost: Cost, times: number, fn: () => T): T {
  const { result, ops } = wg.profile(fn);
  cost.passes += times;
  for (const { calls, flops } of ops) {
    cost.ops += times * calls;
    cost.flops += times * flops;
  }
  return result;
}

const noCost = (): Cost => ({ passes: 0, ops: 0, flops: 0 });

/** Equal infinities agree. There is no distance from a NaN. */
function largestError(answers: Answer[], references: Answer[]): number | null {
  const errors = answers.flatMap((answer, i) => {
    const reference = references[i];
    if (answer instanceof wg.VjpRefusal || reference instanceof wg.VjpRefusal) return [];
    const truth = reference.data();
    return [...answer.data()].flatMap((value, at) =>
      Number.isNaN(truth[at]) ? [] : value === truth[at] ? 0 : Math.abs(value - truth[at]),
    );
  });
  return errors.length ? errors.reduce((most, error) => Math.max(most, error)) : null;
}

export function compare({ h, precision, ...question }: CompareRequest): Comparison {
  const subject = new Subject(question);
  const { output, wrt } = subject;
  const inputs = subject.inputs(precision);

  function f(given: Tensors): wg.Tensor {
    const y = subject.run(given)[output];
    return y.ndim ? y.sum() : y;
  }

  function inReverse(given: Tensors): Answer[] {
    const tape = new wg.Tape();
    const y = tape.run(() => f(given));
    // An output that is not on the tape depends on no input, unless it is one.
    const gradients = orRefusal(() => tape.backward(y));
    return wrt.map((name) =>
      gradients instanceof wg.GradientMap
        ? orRefusal(() => gradients.get(given[name]) as wg.Tensor)
        : wg.full(given[name].shape, Number(given[name].key === y.key), { dtype: precision }),
    );
  }

  const reverseCost = noCost();
  const reverse = counted(reverseCost, 1, () => inReverse(inputs));
  // The reference starts from the same rounded inputs, so that an error is the method's own.
  const widen = (x: wg.Tensor) =>
    wg.tensor(x.data(), { shape: x.shape, dtype: 'float64', requiresGrad: x.requiresGrad });
  const wide = Object.entries(inputs).map(([name, x]) => [name, x.dtype === precision ? widen(x) : x]);
  const isRandom = wg.profile(() => f(inputs)).ops.some(({ op }) => RANDOM_FLOATS.includes(op));
  const references = isRandom ? reverse : inReverse(Object.fromEntries(wide));

  // The small inputs are tried whole, and the large ones share what is left.
  let left = Math.min(BUDGET.passes, BUDGET.ops / reverseCost.ops, BUDGET.flops / reverseCost.flops);
  const counts = new Map<string, number>();
  for (const name of [...wrt].sort((a, b) => inputs[a].size - inputs[b].size)) {
    const count = Math.min(inputs[name].size, Math.max(1, Math.floor(left / (wrt.length - counts.size))));
    counts.set(name, count);
    left -= count;
  }

  /** `slope` gets the input's name, the unit vector of one element, and a way to run the program and be counted. */
  function byElement(
    slope: (name: string, unit: wg.Tensor, pass: <T>(fn: () => T) => T) => wg.Tensor,
  ): [Answer[], Cost] {
    const cost = noCost();
    const answers = wrt.map((name) =>
      orRefusal(() => {
        const { shape, size } = inputs[name];
        const length = counts.get(name) as number;
        const slopes = Array.from({ length }, (_, i) =>
          wg.scope(() => {
            const unit = wg.oneHot([i], size, { dtype: precision }).reshape(shape);
            return slope(name, unit, (fn) => counted(cost, size / length, fn)).item();
          }),
        );
        return wg.tensor(slopes, { shape: length === size ? shape : [length], dtype: precision });
      }),
    );
    return [answers, cost];
  }

  const constants = Object.fromEntries(Object.entries(inputs).map(([name, x]) => [name, x.detach()]));
  const along = (name: string) => (x: wg.Tensor) => f({ ...constants, [name]: x });
  const forward = byElement(
    (name, unit, pass) => pass(() => wg.jvp(along(name), [constants[name]], [unit]))[1] as wg.Tensor,
  );
  const differences = byElement((name, unit, pass) => {
    const [above, below] = [h, -h]
      .map((by) => constants[name].add(unit.mul(by)))
      .map((x) => pass(() => along(name)(x)));
    return above
      .to(precision)
      .sub(below.to(precision))
      .div(2 * h);
  });

  const methodOf = ([answers, cost]: [Answer[], Cost]): Method => ({
    ...cost,
    gradients: answers.map((answer) => (answer instanceof wg.VjpRefusal ? answer.kind : previewOf(answer))),
    error: largestError(answers, references),
  });
  return {
    wrt,
    elements: wrt.reduce((sum, name) => sum + inputs[name].size, 0),
    tried: [...counts.values()].reduce((sum, count) => sum + count, 0),
    reference: isRandom ? precision : 'float64',
    reverse: methodOf([reverse, reverseCost]),
    forward: methodOf(forward),
    differences: methodOf(differences),
  };
}

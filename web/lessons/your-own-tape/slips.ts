// Says where the learner's numbers first differ from the engine's, and names the slip if the evidence shows one.
import { formatNumber } from '../../ui/format';
import type { Ending, Observed } from './probes';
import type { Step } from './steps';
import type { Trial } from './trials';

export interface Result {
  trial: Trial;
  got: Observed;
  want: Ending;
}

interface Difference extends Result {
  name: string;
  field: keyof Ending;
}

export interface Failure {
  why: string;
  trial?: Trial;
}

/** False for NaN. Both sides work in float64, so only rounding is allowed for. */
export const isSame = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-7 * Math.max(1, Math.abs(b));

/** What an operand's gradient is after a rule with a slip: from its data, the other's, and the result's data and grad. */
type Share = (of: { own: number; other: number; out: number; g: number }) => number;

const NO_CHAIN = 'That is the slope of this one operation. The chain rule multiplies it by out.grad.';
const XOR = 'In JavaScript, ^ is not a power. Write t * t, or t ** 2.';

const RULE_SLIPS: Partial<Record<Step, [Share, string][]>> = {
  add: [
    [() => 1, NO_CHAIN],
    [
      ({ g }) => g / 2,
      'A gradient is not split between the operands. Each moves the sum one for one, so each gets all of it.',
    ],
    [({ out }) => out, 'That is out.data. What is handed back is out.grad.'],
  ],
  mul: [
    [({ own, g }) => own * g, "The factors are swapped: a's share must be scaled by b.data, and b's by a.data."],
    [({ other }) => other, NO_CHAIN],
    [({ g }) => g, "That is the rule for a sum. In a product, each factor's share is scaled by the other's data."],
  ],
  tanh: [
    [({ out }) => 1 - out ** 2, NO_CHAIN],
    [({ own, g }) => (1 - own ** 2) * g, 'That squares the input. The slope is 1 minus the square of the result.'],
    [({ out, g }) => (1 - out) * g, 'The square is missing: the slope is 1 minus the square of the result.'],
    [({ out, g }) => 1 - out ** 2 * g, 'Brackets are missing: out.grad multiplies the whole slope.'],
    [({ out, g }) => (1 - (out ^ 2)) * g, XOR],
    [({ out, g }) => ((1 - out) ^ 2) * g, XOR],
  ],
};

const SHARE = "An operand's share is out.grad, times the slope of the result with respect to that operand.";
const OVERWRITES =
  'Your rule replaces the gradient that was there. A value may be used more than once, so use += and not =, to add each share to it.';

function ruleSlip(step: Step, { trial, name, field }: Difference, results: Result[]): string | undefined {
  if (field === 'data')
    return name in trial.inputs
      ? 'An operation must leave the data of its operands alone.'
      : 'The result itself is wrong. Compute it from the data that is given, and do not change it later.';
  if (trial.lines.length > 1)
    return 'A later call spoilt this one. Each needs variables of its own, so declare them inside the function.';
  if (name === 'out') return 'A rule reads out.grad, and must leave it as it is.';
  const isPlain = ({ trial: { grads, lines } }: Result) =>
    Object.keys(grads).length === 1 && lines.length === 1 && !lines[0].includes('x, x');
  const plain = results.filter(isPlain);
  if (plain.some((result) => result.trial === trial)) {
    // One match could be chance, so a slip must explain every trial.
    const explains = (share: Share) =>
      plain.every(({ trial: { inputs, grads }, got, want }) => {
        const other = inputs[name === 'x' ? 'y' : 'x'];
        return isSame(got.grad[name], share({ own: inputs[name], other, out: want.data.out, g: grads.out }));
      });
    if (explains(() => 0))
      return `Nothing reached ${name}. When out.back() is called, it must read out.grad, and add a share to the grad of each operand.`;
    if (plain.every(({ got, want }) => isSame(-got.grad[name], want.grad[name]))) return 'The sign is wrong.';
    return RULE_SLIPS[step]?.find(([share]) => explains(share))?.[1] ?? SHARE;
  }
  const overwrites = ({ trial: { inputs, grads }, got, want }: Result) =>
    Object.keys(inputs).some((input) => grads[input] && isSame(got.grad[input], want.grad[input] - grads[input]));
  return results.some(overwrites) ? OVERWRITES : 'Each share must be added to what the gradient holds at that moment.';
}

function backwardSlip({
  trial: { lines, passes = [] },
  got,
  want,
  name: input,
  field,
}: Difference): string | undefined {
  if (field === 'data') return 'A backward pass changes gradients, and must leave the data alone.';
  const from = passes[passes.length - 1];
  const uses = new Map(lines.map((line) => line.match(/\w+/g) as string[]).map(([name, , ...used]) => [name, used]));
  const needs = (name: string): string[] => (uses.has(name) ? [name, ...(uses.get(name) ?? []).flatMap(needs)] : []);
  const needed = needs(from);
  const order = got.ran.map(({ name }) => name);

  if (got.isTapeChanged)
    return 'The pass before this one changed the tape itself, as tape.reverse() and tape.pop() do. Read it backwards, and leave it as it is.';
  if (needed.length && !order.length) return 'No rule ran. Call back() on each value of the tape.';
  const skipped = needed.find((name) => !order.includes(name));
  if (skipped) return `${skipped}.back() never ran. Go through the whole tape.`;
  const repeated = needed.find((name) => order.indexOf(name) !== order.lastIndexOf(name));
  if (repeated) return `${repeated}.back() ran more than once, so its shares were counted again.`;
  for (const name of needed) {
    const early = uses.get(name)?.find((used) => uses.has(used) && order.indexOf(used) < order.indexOf(name));
    if (early)
      return `${early}.back() ran before ${name}.back(), when ${early}.grad was not yet complete. Go from the end of the tape to its start.`;
  }
  const first = got.ran[0]?.grad ?? got.grad;
  const stale = passes.length > 1 && Object.keys(first).find((name) => first[name] !== (name === from ? 1 : 0));
  if (stale)
    return `When the rules began, ${stale}.grad was ${formatNumber(first[stale])}, because of the pass before. First set every gradient on the tape to 0.`;
  const seed = (got.ran.find(({ name }) => name === from) ?? got).grad[from];
  if (seed !== 1)
    return `The pass needs a seed: ${from}.grad must be 1 when its rule runs, and it was ${formatNumber(seed)}. Set it after any clearing, on the value that backward is given.`;
  const unclear = Object.keys(first).find((name) => name !== from && first[name] !== 0);
  if (unclear)
    return `When the rules began, ${unclear}.grad was ${formatNumber(first[unclear])}. Every gradient but the seed must start at 0.`;
  if (got.ran.some(({ grad }) => isSame(grad[input], want.grad[input])) && got.grad[input] === 0)
    return 'The rules found the right gradient, and then it was cleared. Clear before they run, and not after.';
}

function descentSlip({ trial: { inputs, grads, descent }, got, name }: Difference): string | undefined {
  if (!descent?.weights.includes(name)) return `Move only the weights that are given. ${name} is not one of them.`;
  const [start, step] = [inputs[name], descent.rate * grads[name]];
  const slips: [number, string][] = [
    [start, `${name}.data did not move. Change the data of every weight, in place.`],
    [start + step, 'That is uphill. The gradient points the way that the loss rises, so subtract.'],
    [start - grads[name], 'That is the whole gradient. Scale it by the rate.'],
    [start + grads[name], 'That is uphill, and by the whole gradient. Scale it by the rate, and subtract.'],
    [-step, 'That is the step alone. Add it to where the weight was.'],
  ];
  return (
    slips.find(([data]) => isSame(got.data[name], data))?.[1] ??
    'Take rate times its grad from the data of each weight.'
  );
}

function slipOf(step: Step, difference: Difference, results: Result[]): string | undefined {
  if (step === 'value') return 'A new value holds the number that it was given, and a gradient of 0.';
  if (step === 'backward') return backwardSlip(difference);
  return step === 'descend' ? descentSlip(difference) : ruleSlip(step, difference, results);
}

const NOT_A_NUMBER =
  'NaN comes from 0 / 0, from a misspelt field, or from arithmetic on a value itself in place of its .data or .grad.';

/** The first trial on which the learner and the engine differ, if there is one. */
export function failureIn(step: Step, results: Result[]): Failure | undefined {
  const [difference] = results.flatMap((result) =>
    (['data', 'grad'] as const).flatMap((field) =>
      Object.keys(result.want[field])
        .filter((name) => !isSame(result.got[field][name], result.want[field][name]))
        .map((name) => ({ ...result, name, field })),
    ),
  );
  if (!difference) return;
  const { trial, got, want, name, field } = difference;
  const [yours, engines] = [got[field][name], want[field][name]];
  const digits = formatNumber(yours) === formatNumber(engines) ? 10 : 4;
  const found = `After the lines below, your ${name}.${field} is ${formatNumber(yours, digits)}, and the engine's is ${formatNumber(engines, digits)}.`;
  const advice = Number.isNaN(yours) ? NOT_A_NUMBER : slipOf(step, difference, results);
  return { why: advice ? `${found} ${advice}` : found, trial };
}

// What to do about a refusal, a NaN or an infinity, in the language of tensor programs. Code stands between backticks.
import { isWhole, type Preview, sizeOf } from './preview';
import type { Refusal, TapeNode } from './snapshot';

const STAIRCASES = ['round', 'floor', 'ceil', 'trunc', 'sign'];

function smoothFormOf(op: string): string {
  if (STAIRCASES.includes(op))
    return `To keep the steps and pass the gradient straight through, write \`(x + detach(${op}(x) - x))\` for \`${op}(x)\`.`;
  if (/^[gl][te]$/.test(op))
    return 'For a smooth step, write `sigmoid(10 * x)` for `x > 0`, or `lerp(b, a, sigmoid(10 * x))` for `where(x > 0, a, b)`.';
  if (/^(eq|ne|isclose)$/.test(op)) return 'For a smooth bump, write `exp(-100 * x ^ 2)` in place of `x == 0`.';
  if (/^arg(max|min)$/.test(op))
    return `For a smooth choice, weigh the candidates by \`softmax(${op === 'argmin' ? '-' : ''}x)\`.`;
  return 'Use a smooth form, or write `x + detach(y - x)`, which has the value of y and the gradient of x.';
}

/** The engine's own advice is for callers in JS. Empty for a refusal of text, whose message needs no more. */
export function adviceOnRefusal({ kind, op }: Pick<Refusal, 'kind' | 'op'>): string {
  if (kind === 'NoGradient')
    return `${smoothFormOf(op)} If a gradient of zero is what you want, put \`detach\` round the result of ${op}.`;
  if (kind === 'NotDifferentiated')
    return `If that operand of ${op} is meant as a constant, put \`detach\` round it. If it is to be learned, write ${op} out in simpler ops.`;
  if (kind === 'NotDerived')
    return 'Stop at a lower order, or make a constant of what goes into the op by putting `detach` round it.';
  return '';
}

/** Where an op has no finite value or slope. */
export interface Domain {
  /** The operand that must keep away from there. */
  operand: number;
  edge: string;
  /** That operand, kept away. `least` is its least value. */
  guard(operand: string, least: number): string;
  /** A value for it that does no harm. */
  harmless: number;
}

const clamped = (bounds: string) => (x: string) => `clamp(${x}, ${bounds})`;
const shifted = (x: string) => `${x} + 1e-12`;
/** A shift is enough at 0 itself, and unlike a clamp it lets the gradient through. */
const positive = (x: string, least: number) => (least >= 0 ? shifted(x) : `clamp(${x}, min=1e-12)`);

const DOMAINS: [ops: string, edge: string, guard: Domain['guard'], harmless: number][] = [
  ['log log2 log10 rsqrt xlogy', 'is infinite at 0, and has no value below 0', positive, 1],
  ['sqrt', 'has an infinite slope at 0, and no value below 0', positive, 1],
  ['log1p', 'is infinite at −1, and has no value below −1', clamped('min=-0.999999'), 0],
  ['asin acos', 'has an infinite slope at −1 and 1, and no value beyond', clamped('-0.999999, 0.999999'), 0],
  ['atanh erfinv', 'is infinite at −1 and 1, and has no value beyond', clamped('-0.999999, 0.999999'), 0],
  ['logit ndtri', 'is infinite at 0 and 1, and has no value beyond', clamped('1e-6, 0.999999'), 0.5],
  ['acosh', 'has an infinite slope at 1, and no value below 1', clamped('min=1.000001'), 2],
  ['div reciprocal remainder fmod', 'has no finite value where the divisor is 0', shifted, 1],
  [
    'pow',
    'has no finite slope at 0 for a power below 1. Below 0 it has no value for a fractional power, and no slope by its exponent',
    positive,
    1,
  ],
  ['lgamma digamma', 'is infinite at 0 and at the negative whole numbers', positive, 1],
  ['klDiv', 'has an infinite slope where its target is 0', positive, 1],
  ['hypot', 'has no slope where both operands are 0', shifted, 1],
];

export function domainOf(op: string): Domain | undefined {
  const found = DOMAINS.find(([ops]) => ops.split(' ').includes(op));
  const operand = Number(['div', 'remainder', 'fmod', 'xlogy', 'klDiv'].includes(op));
  return found && { operand, edge: found[1], guard: found[2], harmless: found[3] };
}

export const EXPONENTIALS = ['exp', 'exp2', 'expm1', 'sinh', 'cosh'];
const RANGE = 'A float32 ends at 3.4e38, and a float64 at 1.8e308.';

/** Whether a quotient or a power has merely grown too large, away from the edge of its domain. */
function isOverflow(op: string, [a, b]: Preview[], result: Preview): boolean {
  const lacksZero = (of: Preview) => of.min > 0 || of.max < 0 || (isWhole(of) && !of.values.includes(0));
  if (op === 'div') return lacksZero(b);
  return op === 'pow' && (a.min > 0 || (result.infinities > 0 && !result.nans && (b.min > 0 || lacksZero(a))));
}

/** For the node that made a NaN or an infinity, or brought one onto the tape. */
export function adviceOnFault(nodes: readonly TapeNode[], { op, inputs, value }: TapeNode): string {
  if (!op) return `Give it a finite value, such as \`-1e9\` for a mask. ${RANGE}`;
  if (EXPONENTIALS.includes(op))
    return `${op} overflows on a large operand. ${RANGE} Use an op that never forms the large number, such as \`sigmoid(x)\`, \`softplus(x)\`, \`softmax(x)\` or \`logsumexp(x)\`, or keep the operand small, as \`clamp(x, -80, 80)\` does.`;
  const domain = domainOf(op);
  const operands = inputs.map((input) => nodes[input].value);
  if (/^(std|var)$/.test(op) && sizeOf(operands[0].shape) === sizeOf(value.shape) && value.nans)
    return `${op} divides by one less than the count of its numbers, and here there is only one. Give it more, or write \`${op}(u, correction=0)\` to divide by the count.`;
  if (!domain || isOverflow(op, operands, value))
    return `Change the operands of ${op}: they are outside the range where it is defined, or too large or too small for it. ${RANGE}`;
  if (op === 'div' && value.nans)
    return 'Here a / b is 0 / 0. Say what it should be there, which is its limit if it has one, as in `where(b == 0, 1, a / where(b == 0, 1, b))` for a limit of 1, which passes no gradient there. If 0 will do, `a / (b + 1e-12)` gives that.';
  // The operand is not called x, which is most likely an input.
  const { operand, edge, guard, harmless } = domain;
  const which = operands.length > 1 ? `${operand ? 'second' : 'first'} ` : '';
  return (
    `${op} ${edge}. Keep its ${which}operand u away from there, as \`${guard('u', operands[operand].min)}\` does. ` +
    `If that result is not needed, mask the operand too, as in \`where(needed, u, ${harmless})\`: 0 times an infinity or a NaN is still NaN.`
  );
}

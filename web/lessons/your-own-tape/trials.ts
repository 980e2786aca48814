// What each function is tried on, from the plainest case up, so that the first failure is the easiest to understand.
import type { Step } from './steps';

export interface Trial {
  inputs: Record<string, number>;
  /** Each is like `a = mul(x, y)`. */
  lines: string[];
  /** Gradients that are put in by hand once the lines have run. */
  grads: Record<string, number>;
  /** Whether the rule of `out` is then run. */
  back?: boolean;
  /** The values that `backward` is then called on, in turn. */
  passes?: string[];
  /** The step that is then taken. */
  descent?: { weights: string[]; rate: number };
}

const POINTS = [
  { x: 0.5, y: -3, out: 2 },
  { x: -1.25, y: 0.75, out: -0.4 },
  { x: 0, y: 7, out: 1.5 },
  { x: 12, y: 0, out: 3 },
];

/** From 0.1 to 2 in size, and of either sign. */
const anyNumber = () => Number((0.1 + 1.9 * Math.random()).toFixed(4)) * (Math.random() < 0.5 ? -1 : 1);

function ruleTrials(op: Step, points: typeof POINTS): Trial[] {
  const operands = op === 'tanh' ? ['x'] : ['x', 'y'];
  const call = (used: string[]) => `${op}(${used.join(', ')})`;
  const at = (used: string[], held: Record<string, number>, ...more: string[]) =>
    points.map(({ x, y, out }) => ({
      inputs: { x, ...(used.includes('y') && { y }) },
      lines: [`out = ${call(used)}`, ...more],
      grads: { ...held, out },
      back: true,
    }));
  return [
    ...at(operands, {}),
    ...(operands.length === 2 ? at(['x', 'x'], {}) : []),
    ...operands.flatMap((name) => at(operands, { [name]: 10 })),
    ...at(operands, {}, `later = ${call(operands.map(() => 'out'))}`),
  ];
}

const DIAMOND = 'a = mul(x, y); b = tanh(a); c = add(a, y); out = mul(b, c)';

const PROGRAMS: [lines: string, passes?: string[]][] = [
  ['out = mul(x, y)'],
  ['a = mul(x, y); out = tanh(a)'],
  ['out = mul(x, x)'],
  ['a = mul(x, x); b = mul(a, x); out = add(b, y)'],
  [DIAMOND],
  ['a = add(x, y); b = mul(a, a); c = mul(b, a); out = add(c, b)'],
  ['unused = tanh(y); out = mul(x, y); later = mul(out, x)'],
  ['', ['x']],
  ['a = mul(x, y); out = tanh(a)', ['out', 'out']],
  ['first = mul(x, y); out = tanh(x)', ['first', 'out']],
  [DIAMOND, ['out', 'b', 'out']],
  [DIAMOND, ['out', 'b']],
];

const DESCENTS = [
  { inputs: { x: 2 }, grads: { x: 3 }, descent: { weights: ['x'], rate: 0.1 } },
  { inputs: { x: -1, y: 0.5 }, grads: { x: -4, y: 6 }, descent: { weights: ['x', 'y'], rate: 0.25 } },
  { inputs: { x: 0, y: 3, z: 1 }, grads: { x: 0.7, y: 0, z: -9 }, descent: { weights: ['x', 'y', 'z'], rate: 2 } },
  { inputs: { x: 1, y: 5 }, grads: { x: 2, y: 8 }, descent: { weights: ['y'], rate: 0.01 } },
];

/** One point is new each time, so that no list of answers can pass. */
export function trialsOf(step: Step): Trial[] {
  const fresh = { x: anyNumber(), y: anyNumber(), out: anyNumber() };
  const points = [...POINTS, fresh];
  if (step === 'value') return points.map(({ x, y }) => ({ inputs: { x, y, z: x }, lines: [], grads: {} }));
  if (step === 'backward')
    return PROGRAMS.flatMap(([lines, passes = ['out']]) =>
      points.map(({ x, y }) => ({ inputs: { x, y }, lines: lines.split('; ').filter(Boolean), grads: {}, passes })),
    );
  if (step !== 'descend') return ruleTrials(step, points);
  const descent = { weights: ['x'], rate: Math.abs(fresh.y) };
  return [...DESCENTS, { inputs: { x: fresh.x }, grads: { x: fresh.out }, descent }].map(
    (trial) => ({ ...trial, lines: [] }) as Trial,
  );
}

/** A trial as code that the learner can run. */
export function sourceOf({ inputs, lines, grads, back, passes = [], descent }: Trial): string {
  const each = (numbers: Record<string, number>, line: (name: string, number: number) => string) =>
    Object.entries(numbers).map(([name, number]) => line(name, number));
  return [
    ...each(inputs, (name, data) => `const ${name} = value(${data});`),
    ...lines.map((line) => `const ${line};`),
    ...each(grads, (name, grad) => `${name}.grad = ${grad};`),
    ...(back ? ['out.back();'] : []),
    ...passes.map((name) => `backward(${name});`),
    ...(descent ? [`descend([${descent.weights.join(', ')}], ${descent.rate});`] : []),
  ].join('\n');
}

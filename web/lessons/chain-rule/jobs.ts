import * as wg from 'wengert';
import { complain } from '../../formula/complain';
import { float64, scalarFunction } from '../../formula/formula';
import { takeSnapshot } from '../../tape/snapshot';
import { formatNumber } from '../../ui/format';
import { FAN_OUT, TAPE } from '../kit/inputs';
import { answerProgram, contrast, firstDifference, right, wrong } from '../kit/judging';

const variable = (value: number) => wg.tensor(value, { dtype: 'float64', requiresGrad: true });

export function recordTape({ text, x, y }: { text: string; x: number; y: number }) {
  const { run, typedAt } = answerProgram(text, TAPE);
  const tape = new wg.Tape();
  const names = tape.run(() => run({ x: variable(x), y: variable(y) }));
  if (names.loss?.size !== 1) complain('Argument', 'The program needs a line "loss = …" that gives one number.');
  const snapshot = takeSnapshot(tape, names.loss, { names });
  const nodes = snapshot.nodes.map((node) => ({ ...node, source: node.source && typedAt(node.source) }));
  if (!Number.isFinite(names.loss.item())) {
    const { op, source } = nodes.find(({ value }) => value.nans + value.infinities > 0) ?? {};
    const why = `The loss is ${formatNumber(names.loss.item())} here, so it has no gradient.`;
    complain(
      'NonFinite',
      `${why} ${op ? `The first op with no finite value is ${op}. ` : ''}Move the inputs, or change the program.`,
      source ?? undefined,
    );
  }
  return { ...snapshot, nodes };
}

/** The exercise's program at one x: its values, and the gradients that an answer might be. */
function runAt(at: number) {
  const x = variable(at);
  const tape = new wg.Tape();
  const a = tape.run(() => x.mul(3));
  const b = tape.run(() => a.sin());
  const loss = tape.run(() => a.mul(b));
  const gradients = tape.backward(loss);
  const [viaMul, viaSin] = [...tape.steps(loss)].map(({ contributions }) => (contributions[0] as wg.Tensor).item());
  const [byA, byX] = [a, x].map((tensor) => (gradients.get(tensor) as wg.Tensor).item());
  return { x: at, values: [x, a, b, loss].map((tensor) => float64(tensor.item())), byA, byX, viaMul, viaSin };
}

type Run = ReturnType<typeof runAt>;

const MISTAKES: [(run: Run) => number, string][] = [
  [
    ({ viaMul }) => viaMul,
    'That is what the last line hands to a. But a is also used by the sine, and that share is missing.',
  ],
  [
    ({ viaSin }) => viaSin,
    'That is the share that comes back through the sine. But the last line also uses a directly.',
  ],
  [
    ({ viaMul, viaSin }) => viaMul * viaSin,
    'You have both shares, but multiplied. Along a path, multiply. Where paths meet, add.',
  ],
  [
    ({ viaMul, values }) => viaMul + values[1].cos().item(),
    "Nearly. The sine's rule must multiply by the gradient that arrives at b, which is not 1.",
  ],
  [({ byX }) => byX, 'That is the gradient of x, which is one step further back. Stop at a.'],
];

export function checkFanOut(answer: string) {
  const f = scalarFunction(answer, FAN_OUT);
  const runs = [0.4, -0.7, 1.3, 2.9, -1.9].map(runAt);
  const given = runs.map(({ values }) => f(...values).item());
  const miss = firstDifference(
    given,
    runs.map(({ byA }) => byA),
  );
  const { x, byA, viaMul, viaSin } = runs[Math.max(miss, 0)];
  if (miss < 0)
    return right(
      `At x = ${x} the tape adds ${formatNumber(viaMul)} from the product to ${formatNumber(viaSin)} from the sine, and gets your ${formatNumber(byA)}.`,
    );
  const mistake = MISTAKES.find(([wrongly]) => firstDifference(given, runs.map(wrongly)) < 0);
  const [yours, wanted] = contrast(given[miss], byA);
  return wrong(
    `At x = ${formatNumber(x)} yours is ${yours}, and the tape's is ${wanted}. ${mistake?.[1] ?? 'Find each line that uses a, and add up what they hand back.'}`,
  );
}

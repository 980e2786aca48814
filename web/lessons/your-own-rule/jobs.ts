import * as wg from 'wengert';
import { complain } from '../../formula/complain';
import { curveOf, numbersOf, whereDefined } from '../../formula/curve';
import { float64, scalarFunction } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { RULE } from '../kit/inputs';
import {
  agree,
  answerProgram,
  contrast,
  firstDifference,
  gradientIn,
  randomTensors,
  right,
  wrong,
} from '../kit/judging';

type Forward = (x: wg.Tensor) => wg.Tensor;
type Rule = (x: wg.Tensor, y: wg.Tensor, g: wg.Tensor) => wg.Tensor;

const opOf = (forward: Forward, rule: Rule): Forward =>
  wg.customOp({ name: 'yourOp', forward, backward: (g, [x], y) => [rule(x, y, g)] });

const STEP = 1e-6;

/** An op of one number, with the slopes that its rule claims beside those that nudging finds. */
export function tryRule({ forward, backward }: { forward: string; backward: string }) {
  const f = scalarFunction(forward, ['x']);
  const op = opOf(f, scalarFunction(backward, ['x', 'y', 'g']));
  const { x, values, slopes } = curveOf(op);
  const nudged = wg.vmap((at: wg.Tensor) =>
    f(at.add(STEP))
      .sub(f(at.sub(STEP)))
      .div(2 * STEP),
  )(float64(x));
  // The op is followed by a product, so that the g which reaches the rule is not 1.
  const points = [-2.3, -1.1, -0.4, 0.3, 0.9, 1.7, 2.6].filter((at) => Number.isFinite(f(float64(at)).item()));
  if (!points.length) complain('Argument', 'This op has no finite value at any of the points that are checked.');
  const checks = points.map((at) => wg.gradcheck((x) => op(x).mul(-2), [at]));
  return {
    x,
    claimed: slopes,
    measured: numbersOf(whereDefined(nudged, float64(values))),
    ok: checks.every(({ ok }) => ok),
    maxError: Math.max(...checks.map(({ maxError }) => maxError)),
  };
}

/** A rule at one x. `direct` has only the effect of each x[i] on its own y[i]. */
type Trial = Record<'x' | 'given' | 'givenForAnotherG' | 'truth' | 'direct', wg.Tensor>;

const SLIPS: [isMade: (trial: Trial) => boolean, advice: string][] = [
  [({ given }) => numbersOf(given).every((value) => value === 0), 'Your rule gives nothing but zeros.'],
  [
    ({ given, givenForAnotherG }) => numbersOf(given.sub(givenForAnotherG)).every((difference) => difference === 0),
    'Your rule ignores g. It must pass on the gradient that arrives, scaled by the slope.',
  ],
  [({ given, truth }) => agree(given.neg(), truth), 'Only the sign is wrong.'],
  [
    ({ given, truth, direct }) => !agree(direct, truth) && agree(given, direct),
    'You have the effect of each x[i] on its own y[i], but it moves all the other outputs too.',
  ],
];

function checkRule(answer: string, forward: Forward, points: number[][], advice: string) {
  const { run } = answerProgram(answer, RULE);
  const rule: Rule = (x, y, g) => gradientIn(run({ x, y, g }), 'x', x);
  const { mix, g } = randomTensors({ mix: [...RULE.y, ...RULE.y], g: RULE.g });
  // First by itself, so that a fault in the text is reported as one, and not as a fault of the op.
  const trials = points
    .map((point) => float64(point))
    .map((x) => ({
      x,
      given: rule(x, forward(x), g),
      givenForAnotherG: rule(x, forward(x), g.mul(-2)),
      truth: wg.vjp(forward, x)[1](g)[0],
      direct: wg.jacrev(forward)(x).diagonal().mul(g),
    }));

  // gradcheck seeds one output at a time. Mixing the outputs gives the rule a g with no zeros or ones to hide behind.
  const op = opOf(forward, rule);
  const checks = points.map((point) => wg.gradcheck((x) => mix.matmul(op(x)), [float64(point)]));
  const error = `gradcheck's largest error is ${formatNumber(Math.max(...checks.map(({ maxError }) => maxError)), 2)}.`;
  if (checks.every(({ ok }) => ok))
    return right(`${error} Your rule agrees with finite differences over the whole Jacobian.`);

  const slip = SLIPS.find(([isMade]) => trials.every(isMade));
  if (slip) return wrong(`${error} ${slip[1]}`);
  const [{ x, given, truth }] = trials;
  const miss = firstDifference(given.data(), truth.data());
  if (miss < 0) return wrong(`${error} Your rule is right for some inputs, but not for all.`);
  const [at, arriving] = [x, g].map((tensor) => formatNumber(tensor.data()[miss]));
  const [yours, wanted] = contrast(given.data()[miss], truth.data()[miss]);
  return wrong(
    `${error} Where x[${miss}] is ${at} and g[${miss}] is ${arriving}, your dx[${miss}] is ${yours}, and it should be ${wanted}. ${advice}`,
  );
}

export const checkSoftplus = (answer: string) =>
  checkRule(
    answer,
    (x) => x.exp().add(1).log(),
    [
      [-1.5, 0.3, 2, -0.2],
      [4, -3, 0.9, 1.1],
    ],
    'Differentiate the logarithm, and then what is inside it.',
  );

export const checkShares = (answer: string) =>
  checkRule(
    answer,
    (x) => x.div(x.sum()),
    [
      [0.5, 1.2, 2, 0.3],
      [-1, 0.4, -2.5, 0.8],
    ],
    'x is used twice, above the line and below it, so dx has two terms.',
  );

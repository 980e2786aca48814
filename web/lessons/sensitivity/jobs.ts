import * as wg from 'wengert';
import { curveOf, numbersOf, whereDefined } from '../../formula/curve';
import { float64, numberOf, type ScalarFunction, scalarFunction } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { digitsToTell, right, wrong } from '../kit/judging';

/** (f(x + h) - f(x)) / h for each step h, with every operation rounded to `dtype`. */
function estimates(f: ScalarFunction, at: number, steps: number[], dtype: 'float32' | 'float64'): wg.Tensor {
  const x = wg.tensor(at, { dtype });
  const estimate = (h: wg.Tensor) => whereDefined(f(x.add(h)).sub(f(x)).div(h), f(x));
  return wg.vmap(estimate)(wg.tensor(steps, { dtype })).to('float64');
}

function valueAndSlope(f: ScalarFunction, x: number): number[] {
  const [value, slope] = wg.valueAndGrad(f, { allowZero: true })(float64(x));
  return [value.item(), whereDefined(slope, value).item()];
}

export function nudge({ formula, x, h }: { formula: string; x: number; h: number }) {
  const f = scalarFunction(formula, ['x']);
  const [value, slope] = valueAndSlope(f, x);
  const steps = Array.from({ length: 141 }, (_, i) => 10 ** (i / 10 - 14));
  const errorsIn = (dtype: 'float32' | 'float64') => numbersOf(estimates(f, x, steps, dtype).sub(slope).abs());
  const errors = { steps, float32: errorsIn('float32'), float64: errorsIn('float64') };
  return { x, h, value, slope, estimate: estimates(f, x, [h], 'float32').item(), curve: curveOf(f), errors };
}

const TOLERANCE = 0.001;

export function checkStep(answer: string) {
  const h = numberOf(answer);
  if (h === 0) return wrong('A step of 0 gives nothing to divide by. Try a small positive number.');
  if (!Number.isFinite(h)) return wrong(`A step is a small number, and this is ${formatNumber(h)}.`);
  const f = scalarFunction('exp(3 * x)', ['x']);
  const [, slope] = valueAndSlope(f, 1);
  const [estimate, unrounded] = [estimates(f, 1, [h], 'float32').item(), estimates(f, 1, [h], 'float64').item()];
  const error = Math.abs(estimate / slope - 1);
  const percent = formatNumber(100 * error, digitsToTell(error, TOLERANCE, 3));
  const found = `The estimate is ${formatNumber(estimate, 6)} and the derivative is ${formatNumber(slope, 6)}${Number.isFinite(error) ? `, so it is off by ${percent}%` : ''}.`;
  // Rounding 1 + h, and then 3 times that, can each be off by about 2^-24.
  const isLucky = 2 ** -24 / Math.abs(h) > TOLERANCE;
  if (error <= TOLERANCE)
    return right(
      `${found} ${isLucky ? 'That was luck: the rounding errors cancelled, and at steps close by they do not.' : 'Only a narrow band of steps does this well.'}`,
    );
  if (wg.tensor(1).add(h).item() === 1) return wrong(`${found} This step is too small: in float32, 1 + h is just 1.`);
  // float64 has the same truncation and far less rounding, so it tells the two apart.
  const isRounding = Math.abs(h) < 1 && Math.abs(estimate - unrounded) > Math.abs(unrounded - slope);
  return wrong(
    `${found} This step is ${isRounding ? 'too small: most of that is rounding' : 'too large: the curve bends within it'}.`,
  );
}

import * as wg from 'wengert';
import { curveOf } from '../../formula/curve';
import { float64, parseFormula, type ScalarFunction, scalarFunction } from '../../formula/formula';
import { formatNumber } from '../../ui/format';
import { isClose, right, wrong } from '../kit/judging';

/** The error of this kind that `fn` throws, or `null`. */
function caught(kind: wg.WengertError['kind'], fn: () => unknown): wg.WengertError | null {
  try {
    fn();
    return null;
  } catch (error) {
    if (error instanceof wg.WengertError && error.kind === kind) return error;
    throw error;
  }
}

/** A function at one point, with the op that blocks its gradient and the op that spoils it, if there are any. */
function examine(f: ScalarFunction, at: number) {
  const x = float64(at);
  const differentiate = wg.valueAndGrad(f, { allowZero: true });
  const [value, slope] = differentiate(x).map((tensor) => tensor.item());
  const refusal = caught('NoGradient', () => wg.grad(f)(x)) as wg.VjpRefusal | null;
  const anomaly = Number.isFinite(value + slope)
    ? null
    : caught('NonFinite', () => wg.detectAnomaly(() => differentiate(x)));
  return {
    x: at,
    value,
    slope,
    refusal: refusal && { op: refusal.op, why: refusal.why },
    culprit: anomaly?.op ?? null,
  };
}

export function probeGradient({ formula, x }: { formula: string; x: number }) {
  const f = scalarFunction(formula, ['x']);
  return { ...examine(f, x), curve: curveOf(f), program: String(parseFormula(formula, ['x'])) };
}

/** What is wrong with an answer that should have the values of one function and the slopes of another, or `null`. */
function faultOf(answer: string, points: number[], value: ScalarFunction, slope: ScalarFunction): string | null {
  const f = scalarFunction(answer, ['x']);
  const found = points.map((x) => ({
    yours: examine(f, x),
    value: value(float64(x)).item(),
    slope: wg.grad(slope)(float64(x)).item(),
  }));
  for (const { yours, value } of found) {
    if (!isClose(yours.value, value))
      return `At x = ${formatNumber(yours.x)} your value is ${formatNumber(yours.value)}, and it should be ${formatNumber(value)}.`;
  }
  for (const { yours, slope } of found) {
    if (yours.refusal)
      return `The values are right, but the gradient is refused: every path from x crosses ${yours.refusal.op}.`;
    const made = yours.culprit ? `, made by ${yours.culprit}` : '';
    if (!isClose(yours.slope, slope))
      return `The values are right, but at x = ${formatNumber(yours.x)} your gradient is ${formatNumber(yours.slope)}${made}, and it should be ${formatNumber(slope)}.`;
  }
  return null;
}

const POINTS = [-2.4, -1, -0.3, -0.002, 0.002, 0.2, 0.7, 1.6, 3];

export function checkSurrogate(answer: string) {
  const fault = faultOf(answer, POINTS, wg.sign, wg.tanh);
  return fault
    ? wrong(fault)
    : right(
        `At all ${POINTS.length} points tried, the value is sign's and the gradient is tanh's. This is how networks with one-bit activations are trained.`,
      );
}

export function checkSafeBranch(answer: string) {
  const safe = (x: wg.Tensor) => wg.where(x.gt(0), x, 1).mul(wg.where(x.gt(0), x, 1).log());
  const fault = faultOf(answer, POINTS, safe, safe);
  if (fault) return wrong(fault);
  // The true slope has no limit at 0, so any finite one will do.
  const { value, slope } = examine(scalarFunction(answer, ['x']), 0);
  if (isClose(value, 0) && Number.isFinite(slope))
    return right(`The values are as before, and the gradient is finite at all ${POINTS.length + 1} points tried.`);
  return wrong(
    `Nearly: at exactly x = 0, the value is ${formatNumber(value)} and the gradient is ${formatNumber(slope)}. The value should be 0, and the gradient finite.`,
  );
}

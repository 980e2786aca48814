import * as wg from 'wengert';
import { curveOf, whereDefined } from '../../formula/curve';
import { float64, parseFormula, type ScalarFunction, scalarFunction } from '../../formula/formula';
import { adviceOnRefusal } from '../../tape/advice';
import { formatNumber } from '../../ui/format';
import { contrast, isClose, right, wrong } from '../kit/judging';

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
  const [y, gradient] = differentiate(x);
  const [value, slope] = [y.item(), whereDefined(gradient, y).item()];
  const refusal = caught('NoGradient', () => wg.grad(f)(x)) as wg.VjpRefusal | null;
  const anomaly = Number.isFinite(value + slope)
    ? null
    : caught('NonFinite', () => wg.detectAnomaly(() => differentiate(x)));
  return {
    x: at,
    value,
    slope,
    refusal: refusal && { op: refusal.op, why: refusal.why, advice: adviceOnRefusal(refusal) },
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
    const [given, wanted] = contrast(yours.value, value);
    if (!isClose(yours.value, value))
      return `At x = ${formatNumber(yours.x)} your value is ${given}, and it should be ${wanted}.`;
  }
  for (const { yours, slope } of found) {
    if (yours.refusal)
      return `The values are right, but the gradient is refused: every path from x crosses ${yours.refusal.op}.`;
    const made = yours.culprit ? ` (the trouble starts at ${yours.culprit})` : '';
    const [given, wanted] = contrast(yours.slope, slope);
    if (!isClose(yours.slope, slope))
      return `The values are right, but at x = ${formatNumber(yours.x)} your gradient is ${given}${made}, and it should be ${wanted}.`;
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
  if (!isClose(value, 0))
    return wrong(`Nearly: at exactly x = 0, your value is ${formatNumber(value)}, and it should be 0.`);
  if (Number.isFinite(slope))
    return right(`The values are as before, and the gradient is finite at all ${POINTS.length + 1} points tried.`);
  return wrong(`Nearly: at exactly x = 0, your gradient is ${formatNumber(slope)}, and it should be finite.`);
}

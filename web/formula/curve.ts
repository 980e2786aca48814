import * as wg from 'wengert';
import type { ScalarFunction } from './formula';
import { X_RANGE } from './view';

const SAMPLES = Math.round((X_RANGE.max - X_RANGE.min) / X_RANGE.step) + 1;

export interface Curve {
  x: number[];
  values: number[];
  slopes: number[];
}

export const numbersOf = (tensor: wg.Tensor): number[] => Array.from(tensor.data());

/** A rule may give a slope where its function has no value, as 1/x is for log(x) below 0. That is no derivative. */
export const whereDefined = (slopes: wg.Tensor, values: wg.Tensor): wg.Tensor =>
  wg.where(values.abs().lt(Infinity), slopes, NaN);

/** A function and its derivative across the range that the plots show. Where there is only a staircase, the slope is 0. */
export function curveOf(f: ScalarFunction): Curve {
  const x = wg.linspace(X_RANGE.min, X_RANGE.max, SAMPLES, { dtype: 'float64' });
  const [values, slopes] = wg.vmap(wg.valueAndGrad(f, { allowZero: true }))(x);
  return { x: numbersOf(x), values: numbersOf(values), slopes: numbersOf(whereDefined(slopes, values)) };
}

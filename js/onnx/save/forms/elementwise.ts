// The element-wise ops.
import { isFloat } from '../../../engine/dtype.js';
import { add, cast, div, equal, less, mul, numberIn, op, scalar, sub, type Value, where } from '../graph.js';
import type { Forms } from './form.js';

const abs = (x: Value) => op('Abs', x);
const neg = (x: Value) => op('Neg', x);
const not = (x: Value) => op('Not', x);
const truth = (x: Value) => cast(x, 'bool');
const clip = (x: Value, low: number, high: number) => op('Clip', x, low, high);
const rounded = (type: string, x: Value) => (isFloat(x.dtype) ? op(type, x) : x);

/** An operator's attributes are float32, so they serve only that dtype. */
const attributeIn = (x: Value) => (x.dtype === 'float32' ? numberIn(x) : undefined);

/** The second factor makes up for the rounding of 1 + x. */
function log1p(x: Value): Value {
  const u = add(x, 1);
  return where(equal(u, 1), x, mul(op('Log', u), where(equal(u, x), 1, div(x, sub(u, 1)))));
}

const expm1 = (x: Value) => mul(op('Tanh', mul(x, 0.5)), add(op('Exp', x), 1));
/** ONNX Runtime's own overflows in float64. */
const softplus = (x: Value) =>
  x.dtype === 'float32' ? op('Softplus', x) : add(op('Relu', x), log1p(op('Exp', neg(abs(x)))));
const hardsigmoid = (x: Value) =>
  x.dtype === 'float32' ? op('HardSigmoid', x, { alpha: 1 / 6 }) : div(clip(add(x, 3), 0, 6), 6);

/** -0 counts too. */
const isNegative = (x: Value) => less(add(x, op('Reciprocal', x)), 0);
const copysign = (a: Value, b: Value) => mul(abs(a), where(isNegative(b), scalar(-1, a.dtype), 1));

export const ELEMENTWISE: Forms = {
  add: 'Add',
  sub: 'Sub',
  mul: 'Mul',
  div: 'Div',
  pow: 'Pow',
  neg: 'Neg',
  abs: 'Abs',
  sign: 'Sign',
  reciprocal: 'Reciprocal',
  sqrt: 'Sqrt',
  exp: 'Exp',
  log: 'Log',
  sin: 'Sin',
  cos: 'Cos',
  tan: 'Tan',
  asin: 'Asin',
  acos: 'Acos',
  atan: 'Atan',
  sinh: 'Sinh',
  cosh: 'Cosh',
  tanh: 'Tanh',
  erf: 'Erf',
  sigmoid: 'Sigmoid',
  relu: 'Relu',
  maximum: 'Max',
  minimum: 'Min',
  clampMin: 'Max',
  clampMax: 'Min',
  where: 'Where',
  eq: 'Equal',
  lt: 'Less',
  le: 'LessOrEqual',
  gt: 'Greater',
  ge: 'GreaterOrEqual',

  ne: ([a, b]) => not(equal(a, b)),
  logicalAnd: ([a, b]) => op('And', truth(a), truth(b)),
  logicalOr: ([a, b]) => op('Or', truth(a), truth(b)),
  logicalNot: ([x]) => not(truth(x)),
  isnan: ([x]) => not(equal(x, x)),
  isfinite: ([x]) => equal(sub(x, x), 0),

  floor: ([x]) => rounded('Floor', x),
  ceil: ([x]) => rounded('Ceil', x),
  round: ([x]) => rounded('Round', x),
  trunc: ([x]) => where(less(x, 0), rounded('Ceil', x), rounded('Floor', x)),
  fmod: ([a, b]) => op('Mod', a, b, { fmod: 1 }),
  remainder([a, b]) {
    if (!isFloat(a.dtype)) return op('Mod', a, b);
    const rest = op('Mod', a, b, { fmod: 1 });
    return where(less(mul(op('Sign', rest), b), 0), add(rest, b), rest);
  },

  square: ([x]) => mul(x, x),
  rsqrt: ([x]) => op('Reciprocal', op('Sqrt', x)),
  expm1: ([x]) => expm1(x),
  log1p: ([x]) => log1p(x),
  log2: ([x]) => div(op('Log', x), Math.LN2),
  log10: ([x]) => div(op('Log', x), Math.LN10),
  copysign: ([a, b]) => copysign(a, b),
  logaddexp: ([a, b]) => add(op('Max', a, b), softplus(where(equal(a, b), 0, neg(abs(sub(a, b)))))),
  hypot(inputs) {
    const [a, b] = inputs.map(abs);
    const large = op('Max', a, b);
    const ratio = where(equal(a, b), 1, div(op('Min', a, b), large));
    return mul(large, op('Sqrt', add(mul(ratio, ratio), 1)));
  },
  atan2([a, b]) {
    const angle = op('Atan', where(equal(abs(a), abs(b)), op('Sign', abs(a)), abs(div(a, b))));
    return copysign(where(isNegative(b), sub(Math.PI, angle), angle), a);
  },

  clamp: ([x, min, max]) =>
    [min, max].every((bound) => !bound || Number.isFinite(numberIn(bound))) && op('Clip', x, min, max),
  relu6: ([x]) => clip(x, 0, 6),
  leakyRelu([x, slope]) {
    const alpha = attributeIn(slope);
    return alpha === undefined ? where(less(0, x), x, mul(x, slope)) : op('LeakyRelu', x, { alpha });
  },
  elu([x, scale]) {
    const alpha = attributeIn(scale);
    return alpha === undefined ? where(less(0, x), x, mul(expm1(x), scale)) : op('Elu', x, { alpha });
  },
  softplus([x, beta, threshold]) {
    const scaled = mul(x, beta);
    return where(less(threshold, scaled), x, div(softplus(scaled), beta));
  },
  gelu([x], { approximate }) {
    const step =
      approximate === 'tanh'
        ? op('Tanh', mul(add(x, mul(op('Pow', x, 3), 0.044715)), Math.sqrt(2 / Math.PI)))
        : op('Erf', div(x, Math.SQRT2));
    return mul(mul(x, add(step, 1)), 0.5);
  },
  silu: ([x]) => mul(x, op('Sigmoid', x)),
  mish: ([x]) => mul(x, op('Tanh', softplus(x))),
  hardsigmoid: ([x]) => hardsigmoid(x),
  hardswish: ([x]) => mul(x, hardsigmoid(x)),
  logsigmoid: ([x]) => neg(softplus(neg(x))),

  reluSlope: ([g, x]) => where(op('LessOrEqual', x, 0), 0, g),
  relu6Slope: ([g, x]) => where(op('Or', op('LessOrEqual', x, 0), op('LessOrEqual', 6, x)), 0, g),
  hardsigmoidSlope: ([g, x]) => where(less(abs(x), 3), div(g, 6), 0),
  hardswishSlope: ([g, x]) => where(op('LessOrEqual', x, -3), 0, where(less(x, 3), mul(g, add(div(x, 3), 0.5)), g)),
  mishSlope([g, x]) {
    const t = op('Tanh', softplus(x));
    return mul(g, add(t, mul(mul(x, sub(1, mul(t, t))), op('Sigmoid', x))));
  },
};

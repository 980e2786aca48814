// Arithmetic, comparisons, logic and casts.
import { isFloat } from '../../engine/dtype.js';
import * as wg from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { BOOL, ELEMENT_TYPES, INT64 } from '../model.js';
import { isKnown, type Node, type Operator, type Operators } from '../operator.js';
import { constant, count, dimOf, trailing } from './dims.js';
import { converter, giving, isLong, paired, RANGES, toInt64, wrapped } from './types.js';

type Binary = (a: Tensor, b: Tensor) => Tensor;

export const plain = (f: (x: Tensor) => Tensor): Operator => ['data', () => f];

const unary = (f: (x: Tensor) => Tensor): Operator => ['data', (node) => (x: Tensor) => wrapped(f(x), node.types[0])];

/** Before opset 7, `axis` says where the dims of b begin among those of a. */
const binary = (build: (node: Node) => Binary): Operator => [
  'data data',
  (node) => {
    const f = build(node);
    const axis = node.flag('broadcast') && node.has('axis') ? node.int('axis') : undefined;
    node.ignore('axis');
    return (a: Tensor, b: Tensor) =>
      wrapped(f(a, axis === undefined ? b : trailing(b, a.ndim - dimOf(axis, a.ndim) - b.ndim)), node.results[0]);
  },
];

/** int64, uint32 and uint64 are held as int32, so a result that does not fit must be an error. */
const arithmetic = (f: Binary, checked: Binary) => binary((node) => (isLong(node.results[0]) ? checked : f));

const test = (f: Binary) =>
  binary((node) => {
    node.gives(BOOL);
    return f;
  });

const folding = (f: Binary): Operator => [
  'data*',
  () =>
    (...xs: Tensor[]) =>
      xs.reduce((a, b) => f(a, b)),
];

/** The value of a scalar that no gradient is wanted for, if the host can read it. */
export const numberIn = (x?: Tensor): number | undefined =>
  x && !x.ndim && !x.requiresGrad && isKnown(x) ? x.item() : undefined;

function power(node: Node): Binary {
  if (isFloat(giving(node, node.types[0]))) return (a, b) => a.pow(b.dtype === a.dtype ? b : b.to(a.dtype));
  const convert = converter(node, node.types[0]);
  // The bounds keep a large result from passing for an end marker.
  return (a, b) =>
    convert(
      a
        .to('float64')
        .pow(b.to('float64'))
        .clamp(-(2 ** 32), 2 ** 32),
    );
}

/** Applies `f` to each of the 32 bits of two's complement. */
const bitwise = (f: Binary) =>
  binary(() => (a, b) => {
    const places = count(32, 'float64').exp2();
    const [p, q] = [a, b].map((x) => x.to('float64').unsqueeze(-1).div(places).floor().remainder(2));
    return f(p, q)
      .mul(wg.where(places.lt(2 ** 31), places, places.neg()))
      .sum(-1)
      .to(a.dtype);
  });

/** Before opset 6, `to` is a name. */
function targetOf(node: Node): number {
  const types = ELEMENT_TYPES.map((name, type) => [name.toUpperCase(), type] as const);
  return typeof node.definition.attributes.get('to') === 'string'
    ? node.choice('to', Object.fromEntries(types))
    : node.int('to');
}

const cast = (node: Node, type?: number) => {
  node.ignore('saturate', 'round_mode'); // which are for floats of 8 bits
  return converter(node, type, node.types[0]);
};

export const elementwise: Operators = {
  Abs: unary(wg.abs),
  Acos: plain(wg.acos),
  Acosh: plain(wg.acosh),
  Asin: plain(wg.asin),
  Asinh: plain(wg.asinh),
  Atan: plain(wg.atan),
  Atanh: plain(wg.atanh),
  Ceil: plain(wg.ceil),
  Cos: plain(wg.cos),
  Cosh: plain(wg.cosh),
  Erf: plain(wg.erf),
  Exp: plain(wg.exp),
  Floor: plain(wg.floor),
  Identity: plain((x) => x),
  Log: plain(wg.log),
  Neg: unary(wg.neg),
  Not: plain(wg.logicalNot),
  Reciprocal: plain(wg.reciprocal),
  Round: plain(wg.round),
  Sign: plain(wg.sign),
  Sin: plain(wg.sin),
  Sinh: plain(wg.sinh),
  Sqrt: plain(wg.sqrt),
  Tan: plain(wg.tan),

  Add: arithmetic(wg.add, (a, b) => paired(a, b).sum(0)),
  Sub: arithmetic(wg.sub, (a, b) => toInt64(a.to('float64').sub(b.to('float64')))),
  Mul: arithmetic(wg.mul, (a, b) => paired(a, b).prod(0)),
  Div: binary(() => (a, b) => (isFloat(a.dtype) ? a.div(b) : a.div(b, { roundingMode: 'trunc' }))),
  Mod: binary((node) => (node.flag('fmod') ? wg.fmod : wg.remainder)),
  Pow: binary(power),
  Max: folding(wg.maximum),
  Min: folding(wg.minimum),
  Sum: folding(wg.add),
  Mean: [
    'data*',
    () =>
      (...xs: Tensor[]) =>
        xs.reduce((a, b) => a.add(b)).div(xs.length),
  ],

  Equal: test(wg.eq),
  Greater: test(wg.gt),
  GreaterOrEqual: test(wg.ge),
  Less: test(wg.lt),
  LessOrEqual: test(wg.le),
  And: test(wg.logicalAnd),
  Or: test(wg.logicalOr),
  Xor: test(wg.logicalXor),
  IsNaN: [
    'data',
    (node) => {
      node.gives(BOOL);
      return wg.isnan;
    },
  ],
  IsInf: [
    'data',
    (node) => {
      node.gives(BOOL);
      const [low, high] = ['negative', 'positive'].map((sign) => (node.flag(`detect_${sign}`, true) ? Infinity : NaN));
      return (x: Tensor) => x.eq(-low).logicalOr(x.eq(high));
    },
  ],
  Where: [
    'fixed data data',
    (node) => {
      node.gives(node.types[1]);
      return wg.where;
    },
  ],

  BitwiseAnd: bitwise(wg.logicalAnd),
  BitwiseOr: bitwise(wg.logicalOr),
  BitwiseXor: bitwise(wg.logicalXor),
  BitwiseNot: [
    'data',
    (node) => {
      const convert = converter(node, node.types[0]);
      return (x: Tensor) => convert(constant(-1).sub(x.to('int32')));
    },
  ],
  BitShift: binary((node) => {
    const sign = node.choice('direction', { LEFT: 1, RIGHT: -1 }, node.text('direction'));
    const range = RANGES[node.results[0]];
    const convert = converter(node, range ? node.results[0] : INT64);
    node.gives(node.types[0]);
    return (a, b) => {
      const shifted = b.to('float64').mul(sign).exp2().mul(a.to('float64')).floor();
      // The bound keeps a large result from passing for an end marker.
      return convert(range ? shifted.fmod(range[1] + 1) : shifted.clampMax(2 ** 31));
    };
  }),

  Cast: ['data', (node) => cast(node, targetOf(node))],
  CastLike: ['data like', (node) => cast(node, node.types[1])],
};

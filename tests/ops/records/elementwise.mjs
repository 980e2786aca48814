import { fixed, given, mask, N, positive, real, small } from '../harness/inputs.mjs';
import { binary, EVERY_PAIR, SPECIAL, unary } from '../harness/patterns.mjs';

const bytes = given([7, 200], 'uint8');
const bounds = [given([-1, 0, 1, 2, NaN, Infinity, -Infinity]), given(0), given(1)];

const scaled = {
  cases: [
    [real(2, 3), real(3), { alpha: -2.5 }],
    [real(3), 0.1, { alpha: 3 }],
  ],
  edges: [[given([1, 2], 'int32'), given([3, 4], 'int32'), { alpha: 2 }]],
};

export default {
  add: binary('torch.add', real, real, scaled),
  sub: binary('torch.sub', real, real, scaled),
  mul: binary('torch.mul'),
  div: binary('torch.div', real, positive, {
    edges: ['trunc', 'floor'].flatMap((roundingMode) => [
      [...EVERY_PAIR, { roundingMode }],
      [given([1, 6, -7.5]), 0.1, { roundingMode }],
      [given([7, -7, 6], 'int32'), -2, { roundingMode }],
    ]),
    invalid: { Shape: [[real(2), real(3)]], Argument: [[given([1], 'int32'), 0, { roundingMode: 'floor' }]] },
  }),
  pow: binary('torch.pow', positive, real, {
    differs:
      'An exponent of ±0.5 takes the square root in a tensor too, as it does in PyTorch as a number. This shows only at -0 and -Infinity.',
    cases: [...[2, 3, 1, 0].map((power) => [given([0, -1.5, 0.7]), power]), [positive(5), -1], [1.5, real(5)]],
    edges: [
      ...[2, 3, 1, 0, 0.5, -0.5, -1, -2].map((power) => [given(SPECIAL), power]),
      ...[0, 1, 2].map((base) => [base, given(SPECIAL)]),
    ],
  }),
  remainder: binary('torch.remainder', real, positive, {
    cases: [[real(5), -0.7]],
    // A divisor of false is a division by zero.
    errorKind: (a, b) => (b === 'bool' && a !== 'bool' ? 'Argument' : 'DType'),
  }),
  maximum: binary('torch.maximum', real, real, { needsTensors: true, invalid: { DType: [[bytes, -1]] } }),
  minimum: binary('torch.minimum', real, real, { needsTensors: true, invalid: { DType: [[bytes, 300]] } }),
  // PyTorch's rule would negate a uint8 before it promotes it.
  atan2: binary('(lambda a, b: torch.atan2(*promoted(a, b)))', real, real, { needsTensors: true }),
  logaddexp: binary('torch.logaddexp', real, real, { needsTensors: true, cases: [[given([0, 1]), given([0, 1])]] }),

  neg: unary('torch.neg'),
  abs: unary('torch.abs'),
  square: unary('torch.square', real, {
    refuses: (dtype) => dtype === 'bool',
    differs: 'It refuses bool, as `neg` and `abs` do.',
  }),
  reciprocal: unary('torch.reciprocal', positive),
  sqrt: unary('torch.sqrt', positive),
  rsqrt: unary('torch.rsqrt', positive),
  exp: unary('torch.exp'),
  expm1: unary('torch.expm1'),
  log: unary('torch.log', positive),
  log1p: unary('torch.log1p', small),
  sin: unary('torch.sin'),
  cos: unary('torch.cos'),
  tan: unary('torch.tan', small),
  asin: unary('torch.asin', small),
  acos: unary('torch.acos', small),
  atan: unary('torch.atan'),
  sinh: unary('torch.sinh'),
  cosh: unary('torch.cosh'),
  tanh: unary('torch.tanh'),
  erf: unary('torch.erf'),
  sigmoid: unary('torch.sigmoid'),

  where: {
    torch: 'lambda mask, a, b: torch.where(mask, a if torch.is_tensor(a) else float(a), b)',
    differs: 'Two plain numbers give float32, even if they are whole.',
    cases: [
      [mask(4), real(4), real(4)],
      [mask(2, 1), real(3), real(2, 1, 1)],
      [mask(), real(), real()],
      [mask(0, 2), real(2), real()],
      [mask(4), real(4), 0.5],
      [mask(N), real(N), real(N)],
    ],
    edges: [
      [mask(SPECIAL.length), given(SPECIAL), given(SPECIAL.toReversed())],
      [mask(4), 1.5, 0],
      [mask(4), 1, 0],
    ],
    invalid: {
      DType: [
        [real(2), real(2), real(2)],
        [mask(2), bytes, -1],
      ],
      Shape: [[mask(2), real(3), real(3)]],
    },
  },
  maskedFill: {
    torch: 'torch.masked_fill',
    cases: [
      [real(2, 3), mask(3), 2],
      [real(2, 3), mask(2, 1), real()],
      [real(3), mask(2, 3), 0.1],
      [real(), mask(), 1],
      [real(0, 2), mask(2), 1],
      [real(N), mask(N), -1],
    ],
    edges: [[given(SPECIAL), mask(SPECIAL.length), -Infinity]],
    invalid: {
      Shape: [[real(3), mask(3), real(3)]],
      DType: [
        [bytes, mask(2), 256],
        [given([1, 2], 'int32'), mask(2), -Infinity],
      ],
    },
  },
  clamp: {
    torch:
      'lambda x, low, high=None: x.clamp(low, high) if not torch.is_tensor(low) else x.clamp(min=low).clamp(max=high)',
    differs:
      'Below two equal bounds, the gradient goes to `min`, where PyTorch loses it. A negative bound for uint8 is refused, where PyTorch wraps it. A bound that is NaN always gives NaN, and `max` gets no gradient where an operand is NaN.',
    cases: [
      [real(6), 0, 1],
      [real(6), null, 0.5],
      [real(6), -0.5],
      [real(2, 3), small(3), positive(2, 1)],
      [real(6), real(6), real(6)],
      [real(), -1, 1],
      [real(0, 2), 0, 1],
      [real(N), -1, 1],
    ],
    edges: [
      bounds,
      bounds.with(1, given(1)),
      bounds.with(1, given(2)),
      bounds.with(1, given(NaN)),
      bounds.with(2, given(NaN)),
      [given(SPECIAL), 0, 1],
      [given(SPECIAL), 1, 0],
      [given([1, 5, 200], 'uint8'), 1.5, 100],
    ],
    invalid: {
      Argument: [[real(2)]],
      DType: [
        [bytes, 0, 300],
        [bytes, -1],
      ],
    },
  },
  clampMin: binary('torch.clamp_min', real, real, { needsTensors: true }),
  clampMax: binary('torch.clamp_max', real, real, { needsTensors: true }),

  identity: unary('torch.clone', real, { isInternal: true }),
  detach: unary('torch.detach', real, { cutsThePath: true }),
  to: {
    torch: 'torch.Tensor.to',
    cases: [
      [real(2, 3), 'float64'],
      [real(), 'float64'],
      [real(0, 2), 'float64'],
      [real(N), 'float64'],
    ],
    edges: [
      [given([0, -2.5, 1e-50, Infinity, NaN], 'float32'), 'float32'],
      [fixed(given([0, 0.1, 1e-50, 1e50, NaN])), 'float32'],
      [fixed(given([0, -0, 0.5, -3, NaN])), 'bool'],
      [fixed(given([0.9, -0.9, 2.5, -200.5])), 'int32'],
      [given([1, 255, 256, -1], 'int32'), 'uint8'],
    ],
  },
};

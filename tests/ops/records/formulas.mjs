import { chance, given, N, positive, real, small } from '../harness/inputs.mjs';
import { binary, EVERY_PAIR, SPECIAL, unary } from '../harness/patterns.mjs';

const aboveOne = (...shape) => {
  const input = positive(...shape);
  return input.with({
    label: 'aboveOne',
    draw: (...args) => input.draw(...args).map((x) => (Number.isInteger(x) ? x : x * 4)),
  });
};

const scaled = (torch, more) => ({
  torch,
  cases: [
    [real(3), real(3), positive(3)],
    [real(2, 1), real(3), positive(), { value: -0.3 }],
    [real(0, 2), real(2), positive(2)],
    [real(N), real(N), positive(N), { value: 2 }],
  ],
  invalid: { Shape: [[real(2), real(3), real(3)]] },
  ...more,
});

export default {
  asinh: unary('torch.asinh'),
  acosh: unary('torch.acosh', aboveOne),
  atanh: unary('torch.atanh', small),
  log2: unary('torch.log2', positive),
  log10: unary('torch.log10', positive),
  exp2: unary('torch.exp2'),
  frac: unary('torch.frac'),
  deg2rad: unary('torch.deg2rad'),
  rad2deg: unary('torch.rad2deg'),
  sinc: {
    ...unary('torch.sinc', real, { cases: [[given([0, 0.07, -0.09])]] }),
    edges: [[given([0, 1, -1, 0.5, -2.5, 30, Infinity, -Infinity, NaN])]],
  },
  logit: unary('torch.logit', chance, {
    cases: [[chance(6), 0.3]],
    edges: [
      [given([-1, 0, 0.25, 0.5, 0.75, 1, Infinity]), { eps: 0.25 }],
      [given([-1, 0, 1, 2]), 0],
    ],
  }),
  nanToNum: unary('torch.nan_to_num', real, {
    edges: [
      [given(SPECIAL), 1, 2, 3],
      [given(SPECIAL), { posinf: -Infinity, neginf: NaN }],
      [given(SPECIAL), { neginf: -(2 ** 31) }],
    ],
  }),
  hypot: binary('torch.hypot', real, real, { needsTensors: true }),
  copysign: binary('torch.copysign'),
  fmod: binary('torch.fmod', real, positive, {
    invalid: { Argument: [[given([1], 'int32'), 0]], Shape: [[real(2), real(3)]] },
    errorKind: (...dtypes) => (dtypes.every((dtype) => dtype === 'bool') ? 'DType' : 'Argument'),
  }),
  xlogy: binary('torch.xlogy', real, positive),
  lerp: {
    torch: 'torch.lerp',
    cases: [
      [real(3), real(3), 0.3],
      [real(2, 1), real(3), real(2, 3)],
      [real(), real(), real()],
      [real(0, 2), real(2), 0.7],
      [real(N), real(N), real(N)],
    ],
    edges: [[given([1e8, 1, 1, 1]), given([1, 1e8, 2, 2]), given([1, 0, 0.5, NaN])]],
  },
  addcmul: scaled('torch.addcmul'),
  addcdiv: scaled('torch.addcdiv'),
  isinf: unary('torch.isinf'),
  logicalXor: binary('torch.logical_xor', real, real, { needsTensors: true }),
  isclose: {
    torch: 'torch.isclose',
    cases: [
      [real(6), real(6), { atol: 1.5 }],
      [real(2, 1), real(3), { rtol: 0.9, atol: 0 }],
      [real(), real()],
      [real(0, 2), real(2)],
      [real(N), real(N), { rtol: 1 }],
    ],
    edges: [
      EVERY_PAIR,
      [...EVERY_PAIR, { equalNan: true }],
      [given([1, 1, 0, 0]), given([1.000005, 1.00002, 1e-9, 1e-7])],
    ],
    invalid: { Argument: [[real(2), real(2), { rtol: -1 }]] },
  },
};

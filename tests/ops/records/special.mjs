import * as wg from 'wengert';
import { op } from '../../../dist/ops/call.js';
import { chance, fixed, given, mask, N, positive, real, small } from '../harness/inputs.mjs';
import { SPECIAL, unary } from '../harness/patterns.mjs';
import { assertDistributed } from '../harness/statistics.mjs';

const DRAWS = 20000;
const BETWEEN_POLES = given([-0.4, -1.5, -6.6, 3.7, 14.2]);
const WIDE = given([0, -0.01, 5, -19, 21, -30]);
const NOT_POLES = SPECIAL.filter((x) => !(x < 0 && Number.isInteger(x)));
const NO_OVERFLOW = SPECIAL.filter((x) => Math.abs(x) !== 1e4);

/** PyTorch's trigamma has only nine digits, so this is Hurwitz's zeta function, as its higher orders are. */
const TRIGAMMA = 'lambda x: torch.where(x.isinf(), torch.polygamma(1, x), torch.special.zeta(2, x))';
const withSlope = (value, slope) =>
  `type('F', (torch.autograd.Function,), dict(forward=staticmethod(lambda c, x: (c.save_for_backward(x), (${value})(x))[1]), backward=staticmethod(lambda c, g: g * (${slope})(*c.saved_tensors)))).apply`;
const exactly = (f) => `lambda x: (${f})(x.double()).to((x * 1.0).dtype)`;

const POLES =
  '`polygamma(1, x)` is infinite at the negative integers, where PyTorch has a large number. `n` is at most 170.';

const OVERFLOW = 'It overflows only where its result does, and its slope is then infinite. PyTorch overflows sooner.';

const ordered = (torch, x, more) => ({
  torch,
  cases: [[2, x(2, 3)], [2, x()], [2, x(0, 2)], [2, x(N)], ...more.cases],
  edges: more.edges,
  invalid: {
    Argument: [
      [-1, x(2)],
      [171, x(2)],
    ],
  },
});

const bessel = (i0, i1) => ({
  isInternal: true,
  ...ordered(
    `lambda n, x: (${exactly(`lambda x: ${i1}(x) if n == 1 else torch.where(x == 0, 0, ${i0}(x) - 2 * ${i1}(x) / x)`)})(x)`,
    positive,
    {
      cases: [
        [1, real(4)],
        [2, given([-3, 21, -25])],
      ],
    },
  ),
});

const everywhere = (...shape) => mask(...shape).with({ draw: (_, size) => Array(size).fill(1) });
const draws = { isInternal: true, cases: [[positive(2, 3)], [positive()], [positive(0, 2)], [positive(N)]] };

export default {
  lgamma: unary('torch.lgamma', positive, { cases: [[BETWEEN_POLES]] }),
  digamma: {
    ...unary(withSlope('torch.digamma', TRIGAMMA), positive, { cases: [[BETWEEN_POLES]] }),
    differs: POLES,
  },
  polygamma: {
    ...ordered(`lambda n, x: (${exactly('lambda x: torch.polygamma(n, x)')})(x)`, positive, {
      cases: [
        [3, given([-0.4, -6.6, 3.7, 24.2])],
        [6, positive(3)],
      ],
      edges: [
        [2, given(SPECIAL)],
        [1, given(NOT_POLES.filter((x) => !Number.isFinite(x) || x === 0))],
      ],
    }),
    differs: POLES,
  },
  erfc: unary('torch.erfc'),
  erfinv: unary('torch.erfinv', small),
  ndtr: unary('torch.special.ndtr'),
  ndtri: unary('torch.special.ndtri', chance),
  logNdtr: {
    ...unary(exactly('torch.special.log_ndtr'), real, { cases: [[given([-9, -7, 6])]] }),
    edges: [[given(NO_OVERFLOW)]],
  },
  i0: unary('torch.i0', real, { cases: [[given([0, -0.01, 5])]], differs: OVERFLOW }),
  i0e: unary('torch.special.i0e', positive, { edges: [[WIDE]] }),
  i1: {
    ...unary('torch.special.i1', real, { cases: [[given([0, -0.01, 5])]] }),
    edges: [[given(NO_OVERFLOW)]],
    differs: OVERFLOW,
  },
  i1e: unary('torch.special.i1e', positive, { edges: [[WIDE]] }),

  besselI: bessel('torch.special.i0', 'torch.special.i1'),
  besselIe: bessel('torch.special.i0e', 'torch.special.i1e'),
  normalHazard: {
    ...unary(exactly('lambda x: (-x * x / 2 - torch.special.log_ndtr(x)).exp() / (2 * torch.pi) ** 0.5')),
    edges: [[given([-9, 0, 30])]],
    isInternal: true,
  },
  poissonDraw: {
    ...draws,
    distribution() {
      const counts = op('poissonDraw')(wg.full([DRAWS], 1)).clampMax(3);
      assertDistributed(counts.data(), [1 / Math.E, 1 / Math.E, 0.5 / Math.E, 1 - 2.5 / Math.E]);
    },
  },
  logGammaDraw: {
    ...draws,
    isRough: true,
    distribution() {
      const waits = op('logGammaDraw')(wg.full([DRAWS], 1)).exp();
      assertDistributed(waits.div(Math.LN2).floor().clampMax(3).data(), [1 / 2, 1 / 4, 1 / 8, 1 / 8]);
    },
  },
  logGammaSlope: {
    isInternal: true,
    // The derivative of the distribution function comes from a five-point stencil.
    torch:
      'lambda a, y: (lambda s, t: -sum(w * torch.special.gammainc(s + k * 3e-4, t.exp()) for k, w in [(-2, 1), (-1, -8), (1, 8), (2, -1)]) / 36e-4 / (s * t - t.exp() - s.lgamma()).exp())(a.double(), y.double()).to((a * y * 1.0).dtype)',
    cases: [[4], [], [0, 2], [N]].map((shape) => [fixed(positive(...shape)), fixed(small(...shape))]),
  },
  validate: {
    isInternal: true,
    torch: 'lambda x, *rest: x * 1.0',
    cases: [[2, 3], [N]].map((shape) => [real(...shape), everywhere(...shape), 'validate', 'x must be']),
    invalid: { Argument: [[real(2), given([1, 0], 'bool'), 'validate', 'x must be']] },
  },
};

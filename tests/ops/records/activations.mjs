import { given, N, positive, real } from '../harness/inputs.mjs';
import { along, binary, EVERY_PAIR, SPECIAL, unary, wholeNumbers } from '../harness/patterns.mjs';

const withOptions = (options) => ({ cases: [[real(6), options]], edges: [[given(SPECIAL), options]] });
const softmaxCases = {
  cases: [[real(2, 3)], [real(3, 0), 1], [given([1, 1, 0])]],
  edges: [
    [
      given([
        [1e4, -1e4, 0],
        [-1e4, -1e4, -1e4],
      ]),
      1,
    ],
  ],
};

const geluSlope = (form) => ({
  isInternal: true,
  torch: `lambda a, b: torch.ops.aten.gelu_backward(a, b, approximate='${form}')`,
  cases: [
    [real(4), real(4)],
    [real(), real()],
    [real(0, 2), real(0, 2)],
    [real(N), real(N)],
  ],
  refuses: wholeNumbers,
});
const castingCases = {
  ...softmaxCases,
  cases: [...softmaxCases.cases, [given([1, 2], 'int32'), { dtype: 'float64' }]],
};

/** With its corners among the edges, and a case that reaches past them. */
const cornered = (torch, corners, more = {}) =>
  unary(torch, real, {
    ...more,
    cases: [[given([-7, -2.5, -0.2, 0.7, 4, 7])], ...(more.cases ?? [])],
    edges: [[given(corners)], ...(more.edges ?? [])],
  });

const slope = (backward, corners) => ({
  isInternal: true,
  torch: `lambda a, b: (lambda a, b: ${backward})(*promoted(a, b))`,
  cases: [
    [real(4), real(4)],
    [real(N), real(N)],
  ],
  edges: [[real(corners.length), given(corners)]],
  refuses: wholeNumbers,
});

export default {
  relu: unary('F.relu'),
  reluSlope: {
    isInternal: true,
    torch: 'lambda a, b: torch.ops.aten.threshold_backward(a, b, 0)',
    cases: [
      [real(4), real(4)],
      [real(), real()],
      [real(0, 2), real(0, 2)],
      [real(N), real(N)],
    ],
    edges: [EVERY_PAIR],
    refuses: wholeNumbers,
  },
  leakyRelu: unary('F.leaky_relu', real, withOptions({ negativeSlope: 0.3 })),
  elu: unary('F.elu', real, withOptions({ alpha: 0.7 })),
  gelu: unary('F.gelu', real, withOptions({ approximate: 'tanh' })),
  geluSlope: geluSlope('none'),
  geluTanhSlope: geluSlope('tanh'),
  silu: unary('F.silu'),
  siluSlope: slope('a * torch.sigmoid(b) * (1 + b * (1 - torch.sigmoid(b)))', [-30, 0, 30]),
  softplus: unary('F.softplus', real, withOptions({ beta: 2, threshold: 1 })),
  relu6: cornered('F.relu6', [0, 6]),
  relu6Slope: slope('torch.ops.aten.hardtanh_backward(a, b, 0, 6)', [-1, 0, 6, 7]),
  hardtanh: cornered('F.hardtanh', [-1, 1], {
    cases: [
      [real(6), -0.5, 1.5],
      [real(6), { maxVal: 0 }],
    ],
    edges: [[given([1, 2, 3], 'int32'), 0.5, 2.5]],
    invalid: { Argument: [[real(2), 1, 0]], DType: [[given([1], 'uint8')]] },
  }),
  // PyTorch's own gradients of this and of celu have a float32 constant in them.
  hardsigmoid: cornered('lambda x: torch.where(x.abs() < 3, x / 6 + 0.5, F.hardsigmoid(x.detach()))', [-3, 3]),
  hardsigmoidSlope: slope('torch.where(b.abs() < 3, a / 6, 0)', [-4, -3, 3, 4]),
  hardswish: cornered('F.hardswish', [-3, 3]),
  hardswishSlope: slope('torch.where(b <= -3, 0, torch.where(b < 3, a * (b / 3 + 0.5), a))', [-4, -3, 3, 4]),
  mish: unary('F.mish'),
  mishSlope: slope('gradients(lambda x: x * F.softplus(x, threshold=50).tanh(), [b], a)[0]', [-30, 0, 21, 30]),
  logsigmoid: unary('F.logsigmoid'),
  selu: unary('F.selu'),
  celu: unary('lambda x, alpha=1: torch.where(x <= 0, alpha * torch.expm1(x.where(x <= 0, 0) / alpha), x)', real, {
    ...withOptions({ alpha: 0.7 }),
    cases: [
      [real(6), 0.7],
      [real(6), -1.5],
    ],
    invalid: { Argument: [[real(2), 0]] },
  }),
  prelu: {
    torch: 'F.prelu',
    cases: [
      [real(2, 3), real(3)],
      [real(2, 3, 2, 2), real(3)],
      [real(2, 3), real(1)],
      [real(3), real()],
      [real(), real(1)],
      [real(0, 2), real(2)],
      [real(1, 2, N), real(2)],
    ],
    edges: [[given(SPECIAL), positive(1)]],
    invalid: {
      Shape: [
        [real(2, 3), real(2)],
        [real(3), real(3)],
        [real(2, 3), real(1, 1)],
      ],
    },
  },
  preluKernel: {
    ...binary('(lambda a, b: torch.where(a > 0, a, a * b))'),
    edges: [],
    isInternal: true,
    refuses: wholeNumbers,
  },
  softsign: unary('F.softsign'),
  tanhshrink: unary('F.tanhshrink'),
  softshrink: cornered('F.softshrink', [-0.5, 0.5], {
    cases: [[real(6), 1.2]],
    invalid: { Argument: [[real(2), -1]] },
  }),
  hardshrink: cornered('F.hardshrink', [-0.5, 0.5], { cases: [[real(6), 1.2]] }),
  threshold: {
    torch: 'F.threshold',
    cases: [
      [real(2, 3), 0.3, 7],
      [real(), -0.1, 0.5],
      [real(0, 2), 0, 0],
      [real(N), 0, -1],
    ],
    edges: [[given(SPECIAL), 1, 20]],
  },
  glu: {
    torch: 'F.glu',
    cases: [[real(3, 4)], [real(2, 3, 2), 0], [real(0, 2)], [real(N, 2), 1]],
    edges: [[given([30, -30, 1, 1, 30, -30, 1e4, -1e4])]],
    invalid: { Shape: [[real(3)], [real()]], Index: [[real(2), 1]] },
  },
  softmax: along('lambda x, dim=-1, **options: F.softmax(x, dim, **options)', castingCases),
  softmin: along('lambda x, dim=-1, **options: F.softmin(x, dim, **options)', castingCases),
  logSoftmax: along('lambda x, dim=-1, **options: F.log_softmax(x, dim, **options)', castingCases),
};

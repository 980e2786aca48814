import { given, N, real } from '../harness/inputs.mjs';
import { along, EVERY_PAIR, SPECIAL, unary, wholeNumbers } from '../harness/patterns.mjs';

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
  softplus: unary('F.softplus', real, withOptions({ beta: 2, threshold: 1 })),
  softmax: along('lambda x, dim=-1, **options: F.softmax(x, dim, **options)', castingCases),
  softmin: along('lambda x, dim=-1: F.softmin(x, dim)', softmaxCases),
  logSoftmax: along('lambda x, dim=-1, **options: F.log_softmax(x, dim, **options)', castingCases),
};

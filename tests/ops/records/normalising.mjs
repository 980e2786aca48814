import { fixed, given, N, positive, real } from '../harness/inputs.mjs';
import { mixtures, wholeNumbers } from '../harness/patterns.mjs';

const flatRows = given([
  [1, 1],
  [0, 0],
  [1, Infinity],
  [NaN, 1],
]);
const running = (channels) => [fixed(real(channels)), fixed(positive(channels))];

// Each is the shape of x, that of the weight, and any options.
const SETS = [
  [[1, 2, 3], [3]],
  [[1, 3, 2], [2], { centred: false, eps: 0.1 }],
  [[2, 3, 2], [3], { bySet: true }],
  [[1, 0, 3], [3]],
  [[1, 2, N], [N]],
  [[2, 2, N], [2], { bySet: true }],
];
const byKernel = { isInternal: true, refuses: (...dtypes) => wholeNumbers(...dtypes) || mixtures(...dtypes) };
const backwardKernel = {
  ...byKernel,
  cases: SETS.map(([x, w, ...options]) => [real(...x), real(...w), real(...x), ...options]),
  invalid: { Shape: [[real(1, 2, 3), real(3), real(1, 3, 3)]] },
};

export default {
  standardise: {
    ...byKernel,
    torch: 'standardise',
    cases: SETS.map(([x, w, ...options]) => [real(...x), real(...w), real(...w), ...options]),
    invalid: {
      Shape: [
        [real(2, 2, 3), real(3), real(3)],
        [real(1, 2, 3), real(2), real(2)],
        [real(1, 2, 3), real(3), real(2)],
      ],
    },
  },
  standardiseBackward: {
    ...backwardKernel,
    torch: 'lambda x, w, g, **options: gradients(functools.partial(standardise, **options), [x, w, w], g)',
  },
  standardiseSlopes: {
    ...backwardKernel,
    torch: 'lambda x, w, g, **options: slopes(functools.partial(standardise, **options), [x, w, w], g)',
  },
  layerNorm: {
    torch: 'F.layer_norm',
    cases: [
      [real(2, 3), [3], real(3), real(3)],
      [real(2, 2, 3), [2, 3], real(2, 3), null, { eps: 0.1 }],
      [real(4), [4], null, real(4)],
      [real(0, 3), [3], real(3)],
      [real(2, N), [N], real(N), real(N)],
    ],
    edges: [
      [flatRows, [2]],
      [fixed(given(Array(7).fill(1000.1))), [7]],
    ],
    invalid: {
      Shape: [
        [real(2, 3), [2]],
        [real(2, 3), [3], real(2)],
        [real(2), []],
      ],
    },
  },
  rmsNorm: {
    torch: 'F.rms_norm',
    refuses: mixtures,
    differs: 'The weight must have the dtype of `x`, as in `layerNorm`.',
    cases: [
      [real(2, 3), [3], real(3)],
      [real(2, 2, 3), [2, 3], null, { eps: 0.1 }],
      [real(0, 3), [3], real(3)],
      [real(2, N), [N], real(N)],
    ],
    edges: [[flatRows, [2]]],
    invalid: { Shape: [[real(2, 3), [2]]] },
  },
  groupNorm: {
    torch: 'F.group_norm',
    cases: [
      [real(1, 2, 3), 2, real(2), real(2)],
      [real(2, 4, 2, 2), 2, real(4), null, { eps: 0.1 }],
      [real(2, 4), 1],
      [real(0, 2, 3), 2, real(2), real(2)],
      [real(2, 4, N), 2, real(4), real(4)],
    ],
    invalid: {
      Shape: [
        [real(2, 4), 3],
        [real(4), 1],
        [real(2, 4), 0],
      ],
    },
  },
  batchNorm: {
    torch: 'F.batch_norm',
    cases: [
      [real(3, 2), ...running(2), real(2), real(2)],
      [real(2, 3, 2, 2), ...running(3), { bias: real(3), eps: 0.1 }],
      [real(4, 2), null, null, real(2), real(2), { training: true, momentum: 0.3 }],
      [real(1, 2, 2, 3), null, null, { training: true, weight: real(2) }],
      [real(0, 2), ...running(2)],
      [real(2, 2, N), null, null, { training: true }],
    ],
    invalid: {
      Shape: [
        [real(1, 2), null, null, { training: true }],
        [real(3, 2), ...running(3)],
      ],
      Argument: [[real(3, 2), null, null]],
    },
  },
  runningStatistics: {
    isInternal: true,
    cutsThePath: true,
    torch: 'lambda x, mean, var, **options: (F.batch_norm(x, mean, var, training=True, **options), mean, var)[1:]',
    cases: [
      [real(3, 2), ...running(2)],
      [real(2, 3, 2, 2), ...running(3), { momentum: 0.3 }],
      [real(0, 2), ...running(2)],
      [real(2, 2, N), ...running(2)],
    ],
  },
  normalize: {
    torch: 'lambda x, dim=1, **options: F.normalize(x, dim=dim, **options)',
    cases: [
      [real(2, 3)],
      [real(3, 2), -2, { p: 1 }],
      [real(2, 2, 3), [0, 2], { p: 3 }],
      [real(2, 3), 1, { eps: 10 }],
      [real(), 0],
      [real(2, 3), []],
      [real(0, 3)],
      [real(2, N)],
    ],
    edges: [[flatRows]],
    invalid: { Index: [[real(3)]] },
  },
};

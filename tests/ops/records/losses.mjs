import { chance, fixed, given, givenIds, ids, N, positive, real } from '../harness/inputs.mjs';
import { EVERY_PAIR, inFloats, mixtures, SPECIAL_ROWS } from '../harness/patterns.mjs';

const none = { reduction: 'none' };
const sum = { reduction: 'sum' };
const weight = (...shape) => fixed(positive(...shape));
const withWeights = [[real(2, 3), real(2, 3), { weight: positive(2, 3) }]];

/** PyTorch gets a scalar target at the input's shape. */
const pairwise = (torch, target, cases = [], edges = [[...EVERY_PAIR, none]]) => ({
  torch: `lambda x, target, **options: ${torch}(x, torch.as_tensor(target, dtype=getattr(target, "dtype", x.dtype)).expand(x.shape), **options)`,
  cases: [
    [real(4), target(4)],
    [real(2, 3), target(2, 3), none],
    [real(2, 3), target(), sum],
    [real(3), 0.5],
    [real(), target()],
    [real(0, 2), target(0, 2), sum],
    [real(N), target(N)],
    ...cases,
  ],
  edges: [[real(0), target(0)], ...edges],
  invalid: { Shape: [[real(3, 1), target(3)]], Argument: [[real(2), target(2), { reduction: 'max' }]] },
});

const logitsAgainst = (target) => [
  given([0, 30, -30, 1e4, -1e4, Infinity, -Infinity, NaN]),
  given(Array(8).fill(target)),
  none,
];
const specialLabels = (label) => [SPECIAL_ROWS, givenIds(Array(SPECIAL_ROWS.shape[0]).fill(label))];

const labelled = {
  cases: [
    [real(3, 2), ids([3], 2)],
    [real(4, 3), ids([4], 3), { weight: weight(3) }],
    [real(4, 3), givenIds([0, -100, 2, 2]), none],
    [real(4, 3), givenIds([0, 1, 2, 1]), { ignoreIndex: 1, weight: weight(3) }],
    [real(2, 3, 2, 2), ids([2, 2, 2], 3), { ...sum, weight: weight(3) }],
    [real(3), ids([], 3), { weight: weight(3) }],
    [real(0, 3), ids([0], 3), sum],
    [real(3, N), ids([3], 5)],
    [real(2, 3, N), ids([2, N], 3), none],
  ],
  edges: [
    [...specialLabels(0), none],
    [...specialLabels(1), none],
    [...specialLabels(-100), sum],
    [real(2, 3), givenIds([-100, -100])],
    [real(0, 3), ids([0], 3)],
    [real(2, 3), given([2, 0], 'uint8')],
  ],
  invalid: {
    Index: [
      [real(2, 3), [0, 3]],
      [real(2, 3), [0, -1]],
    ],
    Shape: [
      [real(2, 3), [0]],
      [real(2, 3), [0, 1], { weight: real(2) }],
    ],
    DType: [[real(2, 3), real(2)]],
  },
};

export default {
  mseLoss: pairwise('F.mse_loss', real, withWeights),
  l1Loss: pairwise('F.l1_loss', real, withWeights),
  huberLoss: {
    ...pairwise('(lambda x, t, **options: F.huber_loss(*promoted(x, t), **options))', real, [
      [real(6), real(6), { delta: 0.4 }],
      ...withWeights,
      [given([1]), given([1])],
    ]),
    differs: "Mixed dtypes promote, where PyTorch takes the input's.",
  },
  klDiv: pairwise('F.kl_div', chance, [
    [real(2, 3), chance(2, 3), { reduction: 'batchmean' }],
    [real(4), real(4), { logTarget: true }],
  ]),
  binaryCrossEntropyWithLogits: {
    ...pairwise(
      `(lambda x, t, **options: with_value(
      F.binary_cross_entropy_with_logits(*promoted(x, t), **options), (x == -math.inf) & (t > 0), math.inf))`,
      chance,
      [
        [real(2, 3), chance(2, 3), { weight: weight(2, 1), posWeight: weight(3) }],
        [given([0, 0]), given([0, 1])],
        [real(3), chance(3), { ...none, posWeight: weight() }],
      ],
      [0, 1, 0.25].map(logitsAgainst),
    ),
    differs:
      "A logit of -Infinity costs Infinity against a target between 0 and 1, where PyTorch gives NaN. Mixed dtypes promote, where PyTorch takes the target's.",
  },
  binaryCrossEntropy: {
    torch: 'F.binary_cross_entropy',
    cases: [
      [given([0.25, 0.5], 'float32'), chance(2).with({ dtype: 'float32' })],
      [chance(2, 3), chance(2, 3), { ...none, weight: weight(3) }],
      [chance(), chance()],
      [chance(0, 2), chance(0, 2), sum],
      [chance(N), chance(N)],
    ],
    edges: [[given([0, 0, 0, 1, 1, 1, 1e-30]), fixed(given([0, 0.5, 1, 0, 0.5, 1, 1])), none]],
    invalid: {
      Argument: [
        [given([1.5]), chance(1)],
        [given([NaN]), chance(1)],
        [chance(1), given([-1])],
      ],
      Shape: [[chance(3, 1), chance(3)]],
    },
  },
  chanceLoss: {
    isInternal: true,
    torch: 'lambda a, b: F.binary_cross_entropy(a, b, reduction="none")',
    cases: [
      [given([0.25, 0.5], 'float64'), given([0.5, 1], 'float64')],
      [chance(N), chance(N)],
    ],
  },
  smoothL1Loss: {
    ...pairwise('(lambda x, t, **options: F.smooth_l1_loss(*promoted(x, t), **options))', real, [
      [real(6), real(6), { beta: 0.4 }],
      [real(6), real(6), { beta: 0 }],
      [real(2, 3), real(3)],
      [given([1]), given([1])],
    ]),
    differs: 'One shape must broadcast to the other, so [n, 1] against [n] is an error.',
  },
  poissonNllLoss: {
    torch: inFloats('F.poisson_nll_loss'),
    cases: [
      [real(4), positive(4)],
      [positive(2, 3), positive(3), { ...none, logInput: false, eps: 0.1 }],
      [real(5), given([0.5, 1.5, 2, 3, 7]), { ...sum, full: true }],
      [real(), positive()],
      [real(N), positive(N)],
    ],
    edges: [[given([0, 0, 1, 1]), fixed(given([0, 1, 0, 1])), { ...none, logInput: false, full: true }]],
  },
  gaussianNllLoss: {
    torch: 'F.gaussian_nll_loss',
    cases: [
      [real(4), real(4), positive(4)],
      [real(2, 3), real(2, 3), positive(2), { ...none, full: true }],
      [real(2, 3), real(3), positive(2, 1), sum],
      [real(), real(), positive()],
      [real(N), real(N), 0.5],
    ],
    edges: [[real(3), real(3), given([0, 0.05, 0.1]), { ...none, eps: 0.1 }]],
    invalid: { Argument: [[real(1), real(1), given([-1])]], Shape: [[real(2, 3), real(2, 3), positive(3)]] },
  },
  marginRankingLoss: {
    torch: inFloats('F.margin_ranking_loss'),
    cases: [
      [real(4), real(4), given([1, -1, 1, -1], 'int32')],
      [real(2, 3), real(2, 1), real(1, 3), { ...none, margin: 0.5 }],
      [real(), real(), real()],
      [real(N), real(N), real(N), sum],
    ],
    edges: [[given([1, 2, NaN]), given([1, 2, 0]), given([1, -1, 1]), none]],
    invalid: { Shape: [[real(2, 1), real(2), real(2)]] },
  },
  tripletMarginLoss: {
    torch: inFloats('F.triplet_margin_loss'),
    cases: [
      [real(4, 3), real(4, 3), real(4, 3)],
      [real(4, 3), real(4, 3), real(1, 3), { ...none, swap: true, margin: 2 }],
      [real(3), real(3), real(3), { p: 1.5, eps: 0.1, margin: 3 }],
      [real(2, N), real(2, N), real(2, N), sum],
    ],
    edges: [[given([[1, 2]]), given([[1, 2]]), given([[1, 2]]), { eps: 0 }]],
    invalid: { Shape: [[real(2, 3), real(3), real(2, 3)]], Argument: [[real(2), real(2), real(2), { margin: 0 }]] },
  },
  cosineEmbeddingLoss: {
    torch: 'F.cosine_embedding_loss',
    cases: [
      [real(4, 3), real(4, 3), givenIds([1, -1, -1, 1])],
      [real(3, 2), real(1, 2), fixed(given([-1, 0, -1])), { ...none, margin: -0.9 }],
      [real(3), real(3), givenIds(1)],
      [real(2, N), real(2, N), givenIds([1, -1]), sum],
    ],
    edges: [[given([[0, 0]]), given([[1, 2]]), givenIds([1])]],
    invalid: { Shape: [[real(2, 3), real(2, 3), givenIds(1)]] },
  },
  nllLoss: { ...labelled, torch: 'F.nll_loss' },
  crossEntropy: {
    ...labelled,
    torch: 'F.cross_entropy',
    cases: [
      ...labelled.cases,
      [real(4, 3), givenIds([0, -100, 2, 1]), { labelSmoothing: 0.2, weight: weight(3) }],
      [real(2, 3, 2), ids([2, 2], 3), { ...none, labelSmoothing: 1 }],
      [real(2, 3), chance(2, 3)],
      [real(3), chance(3), none],
      [real(2, 3, 2), chance(2, 3, 2), { labelSmoothing: 0.1, weight: weight(3) }],
    ],
    edges: [...labelled.edges, [given([[1e4, -1e4, 0]]), givenIds([1])], [given([[0, -Infinity]]), given([[1, 0]])]],
  },
  labelLoss: {
    isInternal: true,
    torch: 'lambda x, labels: F.cross_entropy(x, labels, reduction="none")',
    cases: [
      [real(3, 2), ids([3], 2)],
      [real(3), ids([], 3)],
      [real(0, 2), ids([0], 2)],
      [real(2, N), ids([2], 5)],
      [real(2, 3, N), ids([2, N], 3)],
    ],
    edges: [specialLabels(0)],
  },
  labelLossSlope: {
    refuses: mixtures,
    isInternal: true,
    torch:
      'lambda x, labels, scale: (x.softmax(1) - F.one_hot(labels, x.shape[1]).movedim(-1, 1)) * scale.unsqueeze(1)',
    cases: [
      [real(3, 2), ids([3], 2), real(3)],
      [real(2, N), ids([2], 5), real(2)],
      [real(2, 3, N), ids([2, N], 3), real(2, N)],
    ],
  },
};

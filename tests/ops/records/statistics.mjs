import { chance, fixed, given, givenIds, ids, mask, N, positive, real } from '../harness/inputs.mjs';
import { along, reduction, SPECIAL_ROWS } from '../harness/patterns.mjs';

const withGaps = given([
  [1, NaN, 2],
  [3, 4, NaN],
]);
const skipping = (name) =>
  reduction(`lambda x, dim=None, **options: torch.${name}(x, dim, **options)`, {
    edges: [[withGaps, 1], [withGaps, { dtype: 'float64' }], [real(0)]],
  });
const withMean = (name) => ({
  torch: `torch.${name}`,
  cases: [
    [real(2, 3), 1],
    [real(2, 3)],
    [real(2, 3, 2), [0, -1], { keepdim: true, correction: 0 }],
    [real(2, N), 1, { unbiased: false }],
  ],
  invalid: { Argument: [[real(3), { unbiased: false, correction: 2 }]] },
});
const integral = (name) => ({
  torch: `lambda y, x=None, dim=-1, **options: torch.${name}(y, dim=x, **options) if isinstance(x, int)
    else torch.${name}(y, *([] if x is None else [x]), dim=dim, **options)`.replace(/\n/, ''),
  cases: [
    [real(2, 3)],
    [real(2, 3), real(2, 3)],
    [real(3, 2), real(3), 0],
    [real(2, 3, 2), real(3, 1), 1],
    [real(3, 2), 0, { dx: 0.5 }],
    [real(2, 1)],
    [real(N), real(N)],
  ],
  invalid: { Shape: [[real()], [real(2, 3), real(2)]], Argument: [[real(2), real(2), { dx: 2 }]] },
});
const repeats = given([
  [2, 0, 2],
  [1, 0, 1],
  [2, 0, 2],
  [1, -1, 1],
]);
const everything = { returnInverse: true, returnCounts: true };
const MODES = ['linear', 'lower', 'higher', 'nearest', 'midpoint'];

export default {
  nansum: skipping('nansum'),
  nanmean: skipping('nanmean'),
  varMean: withMean('var_mean'),
  stdMean: withMean('std_mean'),
  median: along('torch.median', {
    cases: [[real(2, 3)], [real(4)], [real()], [real(2, 4), 1, { keepdim: true }]],
    edges: [[given([3, 1, 1, 1, 0])], [given([1, NaN, 2, NaN])], [given([-Infinity, -Infinity, 1])], [real(0)]],
    invalid: { Index: [[real(2, 0), 1]], Argument: [[real(2), { keepdim: true }]] },
  }),
  kthvalue: {
    torch: `lambda x, k, dim=-1, keepdim=False: [
      part.narrow(dim, k - 1, 1).squeeze([] if keepdim else [dim]) if x.ndim else part for part in x.sort(dim=dim, stable=True)]`,
    differs: 'Equal elements keep their order, which PyTorch leaves open.',
    cases: [
      [real(2, 4), 2],
      [real(4, 2), 4, 0, { keepdim: true }],
      [real(), 1],
      [real(0, 3), 2],
      [real(2, N), 3],
    ],
    edges: [[given([1, NaN, Infinity, -Infinity]), 4]],
    invalid: {
      Index: [
        [real(3), 0],
        [real(3), 4],
        [real(3), 1, 1],
      ],
    },
  },
  quantile: {
    torch: 'torch.quantile',
    cases: [
      [real(2, 3), 0.3],
      [real(2, 4), chance(3), 1],
      [real(3, 2, 2), chance(), 0, { keepdim: true }],
      [real(2, 3), fixed(chance(2)), null, { keepdim: true }],
      ...MODES.map((interpolation) => [real(4, 2), 0.6, 0, { interpolation }]),
      [real(), 0.5, 0],
      [real(2, N), 0.9, -1],
    ],
    edges: [
      [real(5), fixed(given([0, 0.5, 1]))],
      [
        given([
          [1, NaN, 2],
          [3, 1, 2],
        ]),
        0.25,
        1,
      ],
    ],
    invalid: {
      Argument: [
        [real(3), 1.5],
        [real(3), NaN],
      ],
      Shape: [
        [real(0), 0.5],
        [real(3), chance(1, 1)],
      ],
    },
  },
  cummax: along('torch.cummax'),
  cummin: along('torch.cummin'),
  cumargmax: {
    isInternal: true,
    torch: 'lambda x, dim: x.cummax(dim).indices',
    cases: [
      [real(2, 3).with({ dtype: 'float64' }), 0],
      [real(2, N).with({ dtype: 'float64' }), 1],
    ],
    invalid: { DType: [[real(2), 0]] },
  },
  logcumsumexp: {
    ...along('torch.logcumsumexp'),
    differs: 'A leading -Infinity gets a gradient of 0, where PyTorch gives NaN.',
    edges: [
      [given([1e4, 1e4, -1e4, 0], 'float64'), 0],
      [given([1, -Infinity, -Infinity, 2]), 0],
      [fixed(SPECIAL_ROWS), 1],
    ],
  },
  diff: {
    torch: 'lambda x, dim=-1, **options: torch.diff(x, dim=dim, **options)',
    cases: [
      [real(2, 3)],
      [real(4, 2), 0, { n: 2 }],
      [real(2, 2), { prepend: real(2, 1), append: real(2, 2) }],
      [real(2), { n: 0 }],
      [real(2, 3), { n: 5 }],
      [real(N)],
    ],
    invalid: { Shape: [[real()], [real(2, 3), { append: real(3, 1) }]], Argument: [[real(2), { n: -1 }]] },
  },
  cov: {
    torch: 'torch.cov',
    cases: [
      [real(2, 4)],
      [real(4), { correction: 0 }],
      [real(2, 3), { fweights: givenIds([1, 3, 2]) }],
      [real(2, 3), { fweights: givenIds([1, 3, 2]), aweights: positive(3) }],
      [real(2, N)],
    ],
    invalid: {
      Shape: [[real(2, 2, 2)], [real(2, 3), { aweights: positive(2) }]],
      Argument: [[real(2), { aweights: given([1, -1]) }]],
    },
  },
  corrcoef: {
    torch: 'torch.corrcoef',
    cases: [[real(3, 6)], [real(4)], [real(2, N)]],
    invalid: { Shape: [[real(2, 2, 2)]] },
  },
  trapezoid: integral('trapezoid'),
  cumulativeTrapezoid: integral('cumulative_trapezoid'),

  nonzero: {
    readsValues: true,
    torch: 'torch.nonzero',
    cases: [[fixed(real(2, 3))], [mask(2, 3, 2)], [mask(N)], [mask(3, 4), { asTuple: true }], [mask(0, 2)]],
    edges: [[fixed(SPECIAL_ROWS)], [fixed(given(2))], [fixed(given(0))], [fixed(given(2)), { asTuple: true }]],
  },
  maskedSelect: {
    readsValues: true,
    torch: 'torch.masked_select',
    cases: [
      [real(2, 3), mask(2, 3)],
      [real(3), mask(4, 1)],
      [real(), mask()],
      [real(0, 2), mask(2)],
      [real(N), mask(N)],
    ],
    invalid: { DType: [[real(2), real(2)]], Shape: [[real(2), mask(3)]] },
  },
  unique: {
    readsValues: true,
    torch: 'lambda x, dim=None, **options: torch.unique(x, dim=dim, **options)',
    differs: 'The gradient of a value goes to its first occurrence, where PyTorch has no rule.',
    cases: [
      [fixed(real(2, 3))],
      [ids([N], 4), { returnCounts: true, sorted: true }],
      [ids([3, 4], 5), { returnInverse: true }],
      [ids([9, 2], 2), 0, everything],
      [ids([], 2), everything],
      [ids([0], 2), everything],
    ],
    edges: [
      [fixed(repeats), 0, everything],
      [fixed(repeats), -1, everything],
      [fixed(repeats), { returnCounts: false }],
    ],
  },
  bincount: {
    readsValues: true,
    torch: `lambda ids, weights=None, minlength=0: torch.bincount(ids, weights, minlength)
      if weights is None or not weights.requires_grad
      else weights.new_zeros(len(torch.bincount(ids, None, minlength))).scatter_add(0, ids, weights)`.replace(
      /\n/g,
      '',
    ),
    differs: 'The weights have a gradient, where PyTorch has no rule.',
    cases: [[ids([5], 4), real(5)], [ids([N], 7)], [ids([3], 2), { minlength: 4 }], [ids([0], 2)]],
    invalid: {
      Index: [[[-1]]],
      Shape: [[[[0]]], [[0], real(2)]],
      DType: [[real(2)]],
      Argument: [[[0], { minlength: -1 }]],
    },
  },
};

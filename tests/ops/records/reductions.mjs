import { given, mask, N, real } from '../harness/inputs.mjs';
import { along, reduction, SPECIAL_ROWS } from '../harness/patterns.mjs';

const ofNothing = { edges: [[real(2, 0), 1], [real(0)]] };
const spread = {
  cases: [
    [real(2, 4), 1, { correction: 0 }],
    [real(5), { correction: 1.5 }],
    [real(2, 4), 1, { unbiased: false }],
  ],
  edges: [
    ...ofNothing.edges,
    [real(2), { correction: 3 }],
    [given([0.1, 0.7, 2.3].map((value) => Array(7).fill(value))), 1],
  ],
};
const inFloat64 = [real(2, 3), 1, { dtype: 'float64' }];
const withZeros = given([
  [2, 0, 3],
  [0, 0, 2],
  [0, 0, 0],
]);
const needsAnElement = { Shape: [[real(2, 0), 1], [real(0)]] };
const verdict = {
  differs: 'It gives bool for uint8 too.',
  edges: [...ofNothing.edges, [mask(4, 2), 1], [mask(4, 2), []]],
};
const position = {
  cases: [[real(2, 3)], [real(2, 3), null, { keepdim: true }], [real(2, 3, 2), 1, { keepdim: true }]],
  invalid: needsAnElement,
};
const ordering = {
  cases: [[real(2, 3)], [real(2, 4), 1, { descending: true, stable: true }], [real(3, 0), 1]],
  edges: [[SPECIAL_ROWS, 1, { descending: true }]],
};
const stably = (sort) =>
  `lambda x, dim=-1, descending=False, stable=True: ${sort}(x, dim=dim, descending=descending, stable=True)`;

export default {
  sum: reduction('lambda x, dim=None, **options: torch.sum(x, dim, **options)', {
    edges: [...ofNothing.edges, [given([200, 200], 'uint8')], [real(2, 2), []], inFloat64],
  }),
  mean: reduction('lambda x, dim=None, **options: torch.mean(x, dim, **options)', {
    edges: [...ofNothing.edges, inFloat64, [given([1, 2], 'int32'), { dtype: 'float32' }]],
  }),
  // torch.prod takes one dim at a time.
  prod: reduction(
    `lambda x, dim=None, keepdim=False, dtype=None: functools.reduce(
      lambda y, d: y.prod(d, True, dtype=dtype), dims_of(x, dim), x).squeeze([] if keepdim else dims_of(x, dim))`,
    { edges: [...ofNothing.edges, inFloat64], cases: [[withZeros, 1]] },
  ),
  var: reduction('torch.var', spread),
  std: reduction('torch.std', spread),
  logsumexp: reduction('lambda x, dim=None, keepdim=False: torch.logsumexp(x, dims_of(x, dim), keepdim)', {
    cases: [[given([1, 1, 0])]],
    edges: [...ofNothing.edges, [given([1e4, 1e4, -1e4])]],
  }),
  max: reduction('torch.amax', { invalid: needsAnElement }),
  min: reduction('torch.amin', { invalid: needsAnElement }),
  amax: { torch: 'torch.amax', cases: [[real(2, 3), 1, { keepdim: true }], [real(N)]] },
  amin: { torch: 'torch.amin', cases: [[real(2, 3), 1, { keepdim: true }], [real(N)]] },
  any: reduction('lambda x, dim=None, **options: torch.any(x, dim, **options).bool()', verdict),
  all: reduction('lambda x, dim=None, **options: torch.all(x, dim, **options).bool()', verdict),
  norm: {
    torch: 'lambda x, p=2, dim=None, **options: torch.linalg.vector_norm(x, p, dim, **options)',
    cases: [
      [real(2, 3)],
      [real(2, 3, 2), { dim: [0, -1], keepdim: true }],
      ...[1, 3, 0.5, -1, 0, Infinity, -Infinity].map((p) => [real(2, 3), { p, dim: 1 }]),
      [real(2, 3), 3, 0],
      [real()],
      [real(0, 3), { dim: 1 }],
      [real(2, N), { dim: -1 }],
    ],
    edges: [
      [real(0)],
      [real(3), { dtype: 'float64' }],
      ...[2, 1, 3, 0.5, -1, 0, Infinity, -Infinity].map((p) => [SPECIAL_ROWS, { p, dim: 1 }]),
    ],
    invalid: { Argument: [[real(2), { p: NaN }]] },
  },

  cumsum: along('torch.cumsum', { cases: [[real(3, 0), 1]], edges: [inFloat64] }),
  cumprod: along(
    `lambda x, dim, **options: torch.cumprod(x, dim, **options) if x.isfinite().all() else torch.stack(
      [math.prod(x.unbind(dim)[: i + 1]) for i in range(x.shape[dim])], dim)`,
    {
      cases: [
        [real(3, 0), 1],
        [withZeros, 1],
      ],
      edges: [inFloat64],
      differs: "Its rule has no division, so an infinite element has a finite gradient, where PyTorch's is NaN.",
    },
  ),
  argmax: along('torch.argmax', position),
  argmin: along('torch.argmin', position),
  argsort: along(stably('torch.argsort'), ordering),
  sort: along(stably('torch.sort'), ordering),
  argtopk: {
    isInternal: true,
    torch:
      'lambda x, k, dim=-1, descending=False: x.argsort(dim=dim, descending=descending, stable=True).narrow(dim, 0, k)',
    cases: [
      [real(5, 2), 1, 0, { descending: true }],
      [real(2, N), 2],
    ],
    edges: [[given([1, 0, 1, NaN, 1, NaN, 2, 2]), 3, 0, { descending: true }]],
    invalid: { Index: [[real(2), 3]] },
  },
  argkth: {
    isInternal: true,
    torch: 'lambda x, k, dim: x.argsort(dim=dim, stable=True).narrow(dim, k - 1, 1)',
    cases: [
      [real(5, 2), 4, 0],
      [real(2, N), 2, -1],
    ],
    edges: [1, 3, 4, 7, 8].map((k) => [given([1, 0, 1, NaN, 1, NaN, 2, 2]), k, 0]),
    invalid: { Index: [[real(2), 3, 0]] },
  },
  topk: {
    torch: `lambda x, k, dim=-1, largest=True, sorted=True: [
      part.narrow(dim, 0, k) if x.ndim else part for part in x.sort(dim=dim, descending=largest, stable=True)]`,
    differs: 'Equal elements keep their order, which PyTorch leaves open.',
    cases: [
      [real(5), 5],
      [real(2, 4), 2],
      [real(4, 2), 3, 0, { largest: false, sorted: true }],
      [real(2, 3), 0, -1],
      [real(), 1],
      [real(0, 3), 2],
      [real(2, N), 3],
    ],
    edges: [
      [given([1, NaN, Infinity, -Infinity, 0]), 3],
      [given([1, NaN, Infinity, -Infinity, 0]), 3, 0, { largest: false }],
    ],
    invalid: {
      Index: [
        [real(3), 4],
        [real(3), -1],
      ],
    },
  },
};

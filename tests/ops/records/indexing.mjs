import { fixed, given, givenIds, ids, N, real } from '../harness/inputs.mjs';

// Where several elements replace one, PyTorch gives each the gradient, which finite differences do not. These positions
// stay distinct when they are rotated, and tests/ops/images.test.mjs has repeated ones.
const distinct = givenIds([2, 0]);

/** Finite differences need no ties, so these are edges. */
const TIES = [
  [given([1, 0, 5, 2, 7]), 0, givenIds([0, 0, 1, 1, 2, 3, 3]), given([1, 1, 0, 3, 0, 0, 0])],
  [given([1, 2, 3]), 0, givenIds([0, 0, 1, 1]), given([4, -4, 2, 2])],
];
const NOT_FINITE = [given([1, NaN, 3, 4]), 0, givenIds([0, 0, 1, 2]), given([NaN, 2, 2, Infinity])];

const inEachWay = (reductions, calls, wrap) =>
  calls.flatMap((call) =>
    reductions.flatMap((reduce) => [true, false].map((includeSelf) => [...call, ...wrap(reduce, includeSelf)])),
  );
const byPosition = (reduce, includeSelf) => [reduce, { includeSelf }];

export default {
  scatter: {
    // PyTorch has no gradient by a source that is larger than the ids, nor for a reduction here.
    torch: `lambda x, dim, ids, src, reduce=None: (lambda src: x.scatter_reduce(dim, ids, src, {"add": "sum", "multiply": "prod"}[reduce]) if reduce else x.scatter(dim, ids, src))(
      src[tuple(map(slice, ids.shape[:src.ndim]))].expand(ids.shape) if torch.is_tensor(src) else torch.full(ids.shape, src, dtype=x.dtype))`,
    cases: [
      [real(3), 0, distinct, real(2)],
      [real(3, 4), -1, ids([2, 1], 4), real(3, 2)],
      [real(2, 3), 1, ids([2, 4], 3), 0.7],
      [real(3), 0, distinct, real()],
      [real(), 0, ids([], 1), real()],
      [real(2), 0, ids([0], 2), real(0)],
      [real(3), 0, ids([4], 3), real(4), { reduce: 'add' }],
      [real(3), 0, ids([4], 3), 1.5, { reduce: 'multiply' }],
      [real(3, N), 0, ids([1, N], 3), real(1, N)],
    ],
    invalid: {
      Index: [
        [real(3), 0, [3], real(1)],
        [real(3), 0, [-1], 1],
        [real(3), 1, [0], 1],
      ],
      Shape: [
        [real(3), 0, [0, 1], real(1)],
        [real(1, 2), 1, [[0], [1]], 1],
      ],
      DType: [[given([1], 'uint8'), 0, [0], 256]],
    },
  },
  scatterReduce: {
    torch:
      'lambda x, dim, ids, src, *rest, **options: x.scatter_reduce(dim, ids, src[tuple(map(slice, ids.shape))], *rest, **options)',
    cases: [
      [real(3), 0, ids([5], 3), real(5), 'mean'],
      ...inEachWay(['sum', 'mean', 'prod', 'amax', 'amin'], [[real(4, 2), -2, ids([4, 2], 3), real(5, 2)]], byPosition),
      [real(), 0, ids([], 1), real(), 'amax'],
      [real(2), 0, ids([0], 2), real(0), 'prod'],
      [real(2, N), 0, ids([3, N], 2), real(3, N), 'amax', { includeSelf: false }],
    ],
    edges: [
      ...inEachWay(['prod', 'amax', 'amin'], TIES, byPosition),
      ...inEachWay(['amax', 'amin'], [NOT_FINITE], byPosition).map((call) =>
        call.with(0, fixed(call[0])).with(3, fixed(call[3])),
      ),
      ...inEachWay(
        ['prod', 'amin'],
        [[given([7, 200], 'uint8'), 0, givenIds([1, 1]), given([3, 100], 'uint8')]],
        byPosition,
      ),
      [given([7, 2], 'int32'), 0, givenIds([1, 1]), given([65537, -65539], 'int32'), 'prod'],
    ],
    invalid: {
      Index: [[real(3), 0, [3], real(1), 'amax']],
      Argument: [
        [real(3), 0, [0], real(1), 'max'],
        [real(3), 0, [0], real(1)],
      ],
    },
  },
  scatterInto: {
    isInternal: true,
    torch:
      'lambda x, dim, ids, src, reduce=None, **options: x.scatter_reduce(dim, ids, src, reduce, **options) if reduce else x.scatter(dim, ids, src)',
    cases: [
      [real(3), 0, distinct, real(2)],
      [real(2, N), 0, ids([3, N], 2), real(3, N), { reduce: 'amin', includeSelf: false }],
    ],
    invalid: { Shape: [[real(3), 0, [0], real(2)]] },
  },
  indexAdd: {
    torch: 'torch.index_add',
    cases: [
      [real(3), 0, ids([4], 3), real(4)],
      [real(2, 3, 2), -2, ids([4], 3), real(2, 4, 2), { alpha: -2 }],
      [real(3, 2), 0, ids([], 3), real(1, 2)],
      [real(), 0, ids([1], 1), real()],
      [real(3, 2), 1, ids([0], 2), real(3, 0)],
      [real(2, N), 0, ids([3], 2), real(3, N)],
    ],
    invalid: {
      Index: [[real(3), 0, [3], real(1)]],
      Shape: [
        [real(3, 2), 0, [0], real(1, 3)],
        [real(3), 0, [[0]], real(1)],
      ],
    },
  },
  indexCopy: {
    torch: 'torch.index_copy',
    cases: [
      [real(3), 0, distinct, real(2)],
      [real(2, 3, 2), -2, distinct, real(2, 2, 2)],
      [real(), 0, ids([1], 1), real()],
      [real(3, 2), 1, ids([0], 2), real(3, 0)],
      [real(3, N), 0, distinct, real(2, N)],
    ],
    invalid: { Index: [[real(3), 0, [-1], real(1)]], Shape: [[real(3, 2), 0, [0, 1], real(1, 2)]] },
  },
  indexFill: {
    torch: 'torch.index_fill',
    cases: [
      [real(3), 0, ids([2], 3), 1],
      [real(2, 3, 2), -2, givenIds([0, 0, 2]), real()],
      [real(3, 2), 0, givenIds([-1, -3]), 0.5],
      [real(), 0, ids([], 1), 2],
      [real(3, 2), 1, ids([0], 2), 2],
      [real(3, N), 0, distinct, 0.5],
    ],
    invalid: {
      Index: [
        [real(3), 0, [3], 1],
        [real(3), 0, [-4], 1],
      ],
      Shape: [[real(3), 0, [0], real(1)]],
    },
  },
  indexPut: {
    torch:
      'lambda x, ids, values, accumulate=False: x.index_put(tuple(ids), torch.as_tensor(values, dtype=x.dtype) if not torch.is_tensor(values) else values, accumulate)',
    cases: [
      [real(3), givenIds([[2, 0]]), real(2)],
      [
        real(3, 3, 2),
        givenIds([
          [0, -1],
          [1, 1],
        ]),
        real(2),
      ],
      [real(3, 3), ids([2, 2, 3], 3), real(3), true],
      [real(3, 2), ids([1], 3), 0.5, { accumulate: true }],
      [real(3, 2), ids([1, 0], 3), real(2)],
      [real(3, N), givenIds([[2, 0]]), real(2, N)],
    ],
    invalid: {
      Index: [
        [real(2, 3), [[0], [3]], 1],
        [real(2, 3), [[1], [-4]], 1],
        [real(3), [[0], [0]], 1],
      ],
      Shape: [
        [real(3), [[0, 1]], real(3)],
        [
          real(3, 3),
          [
            [0, 1],
            [0, 1, 2],
          ],
          1,
        ],
      ],
    },
  },
  sliceScatter: {
    torch: 'torch.slice_scatter',
    cases: [
      [real(4), real(2), 0, 1, 3],
      [real(2, 5), real(2, 2), -1, -4, null, 2],
      [real(3, 2), real(2, 2), { start: 1 }],
      [real(3), real(0), 0, 2, 1],
      [real(3, N), real(1, N), 0, 2],
    ],
    invalid: { Shape: [[real(4), real(3), 0, 1, 3]], Argument: [[real(4), real(4), { step: 0 }]] },
  },
  selectScatter: {
    torch: 'torch.select_scatter',
    cases: [
      [real(3, 2), real(2), 0, 1],
      [real(2, 3, 2), real(2, 2), -2, -1],
      [real(3), real(), 0, 0],
      [real(3, N), real(N), 0, 2],
    ],
    invalid: { Shape: [[real(3, 2), real(3), 0, 1]], Index: [[real(3, 2), real(2), 0, 3]] },
  },
  takeAlongDim: {
    torch: 'torch.take_along_dim',
    cases: [
      [real(2, 3), ids([2, 2], 3), 1],
      [real(2, 1, 3), ids([1, 2, 4], 3), -1],
      [real(2, 3), ids([2, 2], 6)],
      [real(2, 3), givenIds([[-1, -3]]), { dim: 1 }],
      [real(2, N), ids([3, 1], 2), 0],
    ],
    invalid: {
      Index: [[real(3), [3]]],
      Shape: [
        [real(2, 3), [0], 1],
        [real(2, 3), [[0], [0], [0]], 1],
      ],
    },
  },
  searchsorted: {
    torch: 'lambda sorted, values, **options: torch.searchsorted(sorted, values, **options)',
    cases: [
      [given([0, 1, 1, 3]), real(2, 3)],
      [real(2, 5), real(2, 3), { right: true, outInt32: true }],
      [real(4), real(), { side: 'right' }],
      [real(0), real(2)],
      [given([2, -1, 0]), real(N), { sorter: givenIds([1, 2, 0]) }],
    ],
    edges: ['left', 'right'].map((side) => [
      given([-Infinity, 1, 1, 3, NaN]),
      given([1, 3, NaN, Infinity, -Infinity]),
      { side },
    ]),
    invalid: {
      Shape: [
        [real(2, 3), real(3, 3)],
        [real(), real(2)],
      ],
      Argument: [[real(3), real(2), { right: true, side: 'left' }]],
      Index: [[real(2), real(2), { sorter: [0, 2] }]],
    },
  },
};

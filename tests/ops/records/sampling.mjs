import { fixed, given, givenIds, ids, N, real, small } from '../harness/inputs.mjs';

const READ =
  'lambda x, w, ids: (x[:, :, None].expand(-1, -1, ids.shape[1], -1).gather(3, ids[:, None].expand(-1, x.shape[1], -1, -1)) * w[:, None]).sum(2)';
const [x, w, y] = [real(2, 2, 4), real(2, 3, N), real(2, 2, N)];
const [smallX, smallW, smallY] = [real(1, 2, 4), real(1, 2, 3), real(1, 2, 3)];
const sampling = (torch, few, many) => ({
  isInternal: true,
  torch,
  refuses: (...dtypes) => new Set(dtypes).size > 1 || !dtypes[0].startsWith('float'),
  cases: [
    [...few, ids([1, 2, 3], 4), 4],
    [...many, ids([2, 3, N], 4), 4],
  ],
  invalid: { Shape: [[...few, ids([1, 2, 2], 4), 4]] },
});

const EVERY_PADDING = ['zeros', 'border', 'reflection'].flatMap((paddingMode) =>
  [false, true].map((alignCorners) => ({ paddingMode, alignCorners })),
);

const lengths = (...values) => givenIds(values);
const [targets, frames, counts] = [
  givenIds([
    [1, 2],
    [2, 2],
  ]),
  lengths(4, 3),
  lengths(2, 2),
];
const ctc = {
  // Its gradient is PyTorch's, which holds only after logSoftmax. tests/ops/images.test.mjs checks it there.
  isRough: true,
  cases: [
    [real(4, 2, 3), targets, frames, counts],
    [real(5, 3, 3), givenIds([0, 1, 1]), lengths(5, 3, 4), lengths(1, 0, 2), { blank: 2 }],
    [
      real(3, 2, 3),
      givenIds([
        [1, 1, 1],
        [1, 1, 1],
      ]),
      lengths(3, 3),
      lengths(3, 2),
      { zeroInfinity: true },
    ],
    [real(3, 1, N), givenIds([[4, 3]]), lengths(3), lengths(2)],
  ],
};
const LOSSES = 'lambda *args, **options: F.ctc_loss(*args, **options, reduction="none")';

export default {
  gridSample: {
    torch: 'F.grid_sample',
    cases: [
      [real(1, 1, 2, 3), small(1, 1, 2, 2)],
      ...EVERY_PADDING.map((options) => [real(2, 1, 2, 3), real(2, 1, 2, 2), options]),
      ...EVERY_PADDING.slice(1, 5).map((options) => [
        real(1, 1, 3, 2),
        real(1, 2, 1, 2),
        { ...options, mode: 'bicubic' },
      ]),
      [real(1, 2, 3, 3), fixed(real(1, 2, 3, 2)), { mode: 'nearest', paddingMode: 'reflection' }],
      [real(1, 1, 2, 2, 2), small(1, 1, 1, 2, 3)],
      [real(1, 1, 1, 2), real(1, 1, 2, 2), EVERY_PADDING[5]],
      [real(0, 1, 2, 2), real(0, 2, 2, 2)],
      [real(1, N, 2, 2), small(1, 1, 2, 2)],
    ],
    edges: EVERY_PADDING.map((options) => [
      real(1, 1, 3, 3),
      given([
        [
          [
            [-1, 1],
            [0, 0],
            [1, -1],
            [3, 0.5],
          ],
        ],
      ]),
      options,
    ]),
    invalid: {
      Shape: [
        [real(1, 1, 2), real(1, 2, 1)],
        [real(1, 1, 2, 2), real(2, 1, 1, 2)],
        [real(1, 1, 2, 2), real(1, 1, 1, 3)],
        [real(1, 1, 2, 2, 2), real(1, 1, 1, 1, 3), { mode: 'bicubic' }],
      ],
    },
  },
  sampleOutput: sampling(`lambda x, w, ids, length: (${READ})(x, w, ids)`, [smallX, smallW], [x, w]),
  sampleInput: sampling(
    `lambda y, w, ids, length: gradients(lambda x: (${READ})(x, w, ids), [y.new_zeros(*y.shape[:2], length)], y)[0]`,
    [smallY, smallW],
    [y, w],
  ),
  sampleWeight: sampling(
    `lambda x, y, ids, length: gradients(lambda w: (${READ})(x, w, ids), [y.new_zeros(ids.shape)], y)[0]`,
    [smallX, smallY],
    [x, y],
  ),
  affineGrid: {
    torch: 'F.affine_grid',
    cases: [
      [real(1, 2, 3), [1, 1, 2, 3]],
      [real(2, 2, 3), [2, 3, 1, 3], { alignCorners: true }],
      [real(1, 3, 4), [1, 1, 2, 1, 3]],
      [real(1, 2, 3), [1, 1, 2, N]],
    ],
    invalid: {
      Shape: [[real(2, 2, 3), [1, 1, 2, 2]]],
      Argument: [
        [real(1, 2, 3), [2, 2]],
        [real(1, 2, 3), [1, 1, 0, 2]],
      ],
    },
  },
  ctcLoss: {
    ...ctc,
    torch: 'F.ctc_loss',
    cases: [
      ...ctc.cases,
      [real(4, 2, 3), targets, frames, counts, { reduction: 'none' }],
      [real(4, 3), givenIds([1, 2]), givenIds(4), givenIds(2), { reduction: 'sum' }],
    ],
    invalid: {
      Index: [
        [real(4, 1, 3), [[3]], [4], [1]],
        [real(4, 1, 3), [[1]], [5], [1]],
        [real(4, 1, 3), [[1]], [4], [2]],
        [real(4, 1, 3), [1, 2], [4], [1]],
        [real(4, 1, 3), [[1]], [4], [1], { blank: 3 }],
      ],
      Shape: [
        [real(4, 2, 3), [[1]], [4], [1]],
        [real(4), [1], 4, 1],
      ],
    },
  },
  ctcLosses: { ...ctc, isInternal: true, torch: LOSSES },
  ctcSlopes: {
    isInternal: true,
    torch: `lambda x, *args, **options: torch.autograd.grad((${LOSSES})(x.requires_grad_(), *args, **options).sum(), x)[0]`,
    cases: ctc.cases.map((call) => call.with(0, fixed(call[0]))),
  },
};

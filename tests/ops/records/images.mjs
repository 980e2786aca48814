import { fixed, given, N, real } from '../harness/inputs.mjs';
import { mixtures, wholeNumbers } from '../harness/patterns.mjs';

const SETTINGS = { stride: [2, 1], padding: [1, 0], dilation: [1, 2], groups: 2 };

const inFloats = { refuses: wholeNumbers, differs: 'It refuses whole numbers.' };

const pool = {
  cases: [
    [real(1, 2, 4), 2],
    [real(2, 2, 5, 4), 3, { stride: 2, padding: 1 }],
    [real(1, 1, 4, 5), [2, 3], { stride: [1, 2], padding: [1, 0] }],
    [real(2, 5, 5), 2, { stride: 3 }],
    [real(0, 1, 2, 2), 2],
    [real(1, 2, 3, N), 2, { stride: 1 }],
  ],
  edges: [
    [
      given([
        [
          [1, 1, 0, 2, 1, NaN, NaN, 0, Infinity, 1],
          [1, 1, 2, 2, 3, 0, 5, NaN, Infinity, -Infinity],
        ],
      ]),
      2,
    ],
    [
      given([
        [
          [-Infinity, -Infinity],
          [-Infinity, -Infinity],
        ],
      ]),
      2,
      { padding: 1, stride: 1 },
    ],
  ],
  invalid: {
    Shape: [
      [real(2, 2), 2],
      [real(1, 2, 2), 3],
    ],
    Argument: [
      [real(1, 4, 4), 2, { padding: 2 }],
      [real(1, 4, 4), 0],
    ],
  },
};

export default {
  conv1d: {
    ...inFloats,
    torch: 'F.conv1d',
    cases: [
      [real(1, 2, 4), real(2, 2, 2), real(2)],
      [real(2, 5), real(3, 2, 2), null, { dilation: 2 }],
      [real(2, 4, 7), real(6, 2, 3), real(6), { stride: 2, padding: 2, dilation: 2, groups: 2 }],
      [real(1, 2, 5), real(2, 2, 4), null, { padding: 'same' }],
      [real(1, 1, 5), real(2, 1, 2), null, { padding: 'same', dilation: 3 }],
      [real(1, 1, 6), real(1, 1, 2), null, { padding: 'valid', stride: [3] }],
      [real(0, 2, 4), real(3, 2, 2), real(3)],
      [real(2, 2, N), real(3, 2, 3), real(3), { padding: 1 }],
    ],
    invalid: {
      Shape: [
        [real(1, 2, 4), real(2, 3, 2)],
        [real(1, 1, 2), real(1, 1, 3)],
      ],
      Argument: [[real(1, 1, 4), real(1, 1, 2), { stride: [1, 1] }]],
    },
  },
  conv2d: {
    ...inFloats,
    torch: 'F.conv2d',
    cases: [
      [real(1, 1, 3, 3), real(1, 1, 2, 2), real(1)],
      [real(2, 4, 3), real(3, 2, 2, 3), real(3)],
      [real(2, 4, 5, 6), real(6, 2, 2, 3), real(6), SETTINGS],
      [real(1, 2, 6, 6), real(2, 2, 3, 3), null, { stride: 2, padding: 'valid' }],
      [real(1, 2, 4, 5), real(2, 2, 2, 4), null, { padding: 'same' }],
      [real(1, 1, 4, 4), real(2, 1, 3, 2), null, { padding: 'same', dilation: [2, 3] }],
      [real(2, 3, 4, 4), real(6, 1, 3, 3), null, { padding: 1, groups: 3 }],
      [real(2, 3, 2, 2), real(2, 3, 1, 1)],
      [real(1, 2, 3, 3), real(2, 2, 1, 1), null, { stride: 2, padding: 3 }],
      [real(0, 1, 3, 3), real(2, 1, 2, 2), real(2)],
      [real(2, 2, 3, N), real(3, 2, 2, 3), real(3), { padding: 1 }],
      [real(1, N, 2, 2), real(N, N, 1, 2)],
    ],
    invalid: {
      Shape: [
        [real(3, 3), real(1, 1, 2, 2)],
        [real(1, 4, 3, 3), real(3, 2, 2, 2), { groups: 2 }],
        [real(1, 3, 3), real(1, 1, 2, 2), real(2)],
      ],
      Argument: [{ stride: 0 }, { padding: -1 }, { padding: 'same', stride: 2 }, { padding: 'full' }].map((options) => [
        real(1, 3, 3),
        real(1, 1, 2, 2),
        options,
      ]),
    },
  },
  convTranspose2d: {
    torch: 'F.conv_transpose2d',
    cases: [
      [real(1, 1, 2, 2), real(1, 1, 2, 2), real(1)],
      [real(2, 2, 3), real(2, 3, 2, 2), real(3), { stride: 2 }],
      [real(2, 4, 3, 2), real(4, 3, 2, 3), real(6), { ...SETTINGS, outputPadding: 1 }],
      [real(1, 2, 3, 3), real(2, 1, 3, 3), null, { stride: 3, padding: 2, outputPadding: [2, 0] }],
      [real(0, 1, 2, 2), real(1, 2, 2, 2), real(2)],
      [real(1, 2, 2, N), real(2, 3, 2, 2), null, { stride: 2 }],
    ],
    invalid: {
      Argument: [[real(1, 2, 2), real(1, 1, 2, 2), { outputPadding: 1 }]],
      Shape: [[real(1, 2, 2), real(1, 1, 2, 2), { padding: 2 }]],
    },
  },
  convOutput: {
    refuses: wholeNumbers,
    isInternal: true,
    torch: 'lambda x, w, size, **settings: F.conv2d(x, w, **settings)',
    cases: [
      [real(1, 1, 3, 3), real(1, 1, 2, 2), 2],
      [real(2, 4, 5, 6), real(6, 2, 2, 3), [3, 2], SETTINGS],
      [real(1, 2, 2, N), real(2, 2, 2, 1), [1, N]],
    ],
  },
  convInput: {
    isInternal: true,
    torch:
      'lambda y, w, size, groups=1, **settings: torch.nn.grad.conv2d_input([len(y), w.shape[1] * groups, *size], w, y, groups=groups, **settings)',
    cases: [
      [real(1, 1, 2, 2), real(1, 1, 2, 2), [3, 3]],
      [real(2, 6, 3, 2), real(6, 2, 2, 3), [5, 6], SETTINGS],
      [real(1, 2, 1, N), real(2, 2, 2, 1), [2, N]],
    ],
  },
  convWeight: {
    isInternal: true,
    torch:
      'lambda x, y, size, groups=1, **settings: torch.nn.grad.conv2d_weight(x, [y.shape[1], x.shape[1] // groups, *size], y, groups=groups, **settings)',
    cases: [
      [real(1, 1, 3, 3), real(1, 1, 2, 2), [2, 2]],
      [real(2, 4, 5, 6), real(2, 6, 3, 2), [2, 3], SETTINGS],
      [real(1, 2, 2, N), real(1, 2, 1, N), [2, 1]],
    ],
  },
  biasedConvOutput: {
    refuses: wholeNumbers,
    isInternal: true,
    torch: 'lambda x, w, b, size, **settings: F.conv2d(x, w, b, **settings)',
    cases: [
      [real(1, 1, 3, 3), real(1, 1, 2, 2), real(1), 2],
      [real(2, 4, 5, 6), real(6, 2, 2, 3), real(6), [3, 2], SETTINGS],
      [real(1, 2, 2, N), real(2, 2, 2, 1), real(2), [1, N]],
    ],
    invalid: { Shape: [[real(1, 1, 3, 3), real(1, 1, 2, 2), real(2), 2]] },
  },
  biasedConvInput: {
    isInternal: true,
    torch: 'lambda y, w, b, size, **settings: F.conv_transpose2d(y, w, b, **settings)',
    cases: [
      [real(1, 1, 2, 2), real(1, 1, 2, 2), real(1), [3, 3]],
      [real(2, 6, 3, 2), real(6, 2, 2, 3), real(4), [4, 6], SETTINGS],
      [real(1, 2, 1, N), real(2, 2, 2, 1), real(2), [2, N]],
    ],
  },
  maxPool2d: { ...pool, torch: 'F.max_pool2d' },
  windowArgmax: {
    ...pool,
    refuses: wholeNumbers,
    isInternal: true,
    torch: 'lambda *args, **options: F.max_pool2d_with_indices(*args, **options)[1]',
  },
  windowMax: { ...pool, refuses: wholeNumbers, isInternal: true, torch: 'F.max_pool2d' },
  windowMaxSlope: {
    isInternal: true,
    torch: 'lambda x, g, size, **options: slopes(lambda x: F.max_pool2d(x, size, **options), [x], g).view_as(x)',
    refuses: (...dtypes) => wholeNumbers(...dtypes) || mixtures(...dtypes),
    cases: [
      [fixed(real(1, 2, 4)), real(1, 1, 2), 2],
      [fixed(real(2, 2, 5, 4)), real(2, 2, 3, 2), 3, { stride: 2, padding: 1 }],
      [fixed(real(N, 3, 11)), real(N, 1, 5), 2],
    ],
    invalid: { Shape: [[real(1, 2, 4), real(1, 2, 2), 2]] },
  },
  avgPool2d: { ...pool, torch: 'F.avg_pool2d' },
  pixelShuffle: {
    torch: 'F.pixel_shuffle',
    cases: [
      [real(4, 1, 2), 2],
      [real(2, 1, 18, 2, 1), 3],
      [real(8, 2, N), 2],
    ],
    invalid: {
      Shape: [
        [real(3, 2, 2), 2],
        [real(4, 2), 2],
      ],
      Argument: [[real(4, 2, 2), 0]],
    },
  },
  pixelUnshuffle: {
    torch: 'F.pixel_unshuffle',
    cases: [
      [real(1, 2, 4), 2],
      [real(2, 1, 2, 6, 3), 3],
      [real(N, 2, 2), 2],
    ],
    invalid: { Shape: [[real(1, 2, 3), 2]], Argument: [[real(4, 2, 2), -1]] },
  },
  interpolate: {
    torch: 'F.interpolate',
    differs:
      "An extent that stays or doubles ignores the rest of its `scaleFactor`. PyTorch's backward pass does that always, and its forward pass only for some inputs.",
    cases: [
      [real(1, 1, 2, 2), { scaleFactor: 2 }],
      [real(2, 1, 5), { scaleFactor: 0.5, mode: 'nearest' }],
      [real(1, 2, 3, 5), { scaleFactor: [1.5, 0.7] }],
      [real(1, 1, 2, 2, 3), { scaleFactor: [1, 2, 1.7] }],
      [real(1, 1, 3, 3), { scaleFactor: 1.3 }],
      [real(1, 1, 3, 4), { scaleFactor: [2.3, 1.2] }],
      [real(0, 1, 2), { scaleFactor: 3 }],
      [real(1, 2, N), { scaleFactor: 3 }],
    ],
    invalid: {
      Argument: [[real(1, 1, 2)], [real(1, 1, 2), { scaleFactor: -1 }]],
      Shape: [[real(2, 2), { scaleFactor: 2 }]],
    },
  },
};

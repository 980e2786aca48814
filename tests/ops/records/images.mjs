import { fixed, given, N, positive, real } from '../harness/inputs.mjs';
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

const DILATED = [real(1, 5, 6), [2, 3], { stride: 2, padding: 1, dilation: [2, 1], ceilMode: true }];
const maxPool = {
  ...pool,
  cases: [
    ...pool.cases,
    DILATED,
    [real(1, 4, 9), 3, { stride: 2, padding: 1 }],
    [real(1, 4, 10), 3, { stride: 2, ceilMode: true }],
  ],
  invalid: { ...pool.invalid, Shape: [...pool.invalid.Shape, [real(1, 1, 1), 2, { padding: 1, dilation: 2 }]] },
};

const WITH_INDICES = { returnIndices: true };
const tied = (...shape) =>
  given(Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => [1, 2, 2, 0, 2][i % 5])).with({ shape });

/** A pool in one or three dims. */
function poolOf(torch, image, ...options) {
  const x = real(2, ...image);
  return {
    torch,
    cases: [
      [x, 2],
      ...options.map((each) => [x, 3, { stride: 2, padding: 1, ceilMode: true, ...each }]),
      [real(0, 1, ...image), 2],
      [real(1, ...image.slice(1), N), 2, { stride: 1 }],
    ],
    edges: [[tied(1, ...image), 2, { stride: 1, ...options[0] }]],
    invalid: {
      Shape: [
        [real(...image), 2],
        [x, 7],
      ],
      Argument: [
        [x, [2, 2]],
        [x, 2, { padding: 2 }],
      ],
    },
  };
}

function adaptive(torch, image, size, options) {
  const x = real(1, ...image);
  return {
    torch,
    cases: [
      [x, size],
      [x, 1],
      [real(2, 1, ...image), image.map((extent) => extent + 1)],
      [real(1, ...image.slice(1), N), 2],
    ],
    edges: options ? [[tied(1, ...image), size, options]] : [],
    invalid: {
      Shape: [[real(...image), 1]],
      Argument: [
        [x, -1],
        [x, [1, 1, 1, 1]],
      ],
    },
  };
}

const SETTINGS_3D = { stride: [2, 1, 1], padding: [2, 0, 1], dilation: [2, 1, 1], groups: 2 };
const FOLDING = { dilation: [1, 2], padding: [1, 0], stride: [2, 1] };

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
  conv3d: {
    ...inFloats,
    torch: 'F.conv3d',
    cases: [
      [real(1, 1, 3, 2, 2), real(1, 1, 2, 2, 1), real(1)],
      [real(2, 2, 3, 2, 2), real(4, 1, 2, 1, 2), real(4), SETTINGS_3D],
      [real(2, 3, 2, 2), real(1, 2, 2, 1, 2), null, { padding: 'same' }],
      [real(0, 1, 2, 2, 2), real(2, 1, 1, 2, 2)],
      [real(1, 1, N, 1, 2), real(2, 1, 3, 1, 1)],
    ],
    invalid: {
      Shape: [
        [real(1, 2, 2), real(1, 1, 1, 1, 1)],
        [real(1, 2, 2, 2), real(1, 1, 3, 1, 1)],
      ],
    },
  },
  convTranspose1d: {
    torch: 'F.conv_transpose1d',
    cases: [
      [real(1, 1, 3), real(1, 2, 2), real(2)],
      [real(2, 3), real(2, 2, 3), null, { stride: 2, padding: 1, outputPadding: 1, dilation: 2, groups: 2 }],
      [real(1, 2, N), real(2, 1, 2)],
    ],
    invalid: { Argument: [[real(1, 2), real(1, 1, 2), { outputPadding: 1 }]] },
  },
  convTranspose3d: {
    torch: 'F.conv_transpose3d',
    cases: [
      [real(1, 1, 2, 2, 1), real(1, 1, 2, 1, 2), real(1)],
      [real(2, 2, 3, 1, 3), real(2, 2, 2, 2, 1), real(4), { ...SETTINGS_3D, outputPadding: [1, 0, 0] }],
      [real(1, N, 1, 1), real(1, 2, 3, 1, 2)],
    ],
    invalid: { Shape: [[real(1, 2, 2, 2), real(1, 1, 2, 2, 2), { padding: 2 }]] },
  },
  maxPool1d: poolOf('F.max_pool1d', [6], WITH_INDICES, { dilation: 2 }),
  maxPool3d: poolOf('F.max_pool3d', [3, 3, 4], WITH_INDICES, { dilation: [2, 1, 1] }),
  avgPool1d: poolOf(
    'lambda x, size, stride=None, padding=0, **options: F.avg_pool2d(x[..., None, :], [1, size], stride and [1, stride], [0, padding], **options)[..., 0, :]',
    [6],
    { divisorOverride: 2 },
    { countIncludePad: false },
    {},
  ),
  avgPool3d: poolOf('F.avg_pool3d', [3, 3, 4], { divisorOverride: 2 }, { countIncludePad: false }, {}),
  adaptiveAvgPool1d: adaptive('F.adaptive_avg_pool1d', [5], 3),
  adaptiveAvgPool2d: adaptive('F.adaptive_avg_pool2d', [4, 5], [2, 3]),
  adaptiveAvgPool3d: adaptive('F.adaptive_avg_pool3d', [3, 2, 3], [2, 1, 2]),
  adaptiveMaxPool1d: adaptive('F.adaptive_max_pool1d', [5], 3, WITH_INDICES),
  adaptiveMaxPool2d: adaptive('F.adaptive_max_pool2d', [4, 5], [2, 3], WITH_INDICES),
  adaptiveMaxPool3d: adaptive('F.adaptive_max_pool3d', [3, 2, 3], [2, 1, 2], WITH_INDICES),
  unfoldImage: {
    isInternal: true,
    torch: 'F.unfold',
    cases: [
      [real(1, 2, 3), 2],
      [real(2, 2, 3, 4), [3, 2], FOLDING],
      [real(1, 1, 2, N), 2],
    ],
    invalid: {
      Shape: [
        [real(2, 2), 1],
        [real(1, 2, 2), 3],
      ],
    },
  },
  fold: {
    torch: 'F.fold',
    cases: [
      [real(4, 2), [2, 3], 2],
      [real(2, 12, 4), [3, 4], [3, 2], FOLDING],
      [real(1, 2, N), [2, N], [2, 1]],
    ],
    invalid: {
      Shape: [
        [real(4, 3), [2, 3], 2],
        [real(5, 2), [2, 3], 2],
      ],
      Argument: [[real(4, 2), 0, 2]],
    },
  },
  instanceNorm: {
    torch: 'F.instance_norm',
    cases: [
      [real(2, 2, 3)],
      [real(2, 2, 2, 2), null, null, real(2), real(2), { eps: 0.1, momentum: 0.2 }],
      [real(1, 2, 3), fixed(real(2)), fixed(positive(2)), { weight: real(2), useInputStats: false }],
      [real(1, 2, N)],
    ],
    invalid: {
      Shape: [[real(2, 2, 1)], [real(1, 2, 3), { weight: real(3) }]],
      Argument: [
        [real(1, 2, 3), { useInputStats: false }],
        [real(1, 2, 3), real(2), positive(2)],
      ],
    },
  },
  localResponseNorm: {
    ...inFloats,
    torch: 'F.local_response_norm',
    cases: [
      [real(1, 3, 2), 2, { alpha: 0.5 }],
      [real(2, 4, 1, 2), 3, { alpha: 2, beta: 0.5, k: 2 }],
      [real(0, 2, 2), 2],
      [real(1, 3, N), 5],
    ],
    invalid: { Shape: [[real(2, 2), 2]], Argument: [[real(1, 2, 2), 0]] },
  },
  maxPool2d: {
    ...maxPool,
    torch: 'F.max_pool2d',
    edges: [...pool.edges, [tied(2, 4, 9), 3, { stride: 2, padding: 1, ...WITH_INDICES }]],
  },
  windowArgmax: {
    ...maxPool,
    refuses: wholeNumbers,
    isInternal: true,
    torch: 'lambda *args, **options: F.max_pool2d_with_indices(*args, **options)[1]',
  },
  windowMax: { ...maxPool, refuses: wholeNumbers, isInternal: true, torch: 'F.max_pool2d' },
  windowMaxSlope: {
    isInternal: true,
    torch: 'lambda x, g, size, **options: slopes(lambda x: F.max_pool2d(x, size, **options), [x], g).view_as(x)',
    refuses: (...dtypes) => wholeNumbers(...dtypes) || mixtures(...dtypes),
    cases: [
      [fixed(real(1, 2, 4)), real(1, 1, 2), 2],
      [fixed(real(2, 2, 5, 4)), real(2, 2, 3, 2), 3, { stride: 2, padding: 1 }],
      [fixed(DILATED[0]), real(1, 3, 4), ...DILATED.slice(1)],
      [fixed(real(N, 3, 11)), real(N, 1, 5), 2],
    ],
    invalid: { Shape: [[real(1, 2, 4), real(1, 2, 2), 2]] },
  },
  avgPool2d: {
    ...pool,
    torch: 'F.avg_pool2d',
    cases: [
      ...pool.cases,
      ...[{}, { countIncludePad: false }, { divisorOverride: 5 }].map((options) => [
        real(1, 4, 5),
        3,
        { stride: 2, padding: 1, ceilMode: true, ...options },
      ]),
    ],
    invalid: { ...pool.invalid, Argument: [...pool.invalid.Argument, [real(1, 2, 2), 2, { divisorOverride: 0 }]] },
  },
  resample: {
    isInternal: true,
    torch:
      `lambda x, dim, length, filter="box", size=0, step=1, shift=0, transposed=False: F.avg_pool1d(x, size) * size if size else
      gradients(lambda x: F.interpolate(x, 4, mode=filter), [x.new_zeros(1, 2, length)], x)[0]`.replace(/\n */, ' '),
    cases: [
      [real(1, 2, 4), 2, 2, { size: 2, step: 2 }],
      [real(1, 2, 4), -1, 2, { filter: 'linear', step: 0.5, shift: -0.25, transposed: true }],
      [real(1, N, 3), 2, 1, { size: 3 }],
    ],
    invalid: {
      Shape: [
        [real(0), 0, 2],
        [real(), 0, 1],
      ],
    },
  },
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
      ...['nearest', 'nearest-exact', 'area', 'bilinear', 'bicubic'].flatMap((mode) => [
        [real(1, 1, 5, 2), { size: [3, 5], mode }],
        [real(1, 1, 5, 3), { scaleFactor: [0.7, 1.7], mode }],
      ]),
      [real(1, 2, 3), 5, { mode: 'linear' }],
      [real(1, 1, 4), { scaleFactor: 1.6, mode: 'linear', recomputeScaleFactor: true }],
      [real(1, 1, 2, 3, 2), { size: [3, 1, 2], mode: 'trilinear', alignCorners: true }],
      [real(1, 1, 3, 4), { size: [5, 2], mode: 'bicubic', alignCorners: true }],
      ...['bilinear', 'bicubic'].flatMap((mode) =>
        [false, true].map((alignCorners) => [real(1, 1, 7, 2), { size: 3, mode, alignCorners, antialias: true }]),
      ),
      [real(1, 1, 3, N), { size: [2, 9], mode: 'bilinear' }],
    ],
    invalid: {
      Argument: [
        {},
        { scaleFactor: -1 },
        { size: 2, scaleFactor: 2 },
        { size: 2, alignCorners: true },
        { size: 2, mode: 'linear', antialias: true },
      ].map((options) => [real(1, 1, 2), options]),
      Shape: [
        [real(2, 2), { scaleFactor: 2 }],
        [real(1, 1, 2), { size: 0 }],
        [real(1, 1, 2), { size: 3, mode: 'bilinear' }],
      ],
      DType: [[given([[[1]]], 'int32'), { size: 2, mode: 'linear' }]],
    },
  },
};

import { complex, N, positive, real } from '../harness/inputs.mjs';

/** `input` makes the op's usual operand. The lengths reach each radix, and 101 is a prime past them all. */
const alongOne = (name, input, others) => ({
  torch: `lambda x, dim=-1, **options: torch.fft.${name}(x, dim=dim, **options)`,
  differs: '`dim` goes by position, and `n` by name.',
  givesComplex: true,
  cases: [
    [real(2, 6)],
    [input(N)],
    [input(4, 3), 0],
    [input(2, 5, 2), 1, { n: 8, norm: 'forward' }],
    [input(2, 7), { n: 3, norm: 'backward' }],
    [input(2), { n: 1 }],
    [input(3), { n: 101, norm: 'ortho' }],
  ],
  invalid: {
    Shape: [[input()], [input(2, 0)]],
    Argument: [
      [input(3), { n: 0 }],
      [input(3), { n: -1 }],
    ],
    ...others,
  },
});

const alongMany = (name, input, ...cases) => ({
  torch: `lambda x, *dim, **options: torch.fft.${name}(x, options.pop("s", None), *dim, **options)`,
  differs: '`dim` goes by position, and `s` by name.',
  givesComplex: true,
  cases: [[real(3, 4)], [input(2, 1, 3), { s: [2, N], norm: 'ortho' }], ...cases],
  invalid: {
    Shape: [[input(2, 0)]],
    Argument: [
      [input(2, 3), [0, 1], { s: [2] }],
      [input(2, 3), [1, -1]],
    ],
  },
});

const transforms = (name, input, invalid) => ({
  [name]: alongOne(name, input, invalid),
  [`${name}2`]: alongMany(`${name}2`, input),
  [`${name}n`]: alongMany(
    `${name}n`,
    input,
    [input(3, 2, 2), [2, 0], { s: [3, -1], norm: 'forward' }],
    [input(2, 3, 2)],
  ),
});

const shift = (name) => ({
  torch: `torch.fft.${name}`,
  cases: [[real(3, 4)], [real(N)], [real(3, 5), -1], [complex(3, 2, 3), [0, 2]], [real(0, 3)]],
});

const table = (torch, setting) => ({
  torch,
  cases: [[N], [4], [1], [5, setting], [6, { dtype: 'float64' }]],
  invalid: { Argument: [[-1]], DType: [[3, { dtype: 'int32' }]] },
});

export default {
  ...transforms('fft', complex),
  ...transforms('ifft', complex),
  ...transforms('rfft', real, { DType: [[complex(4)]] }),
  ...transforms('irfft', complex),
  fftshift: shift('fftshift'),
  ifftshift: shift('ifftshift'),
  fftfreq: table('torch.fft.fftfreq', 0.25),
  rfftfreq: table('torch.fft.rfftfreq', 0.25),
  hannWindow: table('torch.hann_window', false),
  stft: {
    torch: 'lambda x, n, return_complex=True, **options: torch.stft(x, n, return_complex=return_complex, **options)',
    differs: '`returnComplex` is true by default.',
    givesComplex: true,
    cases: [
      [real(6), 4],
      [real(N), 4, { hopLength: 3, window: positive(4) }],
      [real(2, 7), 5, { winLength: 2, window: positive(2), hopLength: 2, normalized: true, padMode: 'constant' }],
      [real(7), 4, { center: false, onesided: false, returnComplex: false }],
      [real(7), 6, { center: false, winLength: 2, hopLength: 2, alignToWindow: true }],
      [complex(2, 5), 4, { hopLength: 2, window: complex(4), padMode: 'circular' }],
    ],
    invalid: {
      Shape: [
        [real(2, 2, 8), 4],
        [real(3), 4, { center: false }],
        [real(8), 4, { window: real(3) }],
      ],
      Argument: [
        [real(8), 4, { hopLength: 0 }],
        [real(8), 4, { winLength: 5 }],
        [real(8), 4, { alignToWindow: true }],
      ],
    },
  },
  istft: {
    torch: 'torch.istft',
    cases: [
      [complex(3, 4), 4],
      [complex(3, N), 4, { hopLength: 2, window: positive(4) }],
      [complex(2, 3, 3), 5, { winLength: 3, window: positive(3), hopLength: 2, normalized: true, length: 5 }],
      [complex(4, 2), 4, { center: false, onesided: false, length: 7 }],
      [complex(4, 3), 4, { hopLength: 2, returnComplex: true }],
    ],
    invalid: {
      DType: [[real(3, 4), 4]],
      Shape: [
        [complex(2, 4), 4],
        [complex(3), 4],
        [complex(3, 4), 4, { onesided: false }],
      ],
      Argument: [
        [complex(3, 4), 4, { hopLength: 5 }],
        [complex(3, 4), 4, { winLength: 2, center: false }],
        [complex(3, 4), 4, { returnComplex: true }],
      ],
    },
  },
  frames: {
    isInternal: true,
    torch: 'lambda x, size, hop: x.unfold(-1, size, hop)',
    refuses: ([dtype]) => !dtype.startsWith('float'),
    cases: [
      [real(2, 6), 3, 2],
      [real(N), 2, 3],
      [complex(2, 4), 3, 1],
    ],
    invalid: {
      Shape: [
        [real(3), 4, 1],
        [real(3), 2, 0],
        [real(), 1, 1],
      ],
    },
  },
  overlapAdd: {
    isInternal: true,
    torch:
      'lambda x, length, hop: sum(F.pad(frame, (i * hop, length - i * hop - x.shape[-1])) for i, frame in enumerate(x.unbind(-2)))',
    refuses: ([dtype]) => !dtype.startsWith('float'),
    cases: [
      [real(2, 2, 3), 6, 2],
      [real(1, N), N, 3],
      [complex(2, 2, 3), 4, 1],
    ],
    invalid: {
      Shape: [
        [real(2, 3), 9, 1],
        [real(3), 3, 1],
      ],
    },
  },
  dft: {
    isInternal: true,
    refuses: ([dtype]) => !dtype.startsWith('complex'),
    torch:
      'lambda x, dim=-1, inverse=False, scale=1: scale * (torch.fft.ifft(x, dim=dim, norm="forward") if inverse else torch.fft.fft(x, dim=dim))',
    cases: [[complex(2, 3)], [complex(N)], [complex(4, 3), 0, { inverse: true, scale: 0.5 }]],
    invalid: { DType: [[real(4)]] },
  },
  realDft: {
    isInternal: true,
    torch: 'real_dft',
    givesComplex: true,
    refuses: ([dtype]) => !dtype.startsWith('float'),
    cases: [
      [real(2, 4)],
      [real(N, 2)],
      [real(6), { doubled: true, scale: 0.5 }],
      [complex(N), { inverse: true }],
      [complex(2, 3), { inverse: true, doubled: true }],
    ],
    invalid: { Shape: [[real(3)], [real(0)], [complex(1), { inverse: true }]], DType: [[complex(4)]] },
  },
};

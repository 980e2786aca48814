import { given, givenIds, ids, N, real } from '../harness/inputs.mjs';

const filled = (torch) => ({
  torch,
  cases: [[[2, 3]], [[]], [[0, 2]], [[N]], ...['bool', 'uint8', 'int32', 'float64'].map((dtype) => [[3], { dtype }])],
  invalid: { Shape: [[[-1]]], Limit: [[[2 ** 20, 2 ** 20]], [Array(9).fill(1)]] },
});

const filledLike = (torch) => ({
  torch,
  cutsThePath: true,
  cases: [[real(2, 3)], [real()], [real(0, 2)], [real(N)], [real(2), { dtype: 'int32' }]],
});

export default {
  zeros: filled('torch.zeros'),
  ones: filled('torch.ones'),
  zerosLike: filledLike('torch.zeros_like'),
  onesLike: filledLike('torch.ones_like'),
  fullLike: {
    torch: 'torch.full_like',
    cutsThePath: true,
    cases: [
      [real(2, 3), 1],
      [real(), 0.1],
      [real(0, 2), 1],
      [real(N), -2.7, { dtype: 'int32' }],
    ],
    invalid: { Shape: [[real(2), real(2)]], DType: [[given([1], 'uint8'), 300]] },
  },
  full: {
    differs: 'A whole number gives float32 too. The value may be a scalar tensor, which is differentiated.',
    torch:
      'lambda shape, value, **options: value.expand(shape) if torch.is_tensor(value) else torch.full(shape, float(value), **options)',
    cases: [
      [[2, 2], real()],
      [[2, 3], 0.1],
      [[2], 7],
      [[], 0.1, { dtype: 'float64' }],
      [[0], 1],
      [[2], -2.7, { dtype: 'int32' }],
      [[N], real()],
    ],
    edges: [
      [[2], NaN],
      [[2], -Infinity],
    ],
    invalid: {
      Shape: [[[2], real(2)]],
      DType: [
        [[2], 300, { dtype: 'uint8' }],
        [[2], NaN, { dtype: 'int32' }],
      ],
    },
  },
  arange: {
    torch: 'torch.arange',
    cases: [
      [5],
      [0],
      [2, 7],
      [7, -2, -3],
      [0, 1, 0.3],
      [2.5],
      [1, 2, 0.1, { dtype: 'float64' }],
      [4, { dtype: 'float32' }],
      [250, 255, { dtype: 'uint8' }],
      [N],
    ],
    invalid: { Argument: [[0, 5, 0], [5, 0], [NaN], [0, Infinity]], Limit: [[1e12]] },
  },
  linspace: {
    torch: 'torch.linspace',
    cases: [
      [0, 1, 5],
      [2, -1, 4, { dtype: 'float64' }],
      [3, 7, 1],
      [0, 1, 0],
      [0, 10, 4, { dtype: 'int32' }],
      [-1, 1, N],
    ],
    invalid: { Argument: [[0, 1, -1]] },
  },
  eye: {
    torch: 'torch.eye',
    cases: [[3], [2, 3], [3, { m: 2, dtype: 'int32' }], [2, { dtype: 'bool' }], [0], [N]],
    invalid: { Shape: [[-1]] },
  },
  oneHot: {
    differs: '`n` cannot be -1, since a shape never depends on values.',
    torch: 'lambda ids, n, dtype=torch.int32: F.one_hot(ids, n).to(dtype)',
    cases: [
      [givenIds([0, 2, 2]), 3],
      [ids([2, 2], 3), 4, { dtype: 'float32' }],
      [ids([], 2), 2],
      [ids([0], 2), 2],
      [ids([2], 2), 2, { dtype: 'bool' }],
      [ids([3], 5), N],
    ],
    invalid: {
      Shape: [[[0], -1]],
      Index: [
        [[3], 3],
        [[-1], 3],
      ],
      DType: [[real(2), 3]],
    },
  },
};

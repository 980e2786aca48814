import { given, givenIds, ids, N, real } from '../harness/inputs.mjs';

const triangle = (torch) => ({
  torch,
  cases: [
    [real(3, 3)],
    [real(2, 4), 1],
    [real(2, 3, 2), -1],
    [real(2, 2), 5],
    [real(2, 2), -5],
    [real(0, 3)],
    [real(3, N), 2],
  ],
  edges: [
    [
      given([
        [NaN, Infinity],
        [-Infinity, NaN],
      ]),
    ],
  ],
  invalid: { Shape: [[real(3)]] },
});

export default {
  reshape: {
    torch: 'torch.reshape',
    cases: [
      [real(2, 3), [3, 2]],
      [real(2, 3, 2), [-1, 2, 1]],
      [real(2, 6), [2, 2, 3]],
      [real(), [1, 1]],
      [real(1), []],
      [real(0, 3), [3, -1]],
      [real(2, N), [-1]],
    ],
    invalid: {
      Shape: [
        [real(2, 3), [4]],
        [real(4), [-1, -1]],
        [real(0), [0, -1]],
      ],
    },
  },
  flatten: {
    torch: 'torch.flatten',
    cases: [[real(2, 3)], [real(2, 3, 2), 1], [real(2, 3, 2), 0, -2], [real()], [real(2, 0, 3), 1], [real(N, 2)]],
    invalid: { Argument: [[real(2, 3), 1, 0]] },
  },
  squeeze: {
    torch: 'torch.squeeze',
    cases: [
      [real(1, 3, 1)],
      [real(1, 3, 1), -1],
      [real(1, 3, 1), [0, 1]],
      [real(1, 2), []],
      [real(), 0],
      [real(0, 1)],
      [real(N, 1)],
    ],
  },
  unsqueeze: {
    torch: 'torch.unsqueeze',
    cases: [
      [real(2, 3), 1],
      [real(2, 3), -1],
      [real(), 0],
      [real(0), -2],
      [real(N), 0],
    ],
    invalid: { Index: [[real(2), 2]], Limit: [[real(1, 1, 1, 1, 1, 1, 1, 1), 0]] },
  },
  transpose: {
    torch: 'torch.transpose',
    cases: [
      [real(2, 3), 0, 1],
      [real(2, 3, 2), -1, 0],
      [real(3), 0, 0],
      [real(), 0, -1],
      [real(0, 3), 1, 0],
      [real(N, 6), 0, 1],
    ],
  },
  permute: {
    torch: 'torch.permute',
    cases: [
      [real(2, 3), [1, 0]],
      [real(2, 3, 4), [-1, 0, 1]],
      [real(), []],
      [real(0, 3), [1, 0]],
      [real(2, N, 5), [2, 0, 1]],
    ],
    invalid: { Shape: [[real(2, 3), [0]]], Argument: [[real(2, 3), [0, 0]]] },
  },
  expand: {
    torch: 'torch.Tensor.expand',
    cases: [
      [real(2, 1), [2, 3]],
      [real(3, 1), [2, -1, 2]],
      [real(), [2]],
      [real(), []],
      [real(1, 2), [0, 2]],
      [real(2, 1), [2, N]],
    ],
    invalid: {
      Shape: [
        [real(2), [3]],
        [real(2), [-1, 2]],
        [real(1, 2), [2]],
      ],
    },
  },
  slice: {
    torch: 'torch.ops.aten.slice',
    cases: [
      [real(5), 0, 1, 4],
      [real(2, 5), -1, -4, null, 2],
      [real(4, 2), 0, null, -1],
      [real(3), 0],
      [real(3), 0, -9, 9, 5],
      [real(4), 0, 3, 1],
      [real(0, 2), 0, 0, 1],
      [real(2, N), 1, 1],
    ],
    invalid: {
      Argument: [
        [real(3), 0, 0, 3, -1],
        [real(3), 0, 0.5],
      ],
      Index: [[real(), 0]],
    },
  },
  unslice: {
    isInternal: true,
    torch: `lambda x, dim, start, step, length: x.new_zeros(x.shape[:dim] + (length,) + x.shape[dim:][1:]).slice_scatter(
      x, dim, start, start + x.shape[dim] * step, step)`,
    cases: [
      [real(3), 0, 1, 2, 7],
      [real(2, 2), -1, 0, 1, 3],
      [real(0, 2), 0, 1, 1, 2],
      [real(2, N), 0, 1, 1, 3],
    ],
    invalid: { Index: [[real(3), 0, 1, 2, 5]] },
  },
  select: {
    torch: 'torch.select',
    cases: [
      [real(2, 3), 0, 1],
      [real(2, 3, 2), -2, -1],
      [real(3), 0, 2],
      [real(2, 0), 0, 1],
      [real(N, 2), 1, 1],
    ],
    invalid: {
      Index: [
        [real(3), 0, 3],
        [real(3), 0, -4],
        [real(), 0, 0],
      ],
    },
  },
  flip: {
    torch: 'torch.flip',
    cases: [
      [real(2, 3), [1]],
      [real(2, 3, 2), [0, -1]],
      [real(3), []],
      [real(), [0]],
      [real(0, 2), [0, 1]],
      [real(N), [0]],
    ],
  },
  roll: {
    torch: 'torch.roll',
    cases: [
      [real(2, 3), 1, 1],
      [real(2, 3), -8],
      [real(3, 4), [1, -1], [0, -1]],
      [real(3), 3, 0],
      [real(), 1],
      [real(0, 2), 1, 0],
      [real(N), 3, 0],
    ],
    invalid: { Argument: [[real(2, 3), [1, 1], 0]] },
  },
  repeat: {
    torch: 'torch.Tensor.repeat',
    cases: [
      [real(3), [2]],
      [real(2, 2), [2, 1, 3]],
      [real(), [3]],
      [real(), []],
      [real(2, 2), [0, 2]],
      [real(0, 2), [2, 2]],
      [real(N), [2]],
    ],
    invalid: { Shape: [[real(2, 2), [2]]], Argument: [[real(2), [-1]]] },
  },
  cat: {
    torch: 'torch.cat',
    differs: 'An empty tensor must have a fitting shape like any other. PyTorch lets one of shape `[0]` join anything.',
    cases: [
      [[real(2), real(3)]],
      [[real(2, 1), real(2, 3), real(2, 2)], -1],
      [[real(2, 2)], 1],
      [[real(0, 2), real(1, 2)]],
      [[real(0, 2), real(0, 1)], 1],
      [[real(2, N), real(2, 3)], 1],
    ],
    invalid: { Shape: [[[real(2, 2), real(2, 3)]], [[real(), real()]], [[real(0), real(2, 2)]]], Argument: [[[]]] },
  },
  stack: {
    torch: 'torch.stack',
    cases: [
      [[real(2), real(2)]],
      [[real(2, 3), real(2, 3), real(2, 3)], -2],
      [[real(), real()]],
      [[real(0), real(0)], 1],
      [[real(N), real(N)], -1],
    ],
    invalid: { Shape: [[[real(2), real(3)]]], Argument: [[[]]] },
  },
  split: {
    torch: 'torch.split',
    differs: 'A list of one size stands for that number, and a list may have 40 sizes at most.',
    cases: [
      [real(5), 2],
      [real(2, 5), [1, 0, 4], -1],
      [real(3), 7],
      [real(3), [3]],
      [real(0, 2), 2],
      [real(3, N), 2],
    ],
    invalid: {
      Shape: [
        [real(5), [2, 2]],
        [real(5), 0],
      ],
      Argument: [[real(5), -1]],
    },
  },
  pad: {
    torch: 'F.pad',
    cases: [
      [real(3), [1, 2]],
      [real(2, 2), [1, 0, 0, 2], { value: 0.1 }],
      [real(3, 4), [-1, 2, 1, -2]],
      [real(2), []],
      [real(0, 2), [1, 1, 1, 0]],
      [real(2, N), [2, 1]],
      ...['reflect', 'replicate', 'circular'].flatMap((mode) => [
        [real(1, 2, 3), [2, 1, 0, 1], { mode }],
        [real(1, 4), [-1, 2], { mode }],
      ]),
    ],
    edges: [[given([1, NaN]), [1, 1], { value: -Infinity }]],
    invalid: {
      Argument: [
        [real(3), [1]],
        [real(3), [1, 1, 1, 1]],
        [real(3), [1, 1], { mode: 'reflect', value: 1 }],
      ],
      Shape: [
        [real(3), [-2, -2]],
        [real(3), [3, 0], { mode: 'reflect' }],
        [real(3), [0, 4], { mode: 'circular' }],
      ],
      DType: [[given([1], 'uint8'), [1, 1], { value: -1 }]],
    },
  },
  tril: triangle('torch.tril'),
  triu: triangle('torch.triu'),
  diagonal: {
    torch: 'torch.diagonal',
    cases: [
      [real(3, 3)],
      [real(2, 4), 1],
      [real(4, 2), -1],
      [real(2, 3, 4), { offset: 1, dim1: -1, dim2: 0 }],
      [real(2, 2), 3],
      [real(2, 2), -3],
      [real(0, 2)],
      [real(N, N)],
    ],
    invalid: { Argument: [[real(2, 2), 0, 1, 1]] },
  },

  indexSelect: {
    torch: 'torch.index_select',
    cases: [
      [real(3), 0, givenIds([0, 0, 2])],
      [real(2, 3, 2), -2, ids([4], 3)],
      [real(3, 2), 0, ids([], 3)],
      [real(), 0, ids([1], 1)],
      [real(3, 2), 1, ids([0], 2)],
      [real(0, 2), 1, ids([3], 2)],
      [real(3, N), 0, ids([4], 3)],
      [real(2, 3), 1, ids([N], 3)],
    ],
    invalid: {
      Index: [
        [real(3), 0, [3]],
        [real(3), 0, [-1]],
      ],
      DType: [[real(3), 0, real(2)]],
      Shape: [[real(3), 0, [[0]]]],
    },
  },
  gather: {
    torch: 'torch.gather',
    cases: [
      [real(2, 3), 1, ids([2, 4], 3)],
      [real(3, 3, 2), -3, ids([2, 2, 1], 3)],
      [real(), 0, ids([], 1)],
      [real(3), 0, ids([], 3)],
      [real(), 0, ids([2], 1)],
      [real(2, 3), 0, ids([0, 3], 2)],
      [real(3, N), 0, ids([2, N], 3)],
    ],
    invalid: {
      Index: [
        [real(3), 0, [3]],
        [real(3), 0, [-1]],
      ],
      Shape: [
        [real(2, 3), 1, [0]],
        [real(2, 3), 1, ids([3, 1], 3)],
      ],
    },
  },
  scatterAdd: {
    // PyTorch has no gradient by a source that is larger than the ids, so it gets the part that they reach.
    torch: 'lambda x, dim, ids, src: x.scatter_add(dim, ids, src[tuple(map(slice, ids.shape))])',
    cases: [
      [real(3), 0, ids([4], 3), real(4)],
      [real(3, 2), -2, ids([4, 2], 3), real(4, 2)],
      [real(3, 3), 1, ids([2, 2], 3), real(3, 4)],
      [real(), 0, ids([], 1), real()],
      [real(2), 0, ids([0], 2), real(0)],
      [real(2, N), 0, ids([3, N], 2), real(3, N)],
    ],
    invalid: { Index: [[real(3), 0, [3], real(1)]], Shape: [[real(3), 0, [0, 1], real(1)]] },
  },
  embedding: {
    torch: 'F.embedding',
    edges: [{ paddingIdx: -1 }, { scaleGradByFreq: true }].map((options) => [
      givenIds([0, 2, 1, 2]),
      real(3, 2),
      options,
    ]),
    cases: [
      [ids([4], 3), real(3, 2)],
      [ids([2, 3], 4), real(4, 2)],
      [ids([], 3), real(3, 2)],
      [ids([0], 3), real(3, 2)],
      [ids([3], 2), real(2, N)],
    ],
    invalid: { Index: [[[3], real(3, 2)]], Shape: [[[0], real(3)]], DType: [[real(2), real(3, 2)]] },
  },
};

import { fixed, givenIds, N, real } from '../harness/inputs.mjs';

const unchanged = (torch) => ({ torch, cases: [[real(2, 3)], [real()], [real(0, 2)], [real(N)]] });

const joining = (torch, more) => ({
  torch,
  cases: [[[real(2, 2), real(2, 2)]], [[real(), real()]], [[real(N), real(N)]], ...more],
  invalid: { Argument: [[[]]], Shape: [[[real(2, 2), real(3, 3)]]] },
});

export default {
  view: {
    torch: 'torch.Tensor.view',
    cases: [
      [real(2, 3), [3, -1]],
      [real(), [1]],
      [real(N), [1, N]],
    ],
    invalid: { Shape: [[real(2, 3), [4]]] },
  },
  reshapeAs: {
    torch: 'torch.Tensor.reshape_as',
    cases: [
      [real(2, 3), real(6)],
      [real(1), real()],
      [real(N), real(N, 1)],
    ],
    invalid: { Shape: [[real(2, 3), real(4)]] },
  },
  unflatten: {
    torch: 'torch.unflatten',
    cases: [
      [real(2, 6), 1, [2, 3]],
      [real(4, 2), -2, [-1, 2, 1]],
      [real(0, 4), 1, [2, -1]],
      [real(N), 0, [1, N]],
    ],
    invalid: {
      Shape: [
        [real(2, 6), 1, [4, -1]],
        [real(0, 6), 1, [2, 2]],
        [real(1), 0, []],
        [real(), 0, [1]],
      ],
      Index: [[real(2), 1, [2]]],
    },
  },
  broadcastTo: {
    torch: 'torch.broadcast_to',
    cases: [
      [real(2, 1), [2, 2, 3]],
      [real(), [0]],
      [real(N), [2, N]],
    ],
    invalid: { Shape: [[real(2), [3]]] },
  },
  expandAs: {
    torch: 'torch.Tensor.expand_as',
    cases: [
      [real(2, 1), real(2, 3)],
      [real(), real()],
      [real(N), fixed(real(2, N))],
    ],
    invalid: { Shape: [[real(2), real(3)]] },
  },
  clone: unchanged('torch.clone'),
  contiguous: unchanged('torch.Tensor.contiguous'),
  t: { ...unchanged('torch.t'), invalid: { Shape: [[real(2, 2, 2)]] } },
  movedim: {
    torch: 'torch.movedim',
    cases: [
      [real(2, 3, 4), 0, -1],
      [real(2, 3, 1, 2), [3, 0], [1, -2]],
      [real(2, 3), [], []],
      [real(), 0, -1],
      [real(N, 2), 1, 0],
    ],
    invalid: {
      Argument: [
        [real(2, 3), [0, 1], [0]],
        [real(2, 3), [0, 0], [0, 1]],
        [real(2, 3), [0, 1], [1, -1]],
      ],
      Index: [[real(2, 3), 0, 2]],
    },
  },
  rot90: {
    torch: 'torch.rot90',
    cases: [[real(2, 3)], [real(2, 3), 2], [real(2, 3, 2), -1, [-1, 1]], [real(2, 3), 4], [real(N, 2), { k: 7 }]],
    invalid: {
      Argument: [
        [real(2, 3), 1, [0]],
        [real(2, 3), 0, [1, -1]],
      ],
      Index: [[real(2)]],
    },
  },
  narrow: {
    torch: 'torch.narrow',
    cases: [
      [real(2, 4), 1, 1, 2],
      [real(3, 2), -2, -2, 2],
      [real(3), 0, 3, 0],
      [real(N), 0, 0, N],
    ],
    invalid: {
      Index: [
        [real(3), 0, 2, 2],
        [real(3), 0, -4, 1],
        [real(3), 0, 1, -1],
        [real(), 0, 0, 1],
      ],
    },
  },
  chunk: {
    torch: 'torch.chunk',
    cases: [
      [real(5, 2), 2],
      [real(2, 6), 4, -1],
      [real(2), 3],
      [real(0, 2), 3],
      [real(N), 3],
    ],
    invalid: {
      Argument: [[real(2), 0]],
      Index: [
        [real(2), 1, 1],
        [real(), 1],
      ],
    },
  },
  unbind: {
    torch: 'torch.unbind',
    cases: [[real(2, 3)], [real(2, 3), -1], [real(2)], [real(2, 0)], [real(2, N)]],
    invalid: { Index: [[real(2), 1], [real()]] },
  },
  unfold: {
    torch: 'torch.Tensor.unfold',
    cases: [
      [real(5, 2), 0, 3, 1],
      [real(2, 7), -1, 2, 3],
      [real(3), 0, 0, 2],
      [real(), 0, 1, 1],
      [real(0, 3), 1, 2, 1],
      [real(N), 0, 4, 2],
    ],
    invalid: {
      Argument: [
        [real(3), 0, 4, 1],
        [real(3), 0, 1, 0],
      ],
    },
  },
  tile: {
    torch: 'torch.tile',
    cases: [
      [real(2, 3), [2]],
      [real(2), [2, 1, 2]],
      [real(), []],
      [real(2), [0]],
      [real(N), [2]],
    ],
    invalid: { Argument: [[real(2), [-1]]] },
  },
  repeatInterleave: {
    torch: `lambda x, repeats, dim=None, **options: x.repeat_interleave(torch.as_tensor(repeats), dim, **options)`,
    cases: [
      [real(2, 3), 2],
      [real(2, 3), 2, 0],
      [real(2, 3), [2, 0, 1], -1],
      [real(3, 2), givenIds([2, 2, 2]), 0, { outputSize: 6 }],
      [real(), 3],
      [real(2), 0],
      [real(0, 2), 2, 1],
      [real(N), 2, { dim: 0 }],
    ],
    invalid: {
      Argument: [
        [real(2), -1],
        [real(2), [2, -1]],
        [real(2), [1, 1], { outputSize: 3 }],
      ],
      Shape: [[real(2), [1, 1, 1]]],
    },
  },
  diag: {
    torch: 'torch.diag',
    cases: [[real(3)], [real(2), -1], [real(2, 3)], [real(3, 3), 1], [real(0), 2], [real(N, 2), -2]],
    invalid: { Shape: [[real()], [real(2, 2, 2)]] },
  },
  diagEmbed: {
    torch: 'torch.diag_embed',
    cases: [[real(2, 3)], [real(2, 2), 1, 2, 0], [real(1), -2], [real(1)], [real(2, 0)], [real(N, 2), { dim1: 0 }]],
    invalid: { Shape: [[real()]], Argument: [[real(2), 0, 0, 0]] },
  },
  hstack: joining('torch.hstack', [[[real(2), real()]], [[real(2, 1, 2), real(2, 2, 2)]]]),
  vstack: joining('torch.vstack', [[[real(2), real(3, 2)]]]),
  meshgrid: {
    torch: 'torch.meshgrid',
    cases: [[[real(2), real(3)]], [[real(2), real(3), real()], { indexing: 'xy' }], [[real(N)], { indexing: 'xy' }]],
    invalid: { Argument: [[[]]], Shape: [[[real(2, 2)]]] },
  },
};

import { fixed, given, mask, N, real } from '../harness/inputs.mjs';
import { inFloats, mixtures, wholeNumbers } from '../harness/patterns.mjs';

const einsum = (spec, ...shapes) => [spec, ...shapes.map((shape) => real(...shape))];
const qkv = (q, k, v) => [real(...q), real(...k), real(...v)];
const plainAttention = qkv([2, 3, 2], [2, 4, 2], [2, 4, 3]);

// Each is the shape of q, that of v, and any options: [batch, positions, heads, features].
const HEADS = [
  [
    [1, 2, 1, 2],
    [1, 3, 1, 1],
  ],
  [[2, 3, 2, 2], [2, 2, 2, 3], { isCausal: true, scale: 0.3 }],
  [[2, 2, 2, 1], [2, 3, 2, 2], { mask: mask(1, 2, 1, 3) }],
  [[2, 2, 1, 2], [2, 3, 1, 2], { mask: mask(2, 1, 1, 3) }],
  [[2, 3, 2, 2], [2, 2, 2, 1], { mask: real(1, 3, 2, 2) }],
  // PyTorch draws other numbers, so fused.test.mjs has the cases that drop something.
  [[2, 2, 1, 2], [2, 3, 1, 2], { dropoutP: 0, key: given([[1, 2]], 'int32') }],
  [[1, N, 1, 3], [1, N, 1, 2], { isCausal: true, scale: 0.5 }],
];
const heads = (q, v) => qkv(q, v.with(3, q[3]), v);
const byKernel = { isInternal: true, refuses: (...dtypes) => wholeNumbers(...dtypes) || mixtures(...dtypes) };
const backwardKernel = {
  ...byKernel,
  cases: HEADS.map(([q, v, ...options]) => [...heads(q, v), real(...q.with(3, v[3])), ...options]),
  invalid: { Shape: [[...heads(...HEADS[0]), real(1, 2, 1, 2)]] },
};

/** A product of tensors with these numbers of dimensions and no others. */
const named = (torch, a, b, ...more) => ({
  torch,
  cases: [[a, b], ...more].map((shapes) => shapes.map((shape) => real(...shape))),
  invalid: {
    Shape: [
      [real(1, ...a), real(...b)],
      [real(...a), real(1, ...b)],
    ],
  },
});

const added = (torch, ...batch) => ({
  torch,
  cases: [
    [real(...batch, 2, 2), real(...batch, 2, 3), real(...batch, 3, 2)],
    [real(3), real(...batch, 2, 2), real(...batch, 2, 3), { beta: 0.5, alpha: -2 }],
    [real(), real(...batch, 2, 0), real(...batch, 0, 2)],
    [real(2, 1), real(...batch, 2, N), real(...batch, N, 1)],
  ],
  edges: [[given([NaN, 1]), real(...batch, 2, 2), real(...batch, 2, 2), { beta: 0 }]],
  invalid: { Shape: [[real(2, 2), real(...batch, 1, 2), real(...batch, 2, 2)]] },
});

export default {
  matmul: {
    torch: 'torch.matmul',
    cases: [
      [real(2, 3), real(3, 2)],
      [real(3), real(3)],
      [real(3), real(2, 3, 4)],
      [real(2, 4, 3), real(3)],
      [real(2, 2, 3), real(3, 4)],
      [real(2, 3), real(4, 3, 2)],
      [real(2, 1, 2, 3), real(3, 3, 2)],
      [real(1, 2, 3), real(2, 1, 3, 1)],
      [real(3, 1, 2), real(1, 2, 2)],
      [real(2, 0), real(0, 3)],
      [real(0, 2, 3), real(3, 2)],
      [real(2, 3), real(0, 3, 2)],
      [real(N, 3), real(3, N)],
      [real(5, N), real(N, 9)],
      [real(N), real(N, N)],
      [real(N, N), real(N)],
    ],
    edges: [
      [
        given([
          [0, 1],
          [Infinity, 2],
          [NaN, 0],
        ]),
        given([
          [0, 1],
          [1, -Infinity],
        ]),
      ],
    ],
    invalid: {
      Shape: [
        [real(2, 3), real(2, 3)],
        [real(), real(2)],
        [real(2, 1, 1), real(3, 1, 1)],
      ],
    },
  },
  linear: {
    torch: 'F.linear',
    cases: [
      [real(2, 3), real(2, 3), real(2)],
      [real(3), real(4, 3), real(4)],
      [real(2, 2, 3), real(4, 3)],
      [real(2, 1, 3), real(1, 3), real(1)],
      [real(2, 3), real(2, 3), real()],
      [real(0, 3), real(2, 3), real(2)],
      [real(2, 0), real(3, 0), real(3)],
      [real(5, N), real(N, N), real(N)],
    ],
    invalid: {
      Shape: [
        [real(2, 3), real(3, 2)],
        [real(2, 3), real(2, 3), real(3)],
      ],
    },
  },
  einsum: {
    torch: 'torch.einsum',
    cases: [
      einsum('ij,jk->ik', [2, 3], [3, 2]),
      einsum('ij,jk', [2, 3], [3, 4]),
      einsum('ba', [2, 3]),
      einsum('aB, Bc -> c a', [2, 3], [3, 4]),
      einsum('bA', [2, 3]),
      einsum('ii', [3, 3]),
      einsum('iji->ji', [3, 2, 3]),
      einsum('iii,i->i', [2, 2, 2], [2]),
      einsum('ij->', [2, 3]),
      einsum('i,j->ij', [2], [3]),
      einsum('ij,kl->ik', [2, 3], [2, 2]),
      einsum(',i', [], [3]),
      einsum('->', []),
      einsum('ij,ij->j', [1, 3], [2, 1]),
      einsum('ii,i->i', [1, 1], [3]),
      einsum('...ij,...jk', [2, 1, 2, 3], [3, 3, 2]),
      einsum('i...j->j...', [2, 3, 2, 2]),
      einsum('...i->i', [2, 3]),
      einsum('...ii->...', [2, 3, 3]),
      einsum('bi,oij,bj->bo', [2, 3], [2, 3, 4], [2, 4]),
      einsum('i,i,i', [3], [1], [3]),
      einsum('ij,jk', [2, 0], [0, 3]),
      einsum('ij,ij->i', [0, 2], [1, 2]),
      einsum('bij,bkj->bik', [2, 3, N], [2, N, N]),
    ],
    invalid: {
      Argument: [
        einsum('i,j', [2]),
        einsum('i->j', [2]),
        einsum('i->ii', [2]),
        einsum('i1', [2]),
        einsum('......', [2]),
      ],
      Shape: [einsum('ij', [2]), einsum('i,i', [2], [3]), einsum('ii', [1, 3])],
    },
  },
  scaledDotProductAttention: {
    torch: 'F.scaled_dot_product_attention',
    cases: [
      qkv([2, 2], [3, 2], [3, 2]),
      [...plainAttention, { isCausal: true }],
      [...qkv([4, 2], [2, 2], [2, 3]), { isCausal: true, scale: 0.3 }],
      [...plainAttention, { attnMask: mask(3, 4) }],
      [...plainAttention, { attnMask: real(2, 1, 4), dropoutP: 0 }],
      [...qkv([1, 4, 2, 2], [1, 2, 3, 2], [1, 2, 3, 2]), { enableGqa: true }],
      qkv([2, 2, 3, 2], [1, 2, 2], [2, 2]),
      [...qkv([2, 2, 2, 3, 2], [2, 1, 2, 2], [2, 2]), { attnMask: mask(2, 1, 1, 2) }],
      [...qkv([2, 4, 3, 2], [2, 2, 3, 2], [2, 2, 3, 2]), { enableGqa: true, isCausal: true }],
      qkv([0, 2, 2], [0, 3, 2], [0, 3, 2]),
      qkv([2, 2], [0, 2], [0, 3]),
      qkv([2, 0], [3, 0], [3, 2]),
      qkv([3, N], [N, N], [N, 2]),
    ],
    edges: [
      [
        ...qkv([2, 2], [2, 2], [2, 2]),
        {
          attnMask: given(
            [
              [0, 0],
              [1, 0],
            ],
            'bool',
          ),
        },
      ],
      [
        ...qkv([2, 2], [2, 2], [2, 2]),
        {
          attnMask: given([
            [-Infinity, -Infinity],
            [0, -Infinity],
          ]),
        },
      ],
    ],
    invalid: {
      Shape: [qkv([2, 2], [3, 3], [3, 2]), [...plainAttention, { attnMask: mask(5) }]],
      Argument: [
        [...plainAttention, { dropoutP: 1.5 }],
        [...plainAttention, { dropoutP: -0.1 }],
      ],
    },
  },
  attend: {
    ...byKernel,
    torch: 'attend',
    cases: HEADS.map(([q, v, ...options]) => [...heads(q, v), ...options]),
    invalid: { Shape: [plainAttention, heads([1, 2, 1, 2], [1, 0, 1, 2]), heads([1, 1, 1, 257], [1, 1, 1, 1])] },
  },
  attendBackward: {
    ...backwardKernel,
    torch: 'lambda q, k, v, g, **options: gradients(functools.partial(attend, **options), [q, k, v], g)',
  },
  attendSlopes: {
    ...backwardKernel,
    torch: 'lambda q, k, v, g, **options: slopes(functools.partial(attend, **options), [q, k, v], g)',
  },
  rope: {
    torch: 'lambda x, cos, sin: x * cos + torch.cat([x.chunk(2, -1)[1] * -1.0, x.chunk(2, -1)[0]], -1) * sin',
    refuses: wholeNumbers,
    cases: [
      [real(4), fixed(real(4)), fixed(real(4))],
      [real(2, 3, 4), fixed(real(3, 4)), fixed(real(1, 4))],
      [real(0, 2), fixed(real(2)), fixed(real(2))],
      [real(N, 6), fixed(real(N, 6)), fixed(real(N, 6))],
    ],
    invalid: {
      Shape: [
        [real(3), real(3), real(3)],
        [real(4), real(2), real(2)],
      ],
    },
  },
  dot: named('torch.dot', [3], [3], [[0], [0]], [[N], [N]]),
  mv: named('torch.mv', [2, 3], [3], [[0, 2], [2]], [[2, N], [N]]),
  mm: named(
    'torch.mm',
    [2, 3],
    [3, 2],
    [
      [2, 0],
      [0, 3],
    ],
    [
      [2, N],
      [N, 1],
    ],
  ),
  bmm: {
    ...named(
      'torch.bmm',
      [2, 2, 3],
      [2, 3, 1],
      [
        [0, 2, 2],
        [0, 2, 2],
      ],
      [
        [1, 2, N],
        [1, N, 1],
      ],
    ),
    invalid: {
      Shape: [
        [real(1, 2, 2), real(2, 2, 2)],
        [real(2, 2, 2), real(2, 2)],
      ],
    },
  },
  outer: named('torch.outer', [2], [3], [[0], [2]], [[N], [2]]),
  inner: {
    torch: 'torch.inner',
    cases: [
      [real(3), real(3)],
      [real(2, 3), real(2, 1, 3)],
      [real(), real(2)],
      [real(2, 0), real(0)],
      [real(N), real(2, N)],
    ],
    invalid: { Shape: [[real(2), real(3)]] },
  },
  addmm: added('torch.addmm'),
  baddbmm: added('torch.baddbmm', 2),
  kron: {
    torch: 'torch.kron',
    cases: [
      [real(2, 2), real(2, 3)],
      [real(2), real(2, 1, 2)],
      [real(2, 2), real(3)],
      [real(), real()],
      [real(0, 2), real(2)],
      [real(N), real(2)],
    ],
  },
  cross: {
    torch: 'torch.cross',
    cases: [
      [real(3), real(3)],
      [real(2, 3, 3), real(2, 3, 3)],
      [real(3, 3), real(1, 3), -1],
      [real(0, 3), real(0, 3)],
      [real(N, 3), real(N, 3)],
    ],
    invalid: {
      Shape: [
        [real(2), real(2)],
        [real(2, 3), real(3)],
        [real(3, 2), real(3, 2), 1],
      ],
    },
  },
  tensordot: {
    torch: 'lambda a, b, dims=2, others=None: torch.tensordot(a, b, dims if others is None else (dims, others))',
    cases: [
      [real(2, 2, 3), real(2, 3)],
      [real(2), real(3), 0],
      [real(2, 3, 2), real(3, 1, 2), [-1, 1], [2, 0]],
      [real(2, 1), real(3, 2), 1],
      [real(2, N), real(N), { dims: 1 }],
    ],
    invalid: {
      Shape: [[real(2, 3), real(3, 2)]],
      Argument: [
        [real(2), real(2)],
        [real(2), real(2), [0], []],
      ],
    },
  },
  trace: {
    torch: 'torch.trace',
    cases: [[real(3, 3)], [real(3, 2)], [real(0, 2)], [real(2, N)]],
    invalid: { Shape: [[real(2)], [real(2, 2, 2)]] },
  },
  cdist: {
    torch: 'torch.cdist',
    cases: [
      [real(2, 3), real(3, 3)],
      [real(2, 1, 2, 2), real(2, 1, 2), 1],
      [real(2, 3), real(2, 3), 3],
      [real(2, 3), real(2, 3), Infinity],
      [real(2, 2, 3), real(2, 3), { computeMode: 'use_mm_for_euclid_dist' }],
      [real(0, 2), real(2, 2)],
      [real(N, 2), real(1, 2)],
    ],
    edges: [
      ...[0, 0.5, 1, 2, 3, Infinity].map((p) => [
        given([[1, 2]]),
        given([
          [1, 2],
          [1, 3],
          [0, 3],
        ]),
        p,
      ]),
      [given([[1, 2]]), given([[1, 2]]), { computeMode: 'use_mm_for_euclid_dist' }],
      [real(2, 0), real(3, 0), Infinity],
    ],
    invalid: {
      Shape: [
        [real(2), real(2)],
        [real(2, 2), real(2, 1)],
      ],
      Argument: [[real(2, 2), real(2, 2), -1]],
    },
  },
  cosineSimilarity: {
    torch: 'F.cosine_similarity',
    cases: [
      [real(2, 3), real(2, 3)],
      [real(2, 1, 3), real(2, 3), -1],
      [real(2, 1), real(2, 3)],
      [real(0, 2), real(2)],
      [real(N), real(N), 0],
    ],
    edges: [
      [
        given([
          [0, 0],
          [0.1, 0.2],
        ]),
        given([
          [1, 2],
          [1, 0],
        ]),
        { eps: 0.5 },
      ],
      [real(), real(), 0],
    ],
    invalid: { Index: [[real(2), real(2)]], Shape: [[real(2, 2), real(2, 3)]] },
  },
  pairwiseDistance: {
    torch: inFloats('F.pairwise_distance'),
    cases: [
      [real(2, 3), real(2, 3)],
      [real(2, 1, 3), real(2, 3), 1, { keepdim: true }],
      [real(), real()],
      [real(N), real(N), { p: 3, eps: 0.1 }],
    ],
    edges: [[given([1, 2]), given([1, 2]), { eps: 0 }]],
  },
};

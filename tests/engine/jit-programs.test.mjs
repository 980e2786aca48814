// Random programs, compiled and not. Results, state and the random state must agree bit for bit, call after call.
// codegen.test.mjs holds generated code to these interpreted plans in its turn.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as wg from 'wengert';
import { interpretedJit, tidyTest } from './support.mjs';

const RUNS = Number(process.env.JIT_PROGRAMS ?? 150);
const CALLS = 4;

const pick = (list, n) => list[n % list.length];
const isFloat = (t) => t.dtype.startsWith('float');
const real = (t) => (isFloat(t) ? t : t.to('float32'));
const dimOf = (t, n) => n % Math.max(1, t.ndim);

/** A tensor that depends on `t`, in the shape of `like`. It is `t` itself if that fits. */
function fitted(t, like) {
  if (String(t.shape) === String(like.shape)) return t;
  return t.size === like.size ? t.reshape(like.shape) : real(t).sum().expand(like.shape);
}

const UNARY = ['neg', 'abs', 'tanh', 'sin', 'relu', 'sigmoid', 'gelu', 'silu', 'square', 'floor', 'softplus', 'erf'];
const BINARY = ['add', 'sub', 'mul', 'maximum', 'minimum', 'gt', 'eq', 'atan2'];
const DTYPES = ['float32', 'float64', 'float32', 'int32', 'uint8', 'bool'];

const WRAPPERS = [(f) => f, wg.checkpoint, (f) => wg.checkpoint(wg.checkpoint(f))];

class Batch {
  constructor(x, scales) {
    Object.assign(this, { x, scales });
  }
}
wg.tree.register(Batch, { flatten: ({ x }) => x, unflatten: (x, { scales }) => new Batch(x, scales) });

/** Each takes two earlier values, a number to choose with, and the program's state. One that throws is left out. */
const MOVES = {
  unary: (a, _, n) => a[pick(UNARY, n)](),
  binary: (a, b, n) => a[pick(BINARY, n)](b),
  withNumber: (a, _, n) => a[pick(BINARY, n)](pick([2, 0.5, 0, -0, -1], n >> 3)),
  where: (a, b) => wg.where(a.gt(0), a, b),
  clamp: (a) => a.clamp(-1, 1),
  cast: (a, _, n) => a.to(pick(DTYPES, n)),
  longChain(a, b, n) {
    const links = [a, b];
    for (let i = 0; i < 10 + (n % 30); i++) {
      const last = links.at(-1);
      links.push(i % 3 ? last.mul(0.5).add(pick(links, n * i)) : last.tanh());
    }
    return links.at(-1);
  },
  repeated: (a, b) => a.mul(b).add(a.mul(b).sin()),
  transpose: (a) => a.transpose(0, -1),
  flip: (a, _, n) => a.flip([dimOf(a, n)]),
  slice: (a, _, n) => a.slice(dimOf(a, n), n % 3, 1 + (n % 7), 1 + (n % 2)),
  select: (a, _, n) => a.select(dimOf(a, n), -1),
  reshape: (a, _, n) => a.reshape(n % 2 ? [a.size] : [...a.shape].reverse()),
  expand: (a, b) => a.expand(b.shape),
  unsqueeze: (a, _, n) => (a.ndim < 3 ? a.unsqueeze(n % (a.ndim + 1)) : a.squeeze()),
  mirrored: (a, _, n) => a.sin().add(n % 2 ? a.flip([0]) : a.transpose(0, -1)),
  detach: (a) => a.detach(),
  reduce: (a, _, n) => a[pick(['sum', 'mean', 'max', 'logsumexp', 'argmax'], n)](dimOf(a, n), { keepdim: n % 4 < 2 }),
  total: (a) => a.sum(),
  softmax: (a, _, n) => a.softmax(dimOf(a, n)),
  layerNorm: (a) => a.layerNorm(a.shape.slice(-1)),
  cumsum: (a, _, n) => a.cumsum(dimOf(a, n)),
  sort: (a, _, n) => a.sort(dimOf(a, n))[pick(['values', 'indices'], n >> 2)],
  gather: (a, b) => a.gather(-1, fitted(b, a).argsort(-1)),
  cat: (a, b) => wg.cat([a, fitted(b, a)], -1).slice(-1, 1, a.shape.at(-1) + 1),
  matmul: (a, b, n) => a.matmul(n % 2 ? b : b.transpose(0, -1))[pick(UNARY, n >> 1)](),
  linear: (a, _, n, { w, bias }) => a.linear(w, n % 2 ? bias : null)[pick(UNARY, n >> 1)](),
  dropout: (a) => a.dropout(0.3),
  noise: (a) => a.add(wg.randn(a.shape)),
  vmap: (a, b) => wg.vmap((row) => row.dropout(0.5).mul(b.sum()).tanh())(a),
  grad: (a, b, n) => wg.grad((t) => t[pick(UNARY, n)]().mul(b).mul(t).sum())(real(a)),
  jvp: (a, b) => wg.jvp((t) => t.sin().mul(b), [real(a)], [real(a)])[1],
  checkpoint: (a, b) => wg.grad(wg.checkpoint((t) => t.dropout(0.5).mul(b).tanh().sum()))(real(a)),
  read: (_a, _b, n, { all }) => (n % 2 ? pick(all, n >> 1) : pick(all, n >> 1).detach()),
  assign: (a, _, n, { all }) => pick(all, n).assign(fitted(a, pick(all, n))),
  average: (a, _, n, { all }) =>
    pick(all, n).assign(
      pick(all, n)
        .mul(0.5)
        .add(fitted(a, pick(all, n))),
    ),
  minimize: (a, b, n, { w, bias, optimizers }) =>
    pick(optimizers, n).minimize(() => fitted(a, w).mul(w).add(bias).tanh().mul(real(b).sum()).sum(), {
      clipNorm: n % 3 ? null : 0.5,
    }),
  step(a, b, n, { w, bias, optimizers }) {
    pick(optimizers, n).step({ w: real(fitted(a, w)), bias: n % 3 ? real(fitted(b, bias)) : null });
    return w;
  },
  // State, where it meets a transform.
  writeInGrad: (a, b, n, { w }) =>
    wg.grad(
      pick(
        WRAPPERS,
        n,
      )(() => {
        const before = w.mul(real(b).sum());
        w.assign(w.tanh().add(fitted(a, w).sin()));
        return (n % 3 ? before.mul(w) : w.square()).sum();
      }),
    )(w),
  stepInGrad: (a, _, n, { w, optimizers }) =>
    wg.grad(
      pick(
        WRAPPERS,
        n,
      )(() => {
        pick(optimizers, n >> 2).step({ w: real(fitted(a, w)), bias: null });
        return w.square().sum();
      }),
    )(w),
  bufferInGrad: (a, _, n, { all }) =>
    wg.grad(
      pick(
        WRAPPERS,
        n,
      )((t) =>
        all[3]
          .assign(all[3].add(fitted(t, all[3])))
          .sum()
          .mul(t)
          .sum(),
      ),
    )(real(a)),
  frozen: (a, _, n, { w, owner }) =>
    wg.grad(
      pick(
        WRAPPERS,
        n,
      )(() => {
        const scale = real(a).sum();
        owner.freeze();
        const fixed = w.mul(scale);
        owner.unfreeze();
        return fixed.mul(w).sum();
      }),
    )(w),
  // Tapes, on arguments that may be one tensor, or the one that is closed over.
  tape(a, _, n, { leaves }) {
    const tape = new wg.Tape();
    const y = tape.run(() =>
      pick(leaves, n)
        .mul(pick(leaves, n >> 2))
        .mul(real(a).detach().sum())
        .sum(),
    );
    return tape.gradient(y, pick(leaves, n >> 4));
  },
  gradientMap(_a, _b, n, { leaves, maps }) {
    const tape = new wg.Tape();
    maps.push(
      tape.backward(
        tape.run(() =>
          pick(leaves, n)
            .square()
            .mul(pick(leaves, n >> 2))
            .sum(),
        ),
      ),
    );
    return maps.at(-1).get(pick(leaves, n >> 4));
  },
  // A tree among the arguments.
  field: (a, _, n, { tree }) => a.mul(pick(tree.batch.scales, n)).add(tree.batch.x),
  store(a, _, n, { tree }) {
    const [old, total] = [tree.cache.total, real(a).detach().sum().to('float32')];
    if (n % 2) tree.cache.total = total;
    else tree.history.push(total);
    return old;
  },
};

const extent = fc.constantFrom(3, 4, 1, 5, 0, 17, 70);
const programs = fc.record({
  rows: extent,
  columns: extent,
  moves: fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(5), fc.nat(40), fc.nat(1000)), {
    maxLength: 40,
    size: 'max',
  }),
  results: fc.array(fc.nat(20), { maxLength: 5 }),
  choices: fc.array(fc.nat(35), { minLength: CALLS, maxLength: CALLS }),
});

/** All that a caller can see of a tensor. Zeros keep their sign, and NaNs are alike. */
const show = (t) => ({ shape: t.shape, dtype: t.dtype, values: Array.from(t.data()) });

function observe({ rows, columns, moves, results, choices }, wrap) {
  wg.manualSeed(7);
  const [w, bias] = [[columns, columns], [columns]].map((shape) => wg.parameter(wg.randn(shape)));
  const all = [
    w,
    bias,
    wg.buffer(wg.randn([rows, columns])),
    wg.buffer(wg.zeros([rows, columns])),
    wg.buffer(1, { dtype: 'float64' }),
  ];
  const optimizers = [
    new wg.optim.Adam({ w, bias }, { lr: 0.1 }),
    new wg.optim.SGD({ w, bias }, { lr: 0.1, momentum: 0.9 }),
  ];
  const constant = wg.randn([columns, rows]).transpose(0, 1);
  const owner = Object.assign(new wg.nn.Identity(), { w });
  const pool = [1, 2, 3].map(() => wg.tensor(wg.randn([columns]), { requiresGrad: true }));
  const f = wrap((tree, ...args) => {
    const state = { w, bias, all, optimizers, owner, tree, leaves: [...tree.pair, pool[0]], maps: [] };
    const values = [constant, ...all, ...args];
    const recent = (n) => pick(values, values.length - 1 - (n % values.length));
    for (const [move, a, b, n] of moves) {
      try {
        const value = MOVES[move](recent(a), recent(b), n, state);
        if (value.size <= 20000) values.push(value);
      } catch (error) {
        if (!['Shape', 'DType', 'Index', 'Argument'].includes(error.kind)) throw error;
      }
    }
    return [[0, ...results].map(recent).map((value) => value.detach()), state.maps];
  });
  const cache = { total: wg.tensor(0) };
  const returned = Array.from({ length: CALLS }, (_, call) => {
    // Whole numbers, because a sum of floats rounds by their order in memory, and a compiled call copies a strided argument.
    const strided = wg.randint(-3, 4, [columns, rows]).transpose(0, 1);
    const x = call === 1 ? all[2].detach() : wg.randn([rows, columns]);
    const n = choices[call];
    const pair = [pick(pool, n), pick(pool, Math.floor(n / 3))];
    const tree = { pair, batch: new Batch(wg.randn([]), [2, n > 17 ? 3 : 4]), cache, history: [] };
    const [values, maps] = f(
      tree,
      strided,
      wg.randn([columns], { dtype: 'float64' }),
      wg.randn([]),
      wg.randn([rows, 1]),
      x,
    );
    return [values, maps.map((map) => wg.tree.fromGradMap(pool, map)), cache.total, tree.history];
  });
  const seen = wg.tree
    .leaves([returned, all, optimizers.map((optimizer) => optimizer.stateDict()), wg.rand([1])])
    .map(show);
  for (const part of [...all, ...optimizers]) part.dispose();
  return seen;
}

tidyTest('a compiled program does what the eager one does', () => {
  const agrees = (program) =>
    wg.scope(() =>
      assert.deepEqual(
        observe(program, interpretedJit),
        observe(program, (f) => f),
      ),
    );
  fc.assert(fc.property(programs, agrees), { seed: Number(process.env.JIT_SEED ?? 1), numRuns: RUNS });
});

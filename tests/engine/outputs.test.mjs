// Nodes with several outputs, and the backward pass of a loop over the parts of a tensor.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

const double = (data) => wg.tensor(data, { dtype: 'float64' });
const keysOf = (tensors) => tensors.map(({ key }) => key);
const plain = (f) => f;

const polar = wg.customOp({
  name: 'polar',
  forward: (r, angle) => [r.mul(angle.cos()), r.mul(angle.sin())],
  backward: ([gx, gy], [, angle], [x, y]) => [gx.mul(angle.cos()).add(gy.mul(angle.sin())), gy.mul(x).sub(gx.mul(y))],
  jvp: ([dr, da], [, angle], [x, y]) => [dr.mul(angle.cos()).sub(da.mul(y)), dr.mul(angle.sin()).add(da.mul(x))],
});

tidyTest('split, sort, a checkpoint and a custom op are each one node, which lists its outputs', () => {
  const x = wg.tensor([3, 1, 2, 5], { requiresGrad: true });
  const calls = {
    split: () => x.split(1),
    sort: () => Object.values(x.sort()),
    topk: () => Object.values(x.topk(2)),
    checkpoint: wg.checkpoint(() => [x.sin(), x.argmax(), x.cos()]),
    polar: () => polar(x, 1),
  };
  for (const [op, call] of Object.entries(calls)) {
    const tape = new wg.Tape();
    const results = tape.run(call);
    const [node, ...rest] = tape.operations();
    assert.deepEqual([node.op, rest, node.output.key, keysOf(node.outputs)], [op, [], results[0].key, keysOf(results)]);
    assert.deepEqual(tape.toJSON().operations[0].outputs, keysOf(results));
    for (const { key, trace } of results) {
      assert.equal(trace.op, op);
      assert.match(tape.toDot(), new RegExp(`n${results[0].key} -> t${key};`));
    }
  }
});

tidyTest('a step has a cotangent for each output, with zeros for the unused', () => {
  const [x, tape] = [wg.tensor([1, 2, 3], { requiresGrad: true }), new wg.Tape()];
  const y = tape.run(() => x.split(1)[1].mul(5));
  const { cotangent, cotangents, contributions } = [...tape.steps(y)].at(-1);
  assertClose(wg.cat([cotangent, ...cotangents, ...contributions]), [0, 0, 5, 0, 0, 5, 0]);
});

tidyTest("a custom op's rules take and give arrays, under every transform", () => {
  const byOps = (r, angle) => [r.mul(angle.cos()), r.mul(angle.sin())];
  const losses = [([x, y]) => x.mul(y.exp()).sum(), ([, y]) => y.square().sum()];
  const [p, ps] = [double([2, 0.5]), wg.randn([3, 2], { dtype: 'float64' })];
  const uses = [
    (f) => wg.grad(f)(p),
    (f) => wg.jacfwd(f)(p),
    (f) => wg.hessian(f)(p),
    (f) => wg.jacfwd(wg.jacfwd(f))(p),
    (f) => wg.vmap(wg.grad(f))(ps),
    (f) => wg.grad((all) => wg.vmap(f)(all).sum())(ps),
    (f) => wg.jvp(wg.vmap(f), [ps], [1])[1],
    (f) => wg.jit(wg.grad(wg.checkpoint(f)))(p),
  ];
  for (const loss of losses) {
    const through = (op) => (t) => loss(op(...t.split(1)));
    for (const use of uses) assertClose(use(through(polar)), use(through(byOps)), 1e-12);
  }
});

tidyTest('an array of one stays an array, whole numbers ride along, and a wrong form is named', () => {
  const make = (forward, rules) => wg.customOp({ name: 'mine', forward, ...rules });
  const single = make((x) => [x], { backward: ([g]) => [g.mul(2)] });
  assertClose(wg.grad((x) => single(x)[0])(1), 2);
  const withIndex = make((x) => [x.max(), x.argmax()], {
    backward: ([g], [x]) => [g.expand(x.shape)],
    jvp: ([v]) => [v.sum(), null],
  });
  assertClose(wg.grad((x) => withIndex(x)[0])(wg.ones([2])), [1, 1]);
  assertClose(wg.jvp(withIndex, [wg.ones([2])], [1])[1][0], 2);
  assertFails(() => wg.grad((x) => withIndex(x)[1].to('float32'))(wg.ones([2])), 'NoGradient', { op: 'mine' });
  for (const bad of [[], [1], [[wg.tensor(1)]], new Array(2)])
    assertFails(() => make(() => bad)(1), 'Argument', /array/);
  assertFails(
    () =>
      wg.jvp(
        make((x) => [x, x], { jvp: ([v]) => v }),
        [1],
        [1],
      ),
    'Argument',
    /each of the 2 outputs/,
  );
});

tidyTest("each of a checkpoint's outputs is refused or answered as it would be without it", () => {
  const ruleless = wg.customOp({ name: 'ruleless', forward: (x) => x.mul(2) });
  const outcome = (fn) => {
    try {
      return fn().toArray();
    } catch (error) {
      return [error.kind, error.op];
    }
  };
  const body = (a, b) => [a.sin(), b.floor(), b.mul(3), b.argmax()];
  const losses = [
    ([sine, , tripled]) => sine.add(ruleless(tripled)),
    ([sine, floored]) => sine.add(floored),
    ([sine, , , position]) => sine.add(position),
    ([sine]) => sine.round(),
  ];
  for (const loss of losses) {
    for (const derive of [wg.grad, wg.jacfwd]) {
      for (const argnums of [0, 1]) {
        const [expected, got] = [plain, wg.checkpoint].map((wrap) => {
          // An outer derivative by both, so that both are tracked.
          const inner = (a, b) => derive((...args) => loss(wrap(body)(...args)), { argnums })(a, b);
          return outcome(() => wg.vjp(inner, 1, 2)[0]);
        });
        assert.deepEqual(got, expected);
      }
    }
  }
  wg.jit((x) =>
    assert.equal(
      wg
        .checkpoint(() => [x.sin(), wg.tensor(2).mul(3)])()[1]
        .item(),
      6,
    ),
  )(wg.tensor(1));
});

tidyTest("forward mode leaves out a checkpoint's unused outputs", () => {
  const first = (x) => wg.checkpoint(() => [x.mul(2), x.sqrt()])()[0];
  assertClose(wg.detectAnomaly(() => wg.jvp(first, [0], [1]))[1], 2);
});

tidyTest("a checkpoint's outputs have values and require gradients as they would without it", () => {
  const f = (w) =>
    wg.vmap((x) => {
      const [batched, shared] = wg.checkpoint(() => [x.mul(w), w.mul(3)])();
      return batched.mul(shared.item()).add(shared);
    });
  assertClose(wg.grad((w) => f(w)(wg.tensor([1, 2, 3])).sum())(2), 45);
  for (const wrap of [plain, wg.jit]) {
    const flags = wrap((x) =>
      new wg.Tape().run(() =>
        wg
          .checkpoint(() => [x.sin(), x.detach().cos()])()
          .map((y) => y.requiresGrad),
      ),
    );
    assert.deepEqual(flags(wg.tensor(1, { requiresGrad: true })), [true, false]);
  }
});

tidyTest('the positions from sort have no gradient', () => {
  for (const derive of [wg.grad, wg.jacfwd])
    assertFails(() => derive((x) => x.sort().indices.to('float32').sum())(wg.ones([2])), 'NoGradient');
});

// ---- Loops over parts ----

const parts = fc.array(
  fc.tuple(
    fc.nat(1),
    fc.integer({ min: -12, max: 11 }),
    fc.integer({ min: -1, max: 3 }),
    fc.integer({ min: 1, max: 3 }),
  ),
  { maxLength: 40, size: 'max' },
);

tidyTest('the cotangents of any parts come together as they do one step at a time', () => {
  const agrees = (chosen) =>
    wg.scope(() => {
      const f = (x) => {
        const h = x.sin();
        const take = ([dim, start, length, step], i) =>
          length < 0
            ? (i % 2 ? x : h).select(dim, start)
            : (i % 3 ? h : x).slice(dim, start, start + length * step, step);
        const term = (part, i) => take(part, i).mul(i).square().sum();
        const wraps = [plain, plain, plain, wg.checkpoint, (g) => wg.checkpoint(wg.checkpoint(g))];
        return chosen.reduce((sum, part, i) => sum.add(wraps[i % 5](term)(part, i)), h.sum());
      };
      const x = wg.randn([12, 13], { dtype: 'float64' });
      // detectAnomaly pads and adds each cotangent by itself.
      const slowly = (fn) => wg.detectAnomaly(() => fn(x));
      const curvature = (t) => wg.grad((u) => wg.grad(f)(u).square().sum())(t);
      for (const fn of [wg.grad(f), curvature]) {
        const expected = slowly(fn);
        for (const got of [
          fn(x),
          wg.jit(fn)(x),
          wg
            .vmap(fn)(wg.stack([x.neg(), x]))
            .select(0, 1),
        ])
          assertClose(got, expected, 1e-9);
      }
    });
  fc.assert(fc.property(parts, agrees), { seed: 1, numRuns: 40 });
});

tidyTest('a loop over rows, windows or outputs costs in proportion to its length', () => {
  const over = (length, take) => Array.from({ length }, (_, t) => take(t));
  const loops = {
    select: (x) => over(x.shape[0], (t) => x.select(0, t)),
    columns: (x) => ((columns) => over(x.shape[0], (t) => columns.select(1, t)))(x.transpose(0, 1)),
    window: (x) => over(x.shape[0], (t) => x.slice(0, t, t + 3)),
    sameRow: (x) => over(x.shape[0], () => x.select(0, 0)),
    split: (x) => x.split(1),
    checkpoint: wg.checkpoint((x) => x.tanh().split(1)),
    checkpointedRows: (x) =>
      over(
        x.shape[0],
        wg.checkpoint((t) => x.select(0, t).sin()),
      ),
  };
  for (const [name, loop] of Object.entries(loops)) {
    for (const wrap of [plain, wg.jit]) {
      const [short, long] = [40, 400].map((length) =>
        wg.scope(() => {
          const gradient = wrap(wg.grad((x) => loop(x).reduce((h, part) => h.add(part.sum()).tanh(), wg.tensor(0))));
          const x = wg.randn([length, 64]);
          const { bytes } = wg.memory();
          wg.resetPeakMemory();
          const { ops } = wg.profile(() => gradient(x));
          return [ops.reduce((sum, { flops }) => sum + flops, 0), wg.memory().peakBytes - bytes];
        }),
      );
      for (const i of [0, 1]) assert.ok(long[i] <= 12 * short[i], `${name}: ${long} against ${short}`);
    }
  }
});

import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, interpretedJit, tidyTest } from './support.mjs';

const { nn, optim } = wg;

/** A model with dropout and running statistics, its optimizer and a step, all from one seed. */
function trainer(wrap, options = {}) {
  wg.manualSeed(5);
  const model = new nn.Sequential(
    new nn.Linear(5, 9),
    new nn.BatchNorm1d(9),
    new nn.Tanh(),
    new nn.Dropout(0.2),
    new nn.Linear(9, 3),
  );
  const adam = new optim.Adam(model.parameters(), { lr: 0.01 });
  const step = wrap((x, y) => adam.minimize(() => wg.crossEntropy(model.forward(x.div(2)), y), options));
  const values = () => wg.scope(() => wg.tree.leaves([model.stateDict(), adam.stateDict()]).map((t) => t.data()));
  const dispose = () => [model, adam].map((part) => part.dispose());
  return { model, adam, step, values, dispose };
}

const batch = (size = 7) => [wg.randn([size, 5]), wg.randint(0, 3, [size])];

/** Asserts that a script gives the same, bit for bit, compiled and not; and with generated code, the same but for rounding. */
function assertSameRun(script, options) {
  const [eager, compiled, generated] = [(f) => f, interpretedJit, wg.jit].map((wrap) => {
    const run = trainer(wrap, options);
    const seen = [script(run), run.values(), wg.rand([1]).item()];
    run.dispose();
    return seen;
  });
  assert.deepEqual(compiled, eager);
  assertClose(wg.tensor(generated[0]), eager[0], 1e-4);
}

tidyTest('a compiled training run is the eager one, through changes of size, mode, rate and weights', () => {
  for (const options of [{}, { clipNorm: 0.1 }]) {
    assertSameRun(({ model, adam, step }) => {
      const first = model.stateDict();
      const changes = [
        () => {},
        () => model.eval(),
        () => model.train(),
        () => model[0].freeze(),
        () => model.unfreeze(),
        () => Object.assign(adam, { lr: 0.5 }),
        () => model.loadStateDict(first),
      ];
      return changes.flatMap((change) => [change(), 7, 7, 3].slice(1).map((size) => step(...batch(size)).item()));
    }, options);
  }
});

tidyTest('it traces once for each signature, in a bounded cache', () => {
  let traces = 0;
  const f = wg.jit((x, how) => [traces++, x.mul(how.by ?? how[0])][1]);
  const counts = (...args) => [f(...args).data()[0], traces];
  assert.deepEqual(counts(wg.ones([2]), { by: 2 }), [2, 1]);
  assert.deepEqual(counts(wg.full([2], 5), { by: 2 }), [10, 1]);
  assert.deepEqual(counts(wg.ones([2]), { by: 3 }), [3, 2]);
  assert.deepEqual(counts(wg.ones([3]), { by: 2 }), [2, 3]);
  assert.deepEqual(counts(wg.ones([2], { dtype: 'float64' }), { by: 2 }), [2, 4]);
  assert.deepEqual(counts(wg.ones([2]), { by: wg.tensor(7) }), [7, 5]);
  assert.deepEqual(counts(wg.ones([2]), { by: wg.tensor(8) }), [8, 5]);
  assert.deepEqual(counts(wg.ones([2]), { by: 2 }), [2, 5]);
  const mutable = Float32Array.of(4);
  assert.deepEqual(
    [counts(wg.ones([2]), mutable), counts(wg.ones([2]), mutable.fill(6))],
    [
      [4, 6],
      [6, 7],
    ],
  );
  const heldAfter = (from) =>
    wg.scope(() => {
      for (let by = from; by < from + 50; by++) f(wg.ones([2]), { by });
    }) ?? wg.memory().tensors;
  assert.equal(heldAfter(100), heldAfter(200));
});

tidyTest('results stay valid, whatever they are views of', () => {
  const [state, constant] = [wg.buffer([1, 2]), wg.tensor([9])];
  const f = wg.jit((x) => {
    const old = state.detach();
    state.assign(state.add(x));
    const y = x.exp();
    return { old, state, x, y, again: y, part: y.flip(0), constant, note: 'n', extra: wg.aux([x.sum()]) };
  });
  const first = f(
    wg
      .tensor([
        [0, 5],
        [1, 6],
      ])
      .select(1, 0),
  );
  f(wg.tensor([3, 3]));
  const { note, extra, ...tensors } = first;
  assertClose(wg.cat(Object.values(tensors)), [1, 2, 1, 3, 0, 1, 1, Math.E, 1, Math.E, Math.E, 1, 9]);
  assert.deepEqual([note, extra.value[0].item(), state.toArray()], ['n', 1, [4, 6]]);
  state.dispose();
});

tidyTest('writes replay in order: a swap, a constant, two steps and an average of the new weights', () => {
  const run = (wrap) => {
    const [a, b, mean, w] = [wg.buffer(1), wg.buffer(2), wg.buffer([0, 0]), wg.parameter([1, -1])];
    const sgd = new optim.SGD({ w }, { lr: 0.1, momentum: 0.5 });
    const f = wrap((given, x) => {
      const old = a.detach();
      a.assign(b);
      b.assign(old);
      const before = given.mul(1);
      sgd.minimize(() => w.mul(x).square().sum());
      mean.assign(mean.add(w));
      sgd.step({ w });
      if (x.size > 1) w.assign(3);
      sgd.step({ w: wg.ones([2]) });
      return before;
    });
    const snapshot = w.detach();
    const seen = [wg.tensor(2), wg.tensor(3), wg.ones([2]), wg.ones([2]), w.detach()].map((x) =>
      [f(w, x), a, b, mean, w, snapshot].map((t) => t.toArray()),
    );
    for (const part of [a, b, mean, w, sgd]) part.dispose();
    return seen;
  };
  assert.deepEqual(
    run(wg.jit),
    run((f) => f),
  );
});

tidyTest('a call that throws has changed no state', () => {
  const { adam, model, values, dispose } = trainer(wg.jit);
  const twice = wg.jit((x, y, z) =>
    [y, z].map((labels) => adam.minimize(() => wg.crossEntropy(model.forward(x), labels))),
  );
  const [x, y] = batch();
  twice(x, y, y);
  wg.manualSeed(1);
  const [before, draw] = [values(), wg.rand([1]).item()];
  wg.manualSeed(1);
  assertFails(() => twice(x, y, y.add(3)), 'Index', { op: 'crossEntropy' });
  assertFails(() => wg.jit(() => [adam.minimize(() => model.forward(x).sum()), x.matmul(x)])(), 'Shape');
  assert.deepEqual([values(), wg.rand([1]).item()], [before, draw]);
  dispose();
});

tidyTest('what cannot be replayed throws Trace', () => {
  const { adam, model, dispose } = trainer(wg.jit);
  const lbfgs = new optim.LBFGS(model.parameters());
  const book = new wg.GradientCheckpointer();
  const changes = [
    (x) => x.sum().item(),
    () => model[0].weight.data(),
    () => Object.assign(adam, { lr: 1 }),
    () => model.eval(),
    () => model.freeze(),
    () => wg.manualSeed(1),
    (x) => wg.buffer(x),
    () => lbfgs.minimize(() => model[0].weight.sum()),
    () => book.accumulate({ w: wg.ones([1]) }),
  ];
  for (const change of changes) assertFails(() => wg.jit(change)(wg.ones([2])), 'Trace');
  let escaped;
  wg.jit((x) => {
    escaped = wg.keep(x.exp());
  })(wg.ones([2]));
  assertFails(() => escaped.add(1), 'Trace');
  assertFails(() => wg.jit((x) => x)(escaped), 'Trace');
  assertFails(() => wg.jit(() => escaped)(), 'Trace');
  for (const part of [escaped, lbfgs, book]) part.dispose();
  dispose();
});

tidyTest('it composes with the other transforms, inside and out', () => {
  const cube = wg.customOp({ name: 'cube', forward: (x) => x.pow(3), backward: (g, [x]) => [g.mul(x).mul(x).mul(3)] });
  const f = (x) =>
    wg
      .checkpoint((t) => cube(t).softmax(0).mul(x))(x.sin())
      .sum();
  const [x, xs] = [wg.randn([3]), wg.randn([4, 3])];
  const uses = [
    [wg.grad, x],
    [wg.hessian, x],
    [wg.vmap, xs],
    [(g) => wg.vmap(wg.grad(g)), xs],
    [wg.jit, x],
    [wg.checkpoint, x],
  ];
  for (const [transform, given] of uses) {
    assertClose(wg.jit(transform(f))(given), transform(f)(given));
    assertClose(transform(wg.jit(f))(given), transform(f)(given));
  }
  const [tape, leaf] = [new wg.Tape(), wg.tensor(2, { requiresGrad: true })];
  assertClose(
    tape.gradient(
      tape.run(() => wg.jit(wg.square)(leaf)),
      leaf,
    ),
    4,
  );
  assertFails(() => wg.jit(wg.grad(wg.floor))(wg.tensor(1)), 'NoGradient');
  assertFails(() => wg.detectAnomaly(() => wg.jit(wg.log)(wg.tensor(0))), 'NonFinite');
  assertFails(() => wg.jit((t) => wg.detectAnomaly(() => t.log()))(wg.tensor(0)), 'NonFinite', { op: 'log' });
});

tidyTest('a checkpoint inside may write state, and examples inside draw their own numbers', () => {
  const run = (wrap) => {
    wg.manualSeed(2);
    const total = wg.buffer(0);
    const inner = wg.checkpoint(
      (x) =>
        [
          total.assign(total.add(x.exp().sum())),
          wg
            .vmap((t) => t.dropout(0.5))(x)
            .sum(),
        ][1],
    );
    const f = wrap(wg.grad(inner));
    const seen = [1, 2].map((k) => [f(wg.full([4, 8], k)).toArray(), total.item()]);
    total.dispose();
    return seen;
  };
  assert.deepEqual(
    run(wg.jit),
    run((f) => f),
  );
});

tidyTest('constants outlive their scope for as long as the function does', () => {
  const f = wg.scope(() => {
    const constant = wg.tensor(3);
    const compiled = wg.jit((x) => x.mul(constant));
    compiled(wg.tensor(1));
    return compiled;
  });
  assertClose(f(wg.ones([2])), [3, 3]);
  assertClose(wg.grad(f)(1), 3);
  f.dispose();
  assertFails(() => f(wg.tensor(1)), 'Disposed');
});

tidyTest('state that has been disposed of is not read', () => {
  const state = wg.buffer(1);
  const f = wg.jit((x) => x.add(state));
  f(wg.tensor(1));
  state.dispose();
  assertFails(() => f(wg.tensor(1)), 'Disposed');
});

tidyTest('the plan drops dead nodes, fuses chains and epilogues, and reuses memory', () => {
  const w = wg.parameter(wg.randn([64, 64]), { name: 'w' });
  const f = wg.jit((x) => {
    x.cos();
    for (let i = 0; i < 6; i++) x = x.linear(w).relu();
    return x.mul(2).exp().add(x.mul(2));
  });
  const text = f.plan(wg.ones([64, 64]));
  assert.equal(text.split('\n')[0], `7 steps, in an arena of ${2 * 64 * 64 * 4} bytes`);
  assert.match(text, /= packedLinear\(argument0, constant\[4096\]\) then relu\n/);
  assert.match(
    text,
    /fused:\n.*= mul\(t\d+, 2\)\n.*= exp\(t\d+\)\n {2}result0: float32\[64, 64\] = add\(t\d+, t\d+\)\n$/,
  );
  assert.doesNotMatch(text, /cos/);
  assert.equal(f.plan(), text);
  assert.match(f.plan(wg.ones([600, 64])), /= linear\(argument0, w\) then relu\n/);
  w.dispose();
});

tidyTest('a replay allocates only its results', () => {
  const { step, dispose } = trainer(wg.jit);
  const [x, y] = batch(100);
  step(x, y);
  wg.resetPeakMemory();
  const { bytes } = wg.memory();
  step(x, y);
  assert.equal(wg.memory().bytes - bytes, 4);
  assert.equal(wg.memory().peakBytes - bytes, 4);
  dispose();
});

tidyTest('profile gives calls, time and arithmetic by op, eager or compiled', () => {
  const x = wg.ones([30, 20]);
  const f = (t) => t.matmul(t.transpose(0, 1)).add(1).exp().mean();
  const rows = (fn) => new Map(wg.profile(() => [fn(x), fn(x)]).ops.map((row) => [row.op, row]));
  const [eager, compiled] = [rows(f), rows(wg.jit(f))];
  assert.deepEqual([...eager.keys()].sort(), ['add', 'exp', 'matmul', 'mean', 'transpose']);
  assert.equal(compiled.get('fused').flops, 2 * 2 * 30 * 30);
  for (const { calls, flops } of [eager.get('matmul'), compiled.get('matmul')])
    assert.deepEqual([calls, flops], [2, 2 * 2 * 30 * 30 * 20]);
  const found = wg.profile(() => x.sum());
  assert.equal(found.result.item(), 600);
  assert.match(String(found), /^op +calls +ms +GFLOP\/s\nsum +1 /);
});

tidyTest('a constant outlives its scope however the function uses it', () => {
  const twice = wg.customOp({ name: 'twice', forward: (t) => t.mul(2) });
  for (const use of [wg.vmap((t) => t.mul(2)), wg.grad(wg.square), twice, (t) => t.item() * 2]) {
    const f = wg.scope(() => {
      const constant = wg.tensor([3]);
      const compiled = wg.jit((x) => x.mul(use(constant)));
      compiled(wg.ones([1]));
      return compiled;
    });
    assertClose(f(wg.ones([2])), [6, 6]);
  }
});

tidyTest('a model and its optimizer may be arguments', () => {
  const pass = (model, adam, x) => adam.minimize(() => model.forward(x).square().sum());
  const [eager, compiled] = [pass, interpretedJit(pass)].map((step) => {
    const { model, adam, dispose } = trainer((f) => f);
    const losses = [1, 2, 3].map(() => step(model, adam, batch()[0]).item());
    dispose();
    return losses;
  });
  assert.deepEqual(compiled, eager);
});

tidyTest('the plain fields of an instance are part of the signature', () => {
  const [settings, set] = [
    new (class {
      size = 1;
    })(),
    new Set([1]),
  ];
  const f = wg.jit((x, { size }) => x.mul(size));
  const sizes = () => [settings, set].map((given) => f(wg.tensor(1), given).item());
  assert.deepEqual(sizes(), [1, 1]);
  settings.size = 3;
  set.add(2);
  assert.deepEqual(sizes(), [3, 2]);
});

tidyTest('a long unrolled loop compiles, with its gradient', () => {
  const f = wg.grad((x) => {
    for (let i = 0; i < 20000; i++) x = i % 1000 ? x.sin() : x.expand([3000, 3]).mul(1.1).mean(0);
    return x.sum();
  });
  const x = wg.tensor([0.1, 0.2, 0.3]);
  assert.deepEqual(interpretedJit(f)(x).data(), f(x).data());
  assertClose(wg.jit(f)(x).div(f(x)), [1, 1, 1], 1e-4);
});

tidyTest('a cheap value that would lie idle is computed again, under whatever view reads it', () => {
  const weights = Array.from({ length: 12 }, () => wg.randn([32, 32]).mul(0.2));
  const layer = (h, w) => h.layerNorm([32]).matmul(w).gelu().transpose(0, 1).slice(1, 1).transpose(0, 1).matmul(w);
  const slopes = wg.grad((all, x) => all.reduce(layer, x).square().mean());
  const [compiled, x] = [wg.jit(slopes), wg.randn([600, 32])];
  assert.ok(compiled.plan(weights, x).match(/= gelu\(/g).length > weights.length);
  assert.deepEqual(
    compiled(weights, x).map((t) => t.data()),
    slopes(weights, x).map((t) => t.data()),
  );
});

tidyTest('a typed array that was transferred away is an argument like any other', () => {
  const bytes = new Uint8Array(4);
  structuredClone(bytes, { transfer: [bytes.buffer] });
  assert.equal(
    wg
      .jit((given) => wg.tensor(given.length))(bytes)
      .item(),
    0,
  );
});

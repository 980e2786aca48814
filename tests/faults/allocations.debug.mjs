// Fails each allocation of a task in turn. It needs the debug build, so `npm run test:faults` runs it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { alwaysTune } from '../../dist/compile/codegen.js';
import { wasm } from '../../dist/engine/engine.js';
import { spillNow } from '../../dist/spill/sweep.js';
import { getRandomState, setRandomState } from '../../dist/tensor/random.js';
import { assertSound, held } from './engine.mjs';
import { EXAMPLES } from './examples.mjs';
import { TARGETS } from './targets.mjs';
import { PROGRAM, stateOf, World } from './world.mjs';

const { nn, optim } = wg;
const fixture = (name) => fs.readFileSync(new URL(`../fixtures/io/${name}`, import.meta.url));

/** A result as plain data. */
function contentOf(result) {
  if (result instanceof wg.Program) return String(result);
  return [stateOf([result].flat()), wg.tree.leaves([result].flat().filter(isData)).map((tensor) => tensor.data())];
}
const isData = (value) => value instanceof wg.Tensor || Array.isArray(value) || value?.constructor === Object;

/**
 * `prepare(world)` gives the task. One that has failed must have leaked nothing and changed nothing, and must then give
 * just what it would have given. A task that `mayKeep` a plan, or its own copy of state that was shared, has only to
 * leave nothing once that is disposed of.
 */
async function failEachAllocation(prepare, { mayKeep = false, isAtomic = true } = {}) {
  const start = () => {
    wg.manualSeed(1);
    const world = new World();
    const task = prepare(world);
    return { task, state: () => [stateOf([...world.made.values()]), getRandomState()] };
  };
  const finish = async ({ task, state }) => [contentOf(await task()), state()];
  const expected = await finish(start());
  for (let doomed = 1; ; doomed++) {
    assertSound();
    const run = start();
    const [state, before] = [run.state(), held()];
    let error;
    wasm.doom_allocation(doomed);
    try {
      await run.task();
    } catch (thrown) {
      error = thrown;
    }
    if (wasm.doom_allocation(0) > 0) {
      assert.ifError(error);
      assertSound();
      return doomed - 1;
    }
    const where = `allocation ${doomed}`;
    assert.equal(error?.kind, 'OutOfMemory', `${where} gives ${error?.stack ?? 'no error'}`);
    if (!mayKeep) assert.deepEqual(held(), before, `${where} leaks: ${error.stack}`);
    if (!isAtomic) continue;
    assert.deepEqual(run.state(), state, `${where} changes state: ${error.stack}`);
    assert.deepEqual(await finish(run), expected, `${where} spoils the next try`);
  }
}

function faultTest(name, prepare, options) {
  test(name, async (t) => {
    const count = await failEachAllocation(prepare, options);
    t.diagnostic(`${count} allocations`);
    assert.ok(count > 0);
  });
}

class Net extends nn.Module {
  conv = new nn.Sequential(new nn.Conv2d(2, 2, 3, { padding: 1 }), new nn.BatchNorm2d(2), new nn.MaxPool2d(2));
  table = new nn.Embedding(2, 4);
  encoder = new nn.TransformerEncoderLayer(4, 2, { dimFeedforward: 4 });

  forward(image, ids) {
    const tokens = this.conv.forward(image).reshape([2, 4]).add(this.table.forward(ids));
    return wg.crossEntropy(this.encoder.forward(tokens), ids);
  }
}

/** Gives a step of `Net`, which becomes the world's model. */
function stepOfNet(w, makeOptimizer = (parameters) => new optim.AdamW(parameters)) {
  w.made.set('model', new Net());
  w.made.set('optimizer', makeOptimizer(w.model.parameters()));
  const { model, optimizer, image, ids } = w;
  return () => optimizer.minimize(() => model.forward(image, ids), { clipNorm: 1 });
}

function stepWith(w, Optimizer, options) {
  const [optimizer, { loss }] = [new Optimizer(w.model.parameters(), options), w];
  w.made.set('optimizer', optimizer);
  return () => optimizer.minimize(loss);
}

/** Gives `task`, which has run once, and whose state a snapshot shares, so that it cannot be written in place. */
function warmed(w, task) {
  task();
  w.model.stateDict();
  w.optimizer.stateDict();
  return task;
}

// ---- Training steps ----

faultTest('an eager step', stepOfNet);
faultTest('a later eager step', (w) => warmed(w, stepWith(w, optim.Adam)), { mayKeep: true });
faultTest('a step of SGD', (w) => stepWith(w, optim.SGD, { lr: 0.1, momentum: 0.9 }));
faultTest('a step of RMSprop', (w) => stepWith(w, optim.RMSprop, { centered: true }));
faultTest('a step of LBFGS', (w) =>
  stepWith(w, optim.LBFGS, { maxIter: 2, historySize: 2, lineSearchFn: 'strongWolfe' }),
);
faultTest('a compiled step', (w) => warmed(w, wg.jit(stepOfNet(w))), { mayKeep: true });

// ---- Compilations ----

faultTest('the first call of a compiled step', (w) => wg.jit(stepOfNet(w)), { mayKeep: true });
faultTest('a compilation', (w) => {
  // A first trace would make the moments, which the optimizer keeps.
  const [compiled, { x }] = [wg.jit(warmed(w, stepWith(w, optim.Adam))), w];
  return () => compiled.plan(x);
});

faultTest('a compilation of repeated scalar steps', () => {
  const x = wg.rand([9]);
  const term = (v, i) => v.select(0, i).add(i).sqrt().mul(3).sin();
  const compiled = wg.jit((v) => wg.stack(Array.from({ length: 9 }, (_, i) => term(v, i))));
  return () => assert.match(compiled.plan(x), /a loop over repeats/);
});

faultTest('a compilation of generated loops and scalar code', () => {
  const points = wg.randn([41, 3]);
  const energy = (p) => p.unsqueeze(1).sub(p).square().sum(2).neg().exp().sum().log();
  const compiled = wg.jit(wg.valueAndGrad(energy));
  return () => assert.match(compiled.plan(points), /generated, loops.*generated, straight/s);
});

// With 8 channels the tuner's work does not pay, and is undone.
for (const [isTraining, width] of [
  [false, 16],
  [true, 16],
  [false, 8],
])
  faultTest(
    `the first call of convolutions of ${width} channels, in ${isTraining ? 'training' : 'evaluation'}`,
    (w) => {
      alwaysTune(width > 8);
      w.made.set('model', new nn.Sequential(new nn.Conv2d(width, width, 3), new nn.BatchNorm2d(width), new nn.ReLU()));
      const [model, x] = [w.model.train(isTraining), wg.randn([2, width, 18, 18])];
      const loss = (images) => model.forward(images).sum();
      const compiled = wg.jit(isTraining ? wg.grad(loss) : loss);
      return () => compiled(x);
    },
    { mayKeep: true },
  );

const mine = wg.customOp({
  forward: wg.sin,
  backward: (g, [x]) => [g.mul(x.cos())],
  jvp: ([t], [x]) => t.mul(x.cos()),
});
const tangled = (x) =>
  wg
    .vmap(wg.checkpoint((row) => mine(row).softmax(0).cumprod(0)))(x)
    .sum();

faultTest(
  'nested transforms',
  ({ x }) =>
    () =>
      wg.jvp(wg.grad(tangled), [x], [1]),
);
const LOOPS = {
  scan: (x) => wg.scan((c, row) => [c.mul(row).add(wg.rand([])), c], x.select(0, 0), x)[1],
  'scan with checkpoints': (x) =>
    wg.scan((c, y) => [c.mul(y), c], x.sum(), x.flatten().slice(0, 0, 3), { checkpoint: true })[1],
  cond: (x) => wg.cond(x.sum().gt(0), mine, (y) => y.mul(x), x),
  whileLoop: (x) =>
    wg.whileLoop(
      (c) => c.sum().abs().gt(1),
      (c) => c.mul(0.1),
      x,
      { maxSteps: 300 },
    ),
};
for (const [name, loop] of Object.entries(LOOPS)) {
  const total = (x) => loop(x).sum();
  const transforms = {
    gradient: wg.grad(total),
    'batched tangent': (x) => wg.vmap((y) => wg.jvp(total, [y], [y]))(x.expand([2, ...x.shape])),
  };
  for (const [how, f] of Object.entries(transforms))
    faultTest(`the ${how} of ${name}`, ({ x }) => {
      const random = getRandomState();
      return () => {
        try {
          return wg.scope(() => f(x));
        } finally {
          setRandomState(random); // only a training step or a compiled call takes back its draws
        }
      };
    });
}
for (const name of ['scan', 'cond'])
  faultTest(`the gradient of ${name}, compiled`, ({ x }) => wg.jit(() => wg.grad((y) => LOOPS[name](y).sum())(x)), {
    mayKeep: true,
  });
faultTest(
  'an eager loop that is long enough for generated code',
  ({ x }) =>
    () =>
      wg.scan((c) => [c.sin().add(x), null], x, null, { length: 2000 })[0],
);
faultTest('nested transforms, compiled', ({ x }) => wg.jit(() => wg.hessian(tangled)(x)), { mayKeep: true });
faultTest(
  'a program, from its text to its gradients',
  ({ x, ids }) =>
    () =>
      wg.parseProgram(PROGRAM).backward().run({ x, ids }),
);

const sinCos = wg.customOp({
  forward: (x) => [x.sin(), x.cos()],
  backward: ([gSin, gCos], _, [sin, cos]) => [gSin.mul(cos).sub(gCos.mul(sin))],
  jvp: ([t], _, [sin, cos]) => [t.mul(cos), t.mul(sin).neg()],
});

/** Its rows and windows are small enough for their cotangents to wait, inside the checkpoints and outside. */
function inParts(x) {
  const windows = [0, 1, 7].map(wg.checkpoint((at) => sinCos(x.slice(0, at, at + 2))));
  const [first, , last] = x.sort().values.split(4);
  return wg
    .cat([...windows.flat(), first.mul(last)])
    .sum()
    .mul(x.select(0, 3));
}

for (const [name, derive] of Object.entries({
  'reverse mode twice': wg.hessian(inParts),
  'forward over reverse': wg.jacfwd(wg.grad(inParts)),
}))
  faultTest(`many outputs and small parts, by ${name}`, () => derive.bind(null, wg.arange(12).to('float32')));

faultTest(
  'a step that assigns inside a checkpoint',
  ({ model, optimizer, loss }) => {
    const [weight] = Object.values(model.parameters());
    return () => optimizer.minimize(wg.checkpoint(() => weight.assign(weight.mul(0.5)).sum().add(loss())));
  },
  { mayKeep: true },
);

faultTest(
  'a printed derivative through split and sort',
  () => () => wg.parseProgram('input x: [4]\ny = sum(split(sort(x).values, 1)[2] ^ 3)').backward(),
);

// ---- Files ----

for (const [name, load] of Object.entries({
  'dtypes.safetensors': wg.io.loadSafetensors,
  'int32-big-fortran.npy': wg.io.loadNpy,
  'uint8.idx.gz': wg.io.loadIdx,
  'gradient-checkpointer-v1.safetensors': wg.GradientCheckpointer.load,
})) {
  const bytes = fixture(name);
  faultTest(`loading ${name}`, () => () => load(bytes));
}

faultTest('loading a training state over another', (w) => {
  const step = stepWith(w, optim.Adam);
  const bytes = wg.io.saveTraining(w.training);
  step();
  w.optimizer.lr = 0.5;
  return () => wg.io.loadTraining(bytes, w.training);
});

faultTest("loading an optimizer's state over another", (w) => {
  const step = stepWith(w, optim.Adam);
  const saved = w.optimizer.stateDict();
  step();
  w.optimizer.lr = 0.5;
  return () => w.optimizer.loadStateDict(saved);
});

faultTest('loading a training state into an optimizer that has no moments', (w) => {
  stepWith(w, optim.Adam)();
  const training = { model: w.model, optimizer: w.optimizer };
  const bytes = wg.io.saveTraining(training);
  w.made.set('first optimizer', training.optimizer);
  stepWith(w, optim.Adam);
  const fresh = { model: w.model, optimizer: w.optimizer };
  return () => wg.io.loadTraining(bytes, fresh);
});

// ---- The rest ----

faultTest(
  'tensors that come back from JS',
  () => {
    const parts = [wg.tensor([1, 2], { name: 'small' }), wg.tensor(wg.ones([100]), { name: 'large' })];
    spillNow(parts);
    return () => wg.cat(parts);
  },
  { mayKeep: true },
);

for (const { name, prepare } of TARGETS.filter(
  ({ name }) => name in EXAMPLES || /^(Tape|GradientCheckpointer)#/.test(name),
)) {
  test(`the example of ${name}`, async () => {
    const task = (w) => {
      const { call, args } = prepare(w);
      return () => call(...args);
    };
    await failEachAllocation(task, { isAtomic: false, mayKeep: /^(Tape#run|detectAnomaly|profile|fit)$/.test(name) });
  });
}

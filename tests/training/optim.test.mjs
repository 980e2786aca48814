// The optimizers' interface, clipping and schedules. runs.test.mjs compares their arithmetic with PyTorch's.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, own, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;

const pair = () => ({ a: own(wg.parameter([1, 2])), b: own(wg.parameter(3)) });

for (const kind of ['SGD', 'Adam', 'AdamW', 'RMSprop', 'LBFGS']) {
  test(`${kind} gives what the callback gave, and moves only its own parameters that the loss reaches`, () => {
    const { a, b } = pair();
    const other = own(wg.parameter(4));
    const optimizer = own(new optim[kind]({ a, b }, { lr: 0.1 }));
    const [loss, { value }] = optimizer.minimize(() => [a.square().sum().mul(other), wg.aux({ twice: a.mul(2) })]);
    assertClose(loss, 20);
    assertClose(value.twice, [2, 4]);
    assert.ok(a.square().sum().item() < 5);
    assert.deepEqual([b.item(), other.item()], [3, 4]);
  });

  test(`${kind} refuses bad input, and changes nothing`, () => {
    const parameters = pair();
    const { a } = parameters;
    assertFails(() => new optim[kind]({}), 'Argument', { op: kind }, /no parameters/);
    assertFails(() => new optim[kind](a), 'Argument', /a module, or a record/);
    assertFails(() => new optim[kind]({ a: wg.ones([1]) }), 'Argument', /wg.parameter/);
    assertFails(() => new optim[kind](parameters, { lr: -1 }), 'Argument', /lr/);
    assertFails(() => new optim[kind](parameters, { learningRate: 1 }), 'Argument', /no option/);
    assertFails(() => new optim[kind](parameters, {}, 1), 'Argument', /surplus/);
    const gone = wg.parameter(1);
    gone.dispose();
    assertFails(() => new optim[kind]({ a, gone }), 'Disposed');

    const optimizer = own(new optim[kind](parameters));
    assertUnchanged([optimizer], () => {
      assertFails(() => optimizer.minimize(() => wg.ones([])), 'UnknownOutput');
      assertFails(() => optimizer.minimize(() => a.mul(2)), 'Shape');
      assertFails(() => optimizer.minimize(() => a.floor().sum()), 'NoGradient');
      assertFails(() => optimizer.minimize(async () => a.sum()), 'Argument', /promise/);
      assertFails(() => optimizer.minimize(a.sum()), 'Argument', /function/);
      assertFails(() => optimizer.minimize(() => a.sum(), { clipNorm: -1 }), 'Argument', /clipNorm/);
      assertFails(() => Object.assign(optimizer, { lr: Number.NaN }), 'Argument', /lr/);

      const state = wg.tree.map((tensor) => tensor.add(1), optimizer.stateDict());
      const counter = kind === 'LBFGS' ? 'n_pairs' : 'b.step';
      const { lr, ...withoutRate } = state;
      assertFails(() => optimizer.loadStateDict({ ...withoutRate, x: lr }), 'Argument', /Missing keys: lr/, /keys: x/);
      assertFails(() => optimizer.loadStateDict({ ...state, [counter]: wg.ones([2]) }), 'Shape');
      assertFails(() => optimizer.loadStateDict({ ...state, [counter]: wg.tensor(-1) }), 'Argument', /whole number/);
      assertFails(() => optimizer.loadStateDict({ ...state, lr: wg.tensor(-1) }), 'Argument', /lr/);
    });
    assertClose(a, [1, 2], 0);
  });
}

test('settings that make no sense are refused', () => {
  const parameters = pair();
  assertFails(() => new optim.SGD(parameters, { nesterov: true }), 'Argument', /needs a momentum/);
  assertFails(() => new optim.AdamW(parameters, { betas: [0.9, 1] }), 'Argument', /betas/);
  assertFails(() => new optim.RMSprop(parameters, { alpha: 2 }), 'Argument', /alpha/);
  assertFails(() => new optim.LBFGS(parameters, { lineSearchFn: 'armijo' }), 'Argument', /strong_wolfe/);
  assertFails(() => new optim.LBFGS(parameters, { historySize: 1e9 }), 'Argument', /historySize/);
});

test("an optimizer's state dict is flat, with PyTorch's names for the moments", () => {
  const adam = own(new optim.Adam({ 'fc.weight': own(wg.parameter([1])) }, { lr: 0.1 }));
  adam.step({ 'fc.weight': wg.tensor([2]) });
  const state = adam.stateDict();
  assert.deepEqual(Object.keys(state), ['lr', 'fc.weight.step', 'fc.weight.exp_avg', 'fc.weight.exp_avg_sq']);
  assert.deepEqual([state.lr.item(), state['fc.weight.step'].item()], [0.1, 1]);
  assertClose(state['fc.weight.exp_avg'], [0.2]);
});

test('step with clipGradNorm equals minimize with clipNorm', () => {
  const [byHand, atOnce] = [0, 1].map(() => {
    wg.manualSeed(0);
    const model = own(new nn.Linear(3, 2));
    return { model, sgd: own(new optim.SGD(model.parameters(), { lr: 1 })) };
  });
  const loss = (model) => model.forward(wg.ones([3])).sum();
  const gradients = wg.grad(loss)(byHand.model);
  assertClose(optim.clipGradNorm(gradients, 0.5), Math.sqrt(8));
  byHand.sgd.step(gradients);
  atOnce.sgd.minimize(() => loss(atOnce.model), { clipNorm: 0.5 });
  assert.deepEqual(valuesOf(byHand.model), valuesOf(atOnce.model));
});

test('step matches by name, skips null, and refuses all else', () => {
  const { a, b } = pair();
  const sgd = own(new optim.SGD({ a, b }, { lr: 1 }));
  assertFails(() => sgd.step({ a: wg.ones([2]) }), 'Argument', /"b" is missing/);
  assertFails(() => sgd.step({ a: wg.ones([2]), b: null, c: null }), 'Argument', /no parameter "c"/);
  assertFails(() => sgd.step({ a: wg.ones([2]), b: wg.ones([2]) }), 'Shape');
  sgd.step({ b: null, a: wg.ones([2], { dtype: 'float64' }) });
  assert.deepEqual([a.toArray(), b.item()], [[0, 1], 3]);
});

test('clipGradNorm scales down and never up, and keeps dtypes and nulls', () => {
  const gradients = { a: wg.tensor(3), b: wg.tensor([-4], { dtype: 'float64' }), c: null, empty: wg.zeros([0]) };
  assertClose(optim.clipGradNorm(gradients, 10), 5);
  assertClose(gradients.a, 3, 0);
  assertClose(optim.clipGradNorm(gradients, 2, { normType: Infinity }), 4);
  assertClose(gradients.b, [-2]);
  assert.deepEqual([gradients.a.dtype, gradients.c], ['float32', null]);
  assertClose(optim.clipGradNorm({}, 1), 0);
  assertClose(wg.vmap((g) => optim.clipGradNorm([g], 1))(wg.tensor([[3, 4]])), [5]); // so it reads no value
  assertFails(() => optim.clipGradNorm(gradients, 0), 'Argument', /max/);
  assertFails(() => optim.clipGradNorm({ a: 1 }, 1), 'Argument', /"a"/);
  assertFails(() => optim.clipGradNorm(gradients.a, 1), 'Argument', /record/);
});

test("LBFGS's line search backs away from NaN", () => {
  const x = own(wg.parameter(3, { dtype: 'float64' }));
  own(new optim.LBFGS({ x }, { lr: 100, maxEval: 100, lineSearchFn: 'strong_wolfe' })).minimize(() => x.sub(x.log()));
  assertClose(x, 1, 1e-3);
});

test('LBFGS refuses to go where the loss or the gradient is not finite, even in its last iteration', () => {
  for (const maxIter of [2, 3, 20]) {
    const x = own(wg.parameter(5));
    const lbfgs = own(new optim.LBFGS({ x }, { maxIter, maxEval: 25 }));
    assertUnchanged([lbfgs], () =>
      assertFails(() => lbfgs.minimize(() => x.sub(x.log())), 'NonFinite', /lineSearchFn/),
    );
    assert.equal(x.item(), 5);
  }
  for (const lineSearchFn of [null, 'strong_wolfe']) {
    const x = own(wg.parameter([0, 1]));
    const lbfgs = own(new optim.LBFGS({ x }, { lineSearchFn }));
    assertFails(() => lbfgs.minimize(() => x.square().sqrt().sum()), 'NonFinite', /gradient of NaN/);
    assertFails(() => lbfgs.minimize(() => x.sum().add(Infinity)), 'NonFinite', /loss of Infinity/);
    assertClose(x, [0, 1], 0);
  }
});

test("LBFGS's check of where it ends writes no state", () => {
  const [x, calls] = [own(wg.parameter(5)), own(wg.buffer(0))];
  own(new optim.LBFGS({ x }, { maxIter: 1 })).minimize(() => calls.assign(calls.add(1)) && x.square());
  assert.deepEqual([x.item(), calls.item()], [4, 1]);
});

test('a compiled LBFGS takes the same steps, traces once, and follows what is live', () => {
  const run = (compile) => {
    wg.manualSeed(1);
    const first = new nn.Linear(2, 3);
    const model = own(new nn.Sequential(first, new nn.BatchNorm1d(3), new nn.Tanh(), new nn.Linear(3, 1)));
    const [x, y, unused] = [wg.randn([8, 2]), own(wg.buffer(wg.randn([8, 1]))), own(wg.parameter(1))];
    const lbfgs = own(new optim.LBFGS({ ...model.parameters(), unused }, { compile, maxIter: 3, lr: 0.1 }));
    let calls = 0;
    const loss = () => ++calls && [wg.mseLoss(model.forward(x), y), wg.aux({ y: y.sum() })];
    const changes = [() => {}, () => y.assign(2), () => model.eval(), () => first.freeze()];
    const results = changes.flatMap((change) => {
      change();
      const [value, extra] = wg.scope(() => lbfgs.minimize(loss));
      return [value, extra.value.y, ...Object.values(model.stateDict())];
    });
    return [results, calls];
  };
  const [[eager], [compiled, traces]] = [run(false), run(true)];
  for (const [i, tensor] of compiled.entries()) assertClose(tensor, eager[i], 1e-4);
  assert.equal(traces, 3);
});

test('a compiled LBFGS traces each new function, and undoes what a replay wrote', () => {
  const [x, calls] = [own(wg.parameter(5)), own(wg.buffer(0))];
  const lbfgs = own(new optim.LBFGS({ x }, { compile: true, maxIter: 1 }));
  const counted = (loss) => () => calls.assign(calls.add(1)) && loss();
  lbfgs.minimize(counted(() => x.square()));
  assert.deepEqual([x.item(), calls.item()], [4, 1]);
  const fatal = counted(() => x.neg().log());
  for (const _ of ['traced', 'replayed']) assertFails(() => lbfgs.minimize(fatal), 'NonFinite');
  assert.deepEqual([x.item(), calls.item()], [4, 1]);
});

test('the schedules are functions of the step', () => {
  const rates = (schedule, count) => wg.tensor(Array.from({ length: count }, (_, step) => schedule(step)));
  assertClose(rates(optim.stepSchedule(1, 2), 5), [1, 1, 0.1, 0.1, 0.01]);
  assertClose(rates(optim.stepSchedule(8, 1, { gamma: 0.5 }), 3), [8, 4, 2]);
  assertClose(rates(optim.cosineSchedule(5, 3, { etaMin: 1 }), 6), [5, 4, 2, 1, 1, 1]);
  assertClose(rates(optim.warmupSchedule(3, 3), 5), [1, 2, 3, 3, 3]);
  assertClose(rates(optim.warmupSchedule(optim.cosineSchedule(4, 2), 2), 5), [2, 4, 4, 2, 0]);
  assertClose(rates(optim.warmupSchedule(3, 0), 1), [3]);
  assertFails(() => optim.stepSchedule(1, 0), 'Argument', /stepSize/);
  assertFails(() => optim.cosineSchedule(1, 2, { min: 0 }), 'Argument', /no option/);
  assertFails(() => optim.warmupSchedule('fast', 2), 'Argument', /schedule/);
  assertFails(() => optim.cosineSchedule(1, 2)(-1), 'Argument', /step/);
});

// An optimizer's moments, which it makes at a parameter's first update, and its learning rate under jit.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, own, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;

const KINDS = [
  ['SGD', { momentum: 0.9 }],
  ['Adam', { amsgrad: true }],
  ['RMSprop', { momentum: 0.5, centered: true }],
];

/** A model whose first layer is frozen. */
function start(kind, options, compile = (f) => f) {
  wg.manualSeed(0);
  const model = own(new nn.Sequential(new nn.Linear(100, 100).freeze(), new nn.Linear(100, 1)));
  const optimizer = own(new optim[kind](model.parameters(), options));
  const loss = () =>
    model
      .forward(wg.ones([100]))
      .square()
      .sum();
  return { model, optimizer, loss, step: compile(() => optimizer.minimize(loss)) };
}

const stateOf = ({ model, optimizer }) => [model, optimizer].map(valuesOf);
const momentsOf = (optimizer) => Object.keys(valuesOf(optimizer)).filter((name) => !/^lr$|\.step$/.test(name));
const FROZEN_BYTES = 4 * 100 * 100;

for (const [kind, options] of KINDS) {
  test(`${kind} has no moments for a frozen parameter, in memory or in a file`, () => {
    const before = wg.memory().bytes;
    const run = wg.scope(() => start(kind, options));
    assert.deepEqual(momentsOf(run.optimizer), []);
    run.step();
    assert.deepEqual(new Set(momentsOf(run.optimizer).map((name) => name[0])), new Set('1'));
    assert.ok(wg.memory().bytes - before < 1.5 * FROZEN_BYTES);
    assert.ok(wg.io.saveTraining({ model: run.model, optimizer: run.optimizer }).length < 1.5 * FROZEN_BYTES);
  });

  test(`${kind} under jit equals eager through freezing, saving and loading`, () => {
    const [eager, compiled] = [undefined, wg.jit].map((compile) => {
      const run = start(kind, options, compile);
      const { model, optimizer, step } = run;
      const fresh = wg.io.saveTraining({ model, optimizer });
      const states = [];
      const stepAfter = (change) => {
        change();
        states.push(stateOf(run));
        step();
        states.push(stateOf(run));
      };
      stepAfter(() => {});
      const early = wg.io.saveTraining({ model, optimizer });
      stepAfter(() => model.unfreeze());
      stepAfter(() => model[1].freeze());
      stepAfter(() => wg.io.loadTraining(early, { model, optimizer }) && model.unfreeze());
      stepAfter(() => wg.io.loadTraining(fresh, { model, optimizer }) && model[0].freeze());
      assert.deepEqual(states.slice(6, 8), states.slice(2, 4));
      assert.deepEqual(states.slice(8), states.slice(0, 2));
      return states;
    });
    assert.deepEqual(compiled, eager);
  });

  test(`${kind} resumes in a fresh optimizer, also from the zeros that a version 1 file has`, () => {
    const [first, second] = [0, 1].map(() => start(kind, options, wg.jit));
    first.step();
    const record = first.optimizer.stateDict();
    for (const name of momentsOf(first.optimizer)) {
      const [, field, moment] = name.split('.');
      record[`0.${field}.${moment}`] = first.model[0][field].zerosLike();
    }
    second.model.loadStateDict(first.model.stateDict());
    const before = wg.memory().bytes;
    second.optimizer.loadStateDict(record);
    assert.ok(wg.memory().bytes - before < 0.5 * FROZEN_BYTES);
    for (const { step } of [first, second]) step();
    assert.deepEqual(stateOf(second), stateOf(first));
  });

  test(`a first step of ${kind} that is undone leaves no trace`, () => {
    const [run, untouched] = [0, 1].map(() => start(kind, options));
    const stepAndThrow = () => {
      run.step();
      wg.ones([2]).add(wg.ones([3]));
    };
    const outer = own(new optim.SGD([own(wg.parameter(1))]));
    assertUnchanged([run.model, run.optimizer], () => {
      const gradients = (row) => ({ '1.weight': null, '1.bias': row });
      assertFails(() => wg.vmap((row) => run.optimizer.step(gradients(row)) ?? row)(wg.ones([2, 1])), 'Trace');
      assertFails(wg.jit(stepAndThrow), 'Shape');
      assertFails(() => outer.minimize(stepAndThrow), 'Shape');
    });
    for (const { step } of [run, untouched]) step();
    assert.deepEqual(stateOf(run), stateOf(untouched));
  });
}

test('a parameter that has taken steps needs all its moments, and one that has not may be given some', () => {
  const w = own(wg.parameter([1]));
  const rms = own(new optim.RMSprop({ w }, { lr: 1, alpha: 0.5, momentum: 0.5 }));
  const fresh = rms.stateDict();
  assertUnchanged([rms], () => {
    assertFails(() => rms.loadStateDict({ ...fresh, 'w.step': wg.tensor(1) }), 'Argument', /lacks w.square_avg/);
    assertFails(() => rms.loadStateDict({ ...fresh, 'w.square_avg': wg.ones([1]) }), 'Argument', /momentum_buffer/);
    assertFails(() => rms.loadStateDict(null), 'Argument', /record/);
  });
  rms.loadStateDict({ ...fresh, 'w.square_avg': wg.tensor([7]), 'w.momentum_buffer': wg.zeros([1]) });
  assertClose(rms.stateDict()['w.square_avg'], [7]);
  rms.step({ w: wg.ones([1]) });
  assertClose(w, [0.5]);
});

test('a compiled function that reads the state dict sees moments that are made later', () => {
  const { optimizer, step } = start('Adam');
  const read = wg.jit(() => optimizer.stateDict());
  assert.equal(read()['1.bias.exp_avg'], undefined);
  step();
  assertClose(read()['1.bias.exp_avg'], optimizer.stateDict()['1.bias.exp_avg'].toArray(), 0);
});

test('a compiled function that reads lr follows it, and one that only steps is traced once', () => {
  const w = own(wg.parameter(8));
  const sgd = own(new optim.SGD({ w }, { lr: 0.5 }));
  const saved = sgd.stateDict();
  const decay = wg.jit(() => void w.assign(w.mul(1 - sgd.lr)));
  decay();
  sgd.lr = 0.75;
  decay();
  assert.equal(w.item(), 1);
  sgd.loadStateDict(saved);
  decay();
  assert.equal(w.item(), 0.5);

  let traces = 0;
  const step = wg.jit(() => sgd.minimize(() => w.mul(++traces), { clipNorm: 10 }));
  for (const lr of [1, 2, 3]) {
    sgd.lr = lr;
    step();
  }
  assert.deepEqual([traces, w.item()], [1, -5.5]);
});

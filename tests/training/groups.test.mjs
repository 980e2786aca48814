// Optimizers that are given modules, nested records and groups.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, own, readFixture, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;

const ratesOf = (optimizer) => [optimizer.lr, ...optimizer.groups.map(({ lr }) => lr)];
const twoLayers = () => [0, 1].map(() => own(new nn.Linear(2, 2)));

for (const { optimizer: kind, options, groups, end } of readFixture('groups').cases) {
  test(`${kind} with groups, a schedule and clipping follows PyTorch, in one trace`, () => {
    for (const way of ['eager', 'compiled', 'by step']) {
      const [a, b] = [[1, -2, 3], [0.5]].map((values) => own(wg.parameter(values, { dtype: 'float64' })));
      const optimizer = own(
        new optim[kind](
          [a, b].map((params, i) => ({ params, ...groups[i] })),
          options,
        ),
      );
      let calls = 0;
      const loss = () => {
        calls++;
        return a.mul(b).sin().sum();
      };
      const minimize = () => optimizer.minimize(loss, { clipNorm: 1.5 });
      const byStep = () => {
        const gradients = wg.grad(loss)([[a], [b]]);
        optim.clipGradNorm(gradients, 1.5);
        optimizer.step(gradients);
      };
      const step = { eager: minimize, compiled: wg.jit(minimize), 'by step': byStep }[way];
      for (let i = 0; i < 10; i++) {
        optimizer.lr = options.lr / (1 + i);
        step();
      }
      assertClose(wg.cat([a, b]), end, 1e-10);
      assert.equal(calls, way === 'compiled' ? 1 : 10);
    }
  });
}

test("a group's rate is live, and the optimizer's scales the first ones", () => {
  const [a, b] = [0, 0].map((value) => own(wg.parameter(value)));
  const sgd = own(
    new optim.SGD(
      [
        { params: { a }, lr: 0.25 },
        { params: { b }, lr: undefined },
      ],
      { lr: 1 },
    ),
  );
  const step = wg.jit(() => sgd.minimize(() => a.add(b)));
  step();
  sgd.groups[0].lr = 8;
  step();
  assert.deepEqual([a.item(), b.item(), ...ratesOf(sgd)], [-8.25, -2, 1, 8, 1]);
  sgd.lr = 0;
  sgd.lr = 2;
  assert.deepEqual(ratesOf(sgd), [2, 0.5, 2]);
  assertFails(() => Object.assign(sgd.groups[1], { lr: -1 }), 'Argument', /groups.1.lr/);
  assertFails(
    wg.jit(() => Object.assign(sgd.groups[1], { lr: 1 })),
    'Trace',
  );
  assert.throws(() => Object.assign(sgd.groups[1], { momentum: 0.9 }), TypeError);

  const plain = own(new optim.SGD([a]));
  plain.groups[0].lr = 3;
  assert.deepEqual([...ratesOf(plain), Object.keys(plain.stateDict())], [3, 3, ['lr', '0.step']]);
  const fromZero = own(new optim.SGD([{ params: a }, { params: b, lr: 1 }], { lr: 0 }));
  assertFails(() => Object.assign(fromZero, { lr: 1 }), 'Argument', /groups.1.lr/);
  assert.deepEqual(ratesOf(fromZero), [0, 0, 1]);
});

test('nested modules keep their names apart, a tie is updated once, and step takes what grad gives', () => {
  const x = wg.randn([3, 2]);
  const results = ['minimize', 'nested', 'accumulated'].map((way) => {
    wg.manualSeed(0);
    const [encoder, decoder] = twoLayers();
    own(decoder.weight);
    decoder.weight = encoder.weight;
    const tree = { encoder, more: [{ decoder }], frozen: own(new nn.Linear(1, 1)).freeze() };
    const sgd = own(new optim.SGD(tree, { lr: 0.5 }));
    const names = ['encoder.weight', 'encoder.bias', 'more.0.decoder.bias', 'frozen.weight', 'frozen.bias'];
    assert.deepEqual(Object.keys(sgd.stateDict()), ['lr', ...names.map((name) => `${name}.step`)]);
    const loss = () => decoder.forward(encoder.forward(x)).sin().sum();
    const book = own(new wg.GradientCheckpointer());
    book.accumulate(wg.grad(loss)(tree));
    if (way === 'minimize') sgd.minimize(loss);
    else sgd.step(way === 'nested' ? wg.grad(loss)(tree) : book.flush().gradients);
    return [encoder, decoder].map(valuesOf);
  });
  assert.deepEqual(results.slice(1), [results[0], results[0]]);
});

test('groups that split one record keep its names, and what the loss does not use is not decayed', () => {
  const model = own(new nn.Sequential(...twoLayers()));
  const named = (end) => Object.fromEntries(Object.entries(model.parameters()).filter(([name]) => name.endsWith(end)));
  const adam = own(new optim.AdamW([{ params: named('weight'), weightDecay: 1 }, { params: named('bias') }]));
  const x = wg.ones([2]);
  assertUnchanged([model[1]], () => adam.minimize(() => model[0].forward(x).sum()));
  adam.step(wg.grad((m) => m.forward(x).sum())(model));
  assert.deepEqual(
    ['0.weight', '1.bias'].map((name) => adam.stateDict()[`${name}.step`].item()),
    [2, 1],
  );
});

test('one null skips a whole group or branch', () => {
  const layer = own(new nn.Linear(1, 1));
  const bare = own(wg.parameter(0));
  assertUnchanged([layer], () => {
    own(new optim.SGD([{ params: layer }, { params: bare }], { lr: 1 })).step([null, wg.tensor(1)]);
    own(new optim.SGD({ layer, bare }, { lr: 1 })).step({ layer: null, bare: wg.tensor(2) });
  });
  assert.equal(bare.item(), -3);
});

test('a step that fails in a later group undoes the earlier ones', () => {
  const [small, large] = [[1], [1, 2]].map((values) => own(wg.parameter(values)));
  const sgd = own(new optim.SGD([{ params: small }, { params: large }], { lr: 1 }));
  let stale;
  wg.vmap((row) => {
    stale = wg.keep(row.neg());
    return row;
  })(wg.ones([3, 2]));
  own(stale);
  assertUnchanged([sgd], () => assertFails(() => sgd.step([[1], [stale]]), 'Trace'));
  assert.equal(small.item(), 1);
});

test('a gradient that is a parameter of another group is taken as it was', () => {
  const [a, b] = [1, 10].map((value) => own(wg.parameter(value)));
  own(new optim.SGD([{ params: { a } }, { params: { b } }], { lr: 1 })).step({ a: b, b: a });
  assert.deepEqual([a.item(), b.item()], [-9, 9]);
});

test('LBFGS takes one group, and bad groups are named', () => {
  const [first, second] = twoLayers();
  const point = own(wg.parameter([0]));
  own(new optim.LBFGS([{ params: point, lr: 0.5, maxIter: 1 }])).minimize(() => point.sub(3).square().sum());
  assert.equal(point.item(), 0.5);
  const loop = {};
  loop.loop = loop;
  assertFails(() => new optim.Adam(loop), 'Limit');
  assertFails(() => new optim.LBFGS([{ params: first }, { params: second }]), 'Argument', /one group/);
  for (const [given, cause] of [
    [[{ params: first }, { params: [first.bias] }], /in two groups/],
    [[{ params: first }, second], /group 1 must be { params }/],
    [[{ params: first, learningRate: 1 }], /no option "learningRate"/],
    [[{ params: first, lr: -1 }], /lr must/],
    [[{ params: undefined }], /a module, or a record/],
    [{ 'a.bias': first.bias, a: second }, /two entries have the name "a.bias"/],
    [{ a: { b: wg.ones([1]) } }, /a.b must be made with wg.parameter/],
  ])
    assertFails(() => new optim.Adam(given), 'Argument', cause);
});

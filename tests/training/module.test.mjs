// How a module finds, saves and loads its state.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, own, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;

class Holder extends nn.Module {
  constructor(fields) {
    super();
    Object.assign(this, fields);
  }
}

const hold = (fields) => own(new Holder(fields));
const layer = () => new nn.Linear(1, 1, { bias: false });

test('state is found in arrays, records, Maps and Sets; a plain tensor and a way back are passed over', () => {
  const model = hold({
    grid: [[layer()], [null, layer()]],
    heads: { a: layer() },
    byName: new Map([['b', wg.parameter(1)]]),
    bag: new Set([layer()]),
    average: wg.buffer([0]),
    constant: wg.ones([1]),
  });
  model.heads.a.parent = model;
  const names = ['grid.0.0.weight', 'grid.1.1.weight', 'heads.a.weight', 'byName.b', 'bag.0.weight'];
  assert.deepEqual(Object.keys(model.parameters()), names);
  assert.deepEqual(Object.keys(model.buffers()), ['average']);
  assert.deepEqual(Object.keys(model.stateDict()), [...names, 'average']);
  assert.deepEqual(Object.keys(model.modules()), ['grid.0.0', 'grid.1.1', 'heads.a', 'bag.0']);
  assert.ok(Object.values(model.eval().modules()).every((module) => !module.training));
});

test('a tied weight is one parameter with one summed gradient and one update, saved under each name', () => {
  const shared = layer();
  const model = own(new nn.Sequential(shared, shared));
  shared.weight.assign(3);
  const loss = () => model.forward(wg.ones([1])).sum();
  assert.deepEqual(Object.keys(model.parameters()), ['0.weight']);
  assert.deepEqual(Object.keys(model.stateDict()), ['0.weight', '1.weight']);
  assertClose(wg.grad(loss)(model)['0.weight'], [[6]]);
  own(new optim.SGD([shared.weight, shared.weight], { lr: 0.25 })).minimize(loss);
  assertClose(shared.weight, [[1.5]]);
});

for (const kind of ['AdamW', 'LBFGS']) {
  test(`a frozen parameter gets no gradient, and no update from ${kind} until it is unfrozen`, () => {
    const model = own(new nn.Sequential(layer(), layer()));
    const optimizer = own(new optim[kind](model.parameters(), { lr: 0.01 }));
    const loss = () =>
      model
        .forward(wg.ones([1]))
        .sub(5)
        .square()
        .sum();
    optimizer.minimize(loss);
    model[0].freeze();
    assert.deepEqual(Object.keys(wg.grad(loss)(model)), ['1.weight']);
    const [frozen, free] = [...model].map(valuesOf);
    optimizer.minimize(loss);
    assert.deepEqual(valuesOf(model[0]), frozen);
    assert.notDeepEqual(valuesOf(model[1]), free);
    model.loadStateDict(model.stateDict());
    assert.equal(model[0].weight.requiresGrad, false);
    assert.equal(wg.grad(loss)(model.freeze()), null);
    assertFails(() => optimizer.minimize(loss), 'UnknownOutput');
    model.unfreeze();
    optimizer.minimize(loss);
    assert.notDeepEqual(valuesOf(model[0]), frozen);
  });
}

test('a module that overrides train() keeps its mode, and that of those under it', () => {
  class AlwaysTraining extends nn.Sequential {
    train() {
      return super.train(true);
    }
  }
  const model = new nn.Sequential(new nn.Dropout(), new AlwaysTraining(new nn.Dropout(1))).eval();
  assert.deepEqual(
    [model, ...Object.values(model.modules())].map((m) => m.training),
    [false, false, true, true],
  );
  assertClose(model.forward(wg.ones([2])), [0, 0]);
  assertFails(() => model.train('no'), 'Argument');
});

test('a state dict stays as it was, and loads into the state that is there', () => {
  const model = own(new nn.Linear(2, 1));
  const { weight } = model;
  const [saved, before] = [model.stateDict(), valuesOf(model)];
  own(new optim.SGD(model.parameters(), { lr: 1 })).minimize(() => model.forward(wg.ones([2])).sum());
  assert.notDeepEqual(valuesOf(model), before);
  assert.deepEqual(model.loadStateDict(saved), { missingKeys: [], unexpectedKeys: [] });
  assert.deepEqual(valuesOf(model), before);
  assert.equal(model.weight, weight);
  assert.equal(saved.weight.requiresGrad, false);
});

test('a load lists every fault and changes nothing', () => {
  const model = own(new nn.Sequential(new nn.Linear(2, 1), new nn.Linear(1, 1), new nn.Linear(1, 1)));
  const good = wg.tree.map((tensor) => tensor.add(1), model.stateDict());
  const { '0.bias': _, '1.bias': __, ...partial } = good;
  const misshapen = { '0.weight': wg.ones([2, 1]), '1.weight': wg.ones([1]) };
  assertUnchanged([model], () => {
    assertFails(
      () => model.loadStateDict({ ...partial, ...misshapen, '2.bias': [1], a: good['0.bias'], b: good['0.bias'] }),
      'Argument',
      /Missing keys: 0.bias, 1.bias\n/,
      /Unexpected keys: a, b\n/,
      /2.bias is \[1\]/,
      /0.weight is \[2, 1\] but must be \[1, 2\], 1.weight is \[1\] but must be \[1, 1\]/,
    );
    assertFails(() => model.loadStateDict({ ...partial, ...misshapen }, { strict: false }), 'Shape');
    assertFails(() => model.loadStateDict(new Map()), 'Argument', /a record/);
    assertFails(() => model.loadStateDict(good, { assign: true }), 'Argument', /no option/);
    good['2.bias'].dispose();
    assertFails(() => model.loadStateDict(good), 'Disposed');
  });
});

test('a load that is not strict takes what fits, converts it, and reports the rest', () => {
  const model = own(new nn.Linear(1, 1));
  const record = { weight: wg.tensor([[7]], { dtype: 'int32' }), other: wg.ones([1]) };
  assert.deepEqual(model.loadStateDict(record, { strict: false }), {
    missingKeys: ['bias'],
    unexpectedKeys: ['other'],
  });
  assert.deepEqual(model.weight.data(), Float32Array.of(7));
});

test('__proto__ and constructor are only names', () => {
  const model = hold({});
  Object.defineProperty(model, '__proto__', { value: wg.parameter([1]), enumerable: true });
  model.loadStateDict({ ['__proto__']: wg.tensor([2]) });
  assert.deepEqual(Object.entries(valuesOf(model)), [['__proto__', Float32Array.of(2)]]);
  assertFails(() => model.loadStateDict({}), 'Argument', /Missing keys: __proto__/);
  assertFails(() => hold({}).loadStateDict(model.stateDict()), 'Argument', /Unexpected keys: __proto__/);
  assertFails(() => hold({ constructor: wg.buffer(1) }).loadStateDict({}), 'Argument', /Missing keys: constructor/);
});

test('a summary shows each module and its state, and counts tied state once', () => {
  const model = hold({ fc: new nn.Linear(1000, 2), norm: new nn.BatchNorm1d(2, { affine: false }) });
  model.again = model.fc.weight;
  model.scale = hold({ by: wg.parameter(1) }).freeze().by;
  assert.equal(
    model.summary(),
    `Holder
  fc                        Linear
  fc.weight                 [2, 1000]    2,000
  fc.bias                   [2]              2
  norm                      BatchNorm1d
  norm.running_mean         [2]              2  buffer
  norm.running_var          [2]              2  buffer
  norm.num_batches_tracked  []               1  buffer
  again                     [2, 1000]           tied to fc.weight
  scale                     []               1  frozen
2,003 parameters (2,002 trainable), 5 values in buffers`,
  );
});

test('a module outlives a scope, and may be disposed of twice', () => {
  const model = wg.scope(() => new nn.Linear(1, 1));
  assert.deepEqual(model.forward(wg.ones([1])).shape, [1]);
  model.dispose();
  model[Symbol.dispose]();
  assertFails(() => model.forward(wg.ones([1])), 'Disposed');
});

test('members whose names collide are refused, and can still be disposed of', () => {
  const holding = (fields) => own(Object.assign(new nn.Identity(), fields));
  const layer = () => new nn.Linear(1, 1);
  for (const model of [
    holding({
      heads: new Map([
        [{}, layer()],
        [{}, layer()],
      ]),
    }),
    holding({
      heads: new Map([
        [1, layer()],
        ['1', layer()],
      ]),
    }),
    holding({ 'heads.a': layer(), heads: { a: layer() } }),
  ]) {
    const uses = [
      () => model.parameters(),
      () => model.stateDict(),
      () => model.loadStateDict({}),
      () => model.freeze(),
    ];
    for (const use of [...uses, () => wg.grad(() => wg.ones([]))(model)])
      assertFails(use, 'Argument', /the name "heads\./);
    assert.equal(model.eval().training, false);
  }
  const mixed = holding({ 'a.b': wg.parameter(1), a: { b: wg.buffer(2) } });
  assertFails(() => mixed.stateDict(), 'Argument', /"a.b"/);
});

test('a tied weight loads from either of its names, and num_batches_tracked may be left out', () => {
  const model = own(new nn.Sequential(new nn.Linear(2, 2), new nn.BatchNorm1d(2), new nn.Linear(2, 2)));
  own(model[2].weight);
  model[2].weight = model[0].weight;
  model[1].num_batches_tracked.assign(7);
  const { '0.weight': weight, '2.weight': _, '1.num_batches_tracked': __, ...rest } = model.stateDict();
  for (const [i, name] of ['0.weight', '2.weight'].entries()) {
    const mismatch = model.loadStateDict({ ...rest, [name]: weight.onesLike().mul(i) });
    assert.deepEqual(mismatch, { missingKeys: [], unexpectedKeys: [] });
    assert.deepEqual([model[0].weight.mean().item(), model[1].num_batches_tracked.item()], [i, 7]);
  }
  assertFails(() => model.loadStateDict(rest), 'Argument', /Missing keys: 0.weight, 2.weight$/);
  assertFails(() => model.loadStateDict({ ...rest, '2.weight': wg.ones([3]) }), 'Shape', /2.weight/);
});

test("a compiled function follows a layer's fields when they are replaced", () => {
  const x = wg.randn([4, 2]);
  const [eager, compiled] = [(f) => f, wg.jit].map((compile) => {
    wg.manualSeed(0);
    const model = own(new nn.Sequential(new nn.Linear(2, 2), new nn.BatchNorm1d(2), new nn.Dropout(0), new nn.ReLU()));
    own(model[0].weight);
    const forward = compile((x) => model.forward(x));
    const changes = [
      [0, {}],
      [0, { weight: wg.parameter(wg.eye(2)) }],
      [1, { momentum: 1 }],
      [null, { 3: new nn.Tanh() }],
      [2, { p: 1 }],
    ];
    return changes.map(([at, fields]) => {
      Object.assign(at === null ? model : model[at], fields);
      return [forward(x).toArray(), model[1].running_mean.toArray()];
    });
  });
  assert.deepEqual(compiled, eager);
  assert.ok(
    eager
      .at(-1)[0]
      .flat()
      .every((value) => value === 0),
  );
});

test("neither a subclass's own fields nor a weight that the function computes cause another trace", () => {
  class Counting extends nn.Linear {
    traces = 0;
    forward(x) {
      const y = super.forward(x);
      this.traces++;
      return y;
    }
  }
  const layer = own(new Counting(1, 1, { bias: false }));
  const { weight } = layer;
  const withWeight = wg.jit((w) => {
    const y = Object.assign(layer, { weight: w }).forward(wg.ones([1]));
    layer.weight = weight;
    return y;
  });
  assert.deepEqual(
    [2, 3].map((w) => withWeight(wg.tensor([[w]])).item()),
    [2, 3],
  );
  assert.equal(layer.traces, 1);
});

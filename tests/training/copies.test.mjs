// clone, to and functionalCall.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, mapValues, own, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;
const { functionalCall } = nn;

/** It has a tie, buffers that forward writes, every kind of holder, and a field that points back. */
class Net extends nn.Module {
  first = new nn.Linear(2, 2);
  rest = { list: [new nn.BatchNorm1d(2), new nn.Linear(2, 2)], parent: this };
  gains = new Map([['a', wg.parameter([1, 2], { name: 'gain' })]]);
  shifts = new Set([wg.parameter([3, 4])]);
  activation = wg.tanh;

  constructor(scale) {
    super();
    this.scale = scale;
    this.rest.list[1].weight.dispose();
    this.rest.list[1].weight = this.first.weight;
  }

  forward(x) {
    const y = this.rest.list.reduce((x, layer) => layer.forward(x), this.activation(this.first.forward(x)));
    return y
      .mul(this.gains.get('a'))
      .add([...this.shifts][0])
      .mul(this.scale);
  }
}

const halved = (record) => mapValues(record, (tensor) => tensor.mul(0.5));

test('a clone keeps ties, modes, names and freezing, and shares no state', () => {
  const net = own(new Net(3));
  net.first.freeze();
  net.rest.list[0].eval();
  const x = wg.randn([4, 2]);
  const copy = own(net.clone());
  assert.ok(copy instanceof Net && copy.rest.parent === copy && copy.rest.list[1].weight === copy.first.weight);
  assert.equal(copy.summary(), net.summary());
  assert.deepEqual([copy.training, copy.rest.list[0].training, copy.gains.get('a').name], [true, false, 'gain']);
  assert.deepEqual(copy.forward(x).data(), net.forward(x).data());
  assertUnchanged([net], () => {
    own(new optim.SGD(copy.train().unfreeze(), { lr: 1 })).minimize(() => copy.forward(x).sin().sum());
    assert.notDeepEqual(valuesOf(copy), valuesOf(net));
    copy.dispose();
  });
});

test("a clone draws no random number, and a compiled function follows its layers' fields", () => {
  const layer = own(new nn.Linear(1, 1));
  wg.manualSeed(1);
  const next = wg.rand([]).item();
  wg.manualSeed(1);
  const copy = own(layer.clone());
  assert.equal(wg.rand([]).item(), next);
  const compiled = wg.jit((x) => copy.forward(x));
  compiled(wg.zeros([1]));
  own(copy.bias);
  copy.bias = wg.parameter([7]);
  assert.equal(compiled(wg.zeros([1])).item(), 7);
});

test('what would still lead to the original is refused', () => {
  class Secret extends nn.Linear {
    #scale = 2;
    forward(x) {
      return x.mul(this.#scale);
    }
  }
  assertFails(
    () => own(new nn.Sequential(new (class extends Secret {})(1, 1))).clone(),
    'Argument',
    /#private members of Secret/,
  );
  class Closing extends nn.Linear {
    constructor(wrap) {
      super(1, 1);
      this.run = wrap ? wrap((x) => this.forward(x)) : this.forward.bind(this);
    }
  }
  for (const wrap of [(f) => f, wg.jit, wg.grad, wg.vmap, wg.checkpoint, wg.jacrev, null])
    assertFails(() => own(new Closing(wrap)).clone(), 'Argument', /closure in run/);
  class Inheriting extends nn.Linear {
    run = (x) => super.forward(x);
  }
  assertFails(() => own(new Inheriting(1, 1)).clone(), 'Argument', /closure in run/);
});

test('what cannot lead to the original is no bar to a clone', () => {
  class Counted extends nn.Identity {
    static #count = 0;
    id = Counted.#count++;
    check = (x) => x ?? assert.fail('this layer needs an input');
    ops = [(x) => x.relu(), wg.gelu, wg.randnLike, wg.zeros];
  }
  const original = new Counted();
  assert.deepEqual(original.clone(), original);
});

test('a function that a module has compiled sees the stand-ins, and does not keep them', () => {
  class Scale extends nn.Module {
    gain = wg.parameter(2);
    run = wg.jit((x) => x.mul(this.gain));
    forward(x) {
      return this.run(x);
    }
  }
  const [scale, x] = [own(new Scale()), wg.tensor(1)];
  const withGain = (gain) => functionalCall(scale, { gain: wg.tensor(gain) }, x).item();
  assert.deepEqual([withGain(3), scale.forward(x).item(), withGain(4), scale.forward(x).item()], [3, 2, 4, 2]);
  assert.match(scale.run.plan(), /mul/);
});

test('LBFGS refuses weights that have been converted since it was made', () => {
  const layer = own(new nn.Linear(1, 1));
  const lbfgs = own(new optim.LBFGS(layer));
  layer.to('float64');
  assertUnchanged([layer, lbfgs], () =>
    assertFails(() => lbfgs.minimize(() => layer.weight.square().sum()), 'DType', /make a new optimizer/),
  );
});

test('to converts floats in place, for optimizers and compiled functions that were made before', () => {
  const net = own(new Net(1));
  net.rest.list[0].freeze();
  const [parameters, summary, x] = [net.parameters(), net.summary(), wg.randn([4, 2])];
  const adam = own(new optim.Adam(net));
  const compiled = wg.jit((x) => net.forward(x.to(net.first.bias.dtype)));
  const before = compiled(x);
  assert.equal(net.to('float64'), net);
  for (const [name, tensor] of Object.entries(net.stateDict()))
    assert.equal(tensor.dtype, /num_batches/.test(name) ? 'int32' : 'float64');
  assert.ok(Object.entries(net.parameters()).every(([name, parameter]) => parameter === parameters[name]));
  assert.equal(net.summary(), summary);
  assert.equal(compiled(x).dtype, 'float64');
  assertClose(compiled(x), before, 1e-4);

  const loss = () => compiled(x).sin().sum();
  adam.minimize(loss);
  assert.equal(adam.stateDict()['first.weight.exp_avg'].dtype, 'float64');
  net.to('float32');
  assertUnchanged([net, adam], () => {
    assertFails(() => adam.minimize(loss), 'DType', /make a new optimizer/);
    assertFails(() => net.to('int32'), 'Argument', /dtype/);
    for (const inside of [(f) => wg.jit(f)(), (f) => wg.grad(f)(1), (f) => adam.minimize(f)])
      assertFails(() => inside(() => net.to('float64')), 'Trace', { op: 'to' });
  });
});

test('functionalCall gives the values and gradients of a module that holds those tensors', () => {
  const net = own(new Net(2)).eval();
  const x = wg.randn([4, 2]);
  const other = own(net.clone());
  const weights = halved(net.parameters());
  other.loadStateDict(weights, { strict: false });
  const gradient = wg.grad((weights) => functionalCall(net, weights, x).sin().sum());
  const expected = wg.grad((model) => model.forward(x).sin().sum())(other);
  const stacked = wg.tree.map((a, b) => wg.stack([a, b]), net.parameters(), weights);
  assertUnchanged([net], () => {
    const mapped = (f) => mapValues(f(stacked), (both) => both.select(0, 1));
    const recomputed = wg.grad(wg.checkpoint((weights) => functionalCall(net, weights, x).sin().sum()));
    for (const found of [
      gradient(weights),
      wg.jit(gradient)(weights),
      recomputed(weights),
      mapped(wg.vmap(gradient)),
      mapped(wg.jit(wg.vmap(gradient))),
    ])
      for (const name of Object.keys(expected)) assertClose(found[name], expected[name]);
    const states = wg.tree.map((a, b) => wg.stack([a, b]), net.stateDict(), other.stateDict());
    delete states['rest.list.1.weight'];
    assertClose(
      wg
        .vmap((state) => functionalCall(net, state, x))(states)
        .select(0, 1),
      other.forward(x),
    );
  });
});

test('functionalCall writes to a buffer that stands in, and drops what is written to a plain tensor', () => {
  const norm = own(new nn.BatchNorm1d(1, { momentum: 0.5 }));
  const x = wg.tensor([[1], [3]]);
  for (const compile of [(f) => f, wg.jit]) {
    const mean = own(wg.buffer([10]));
    const call = compile((record) => functionalCall(norm, record, x));
    assertUnchanged([norm], () => {
      for (let i = 0; i < 2; i++) assertClose(call({ ...norm.stateDict(), running_mean: mean }), [[-1], [1]]);
    });
    assert.equal(mean.item(), 4);
  }
  functionalCall(norm, {}, x);
  assert.equal(norm.running_mean.item(), 1);
  const slope = wg.grad((mean) =>
    functionalCall(norm.eval(), { running_mean: mean, running_var: wg.ones([1]) }, x).sum(),
  );
  assertClose(slope(wg.zeros([1])), [-2], 1e-4);
});

test('a compiled functionalCall is traced once, whatever stands in', () => {
  const [layer, other] = [0, 1].map(() => own(new nn.Linear(1, 1)));
  let traces = 0;
  const compiled = wg.jit((x) => [functionalCall(layer, other.parameters(), x), layer.forward(x), traces++]);
  const x = wg.ones([1]);
  compiled(x);
  other.bias.assign(5);
  const [theirs, ours] = compiled(x);
  assertClose(theirs, other.forward(x));
  assertClose(ours, layer.forward(x));
  assert.equal(traces, 1);
});

test('functionalCall names a bad record, and puts the module back after a throw', () => {
  const net = own(new Net(1));
  const members = () => Object.values({ ...net.parameters(), ...net.buffers() });
  const [before, x] = [members(), wg.ones([3, 2])];
  assertUnchanged([net], () => {
    assertFails(() => functionalCall(net, net.stateDict(), wg.ones([3, 5])), 'Shape');
    assertFails(
      () => functionalCall(net, { 'first.wieght': x }, x),
      'Argument',
      /no parameter or buffer "first.wieght"/,
    );
    assertFails(() => functionalCall(net, { 'first.bias': wg.ones([1]) }, x), 'Shape', /\[2], not \[1]/);
    assertFails(() => functionalCall(net, { 'first.bias': null }, x), 'Argument', /must be a tensor/);
    const tied = { 'first.weight': wg.ones([2, 2]), 'rest.list.1.weight': wg.zeros([2, 2]) };
    assertFails(() => functionalCall(net, tied, x), 'Argument', /tied/);
  });
  assert.ok(members().length === before.length && members().every((member, i) => member === before[i]));
});

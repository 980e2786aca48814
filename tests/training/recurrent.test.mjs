// Recurrent layers: padded sequences, and the one loop under each transform. layers.test.mjs has PyTorch's values.
import assert from 'node:assert/strict';
import { assertClose, assertFails, assertUnchanged, own, readFixture, test, wg } from './support.mjs';

const { nn } = wg;
const dtype = 'float64';
const KINDS = [
  ['LSTM', {}],
  ['LSTM', { projSize: 2 }],
  ['GRU', {}],
  ['RNN', {}],
  ['RNN', { nonlinearity: 'relu' }],
];
const LENGTHS = [2, 5, 1];

const flat = (tree) => wg.cat(wg.tree.leaves(tree).map((leaf) => leaf.flatten()));
const assertSame = (actual, expected) => assertClose(flat(actual), flat(expected), 1e-10);
const lossOf = (layer, x, lengths) =>
  flat(layer.forward(x, null, { lengths }))
    .sin()
    .sum();

for (const [kind, options] of KINDS) {
  const title = `${kind} ${JSON.stringify(options)}`;
  const make = () => own(new nn[kind](2, 3, { ...options, numLayers: 2, bidirectional: true, dtype }));
  const draw = (...leading) => wg.randn([...leading, 5, 3, 2], { dtype });

  test(`${title} gives each padded example what it gives that example alone`, () => {
    const layer = make();
    const lengths = Array.from({ length: 19 }, (_, i) => 1 + ((3 * i) % 5)); // more than one thread's share
    const x = wg.randn([5, 19, 2], { dtype });
    const [output, state] = layer.forward(x, null, { lengths });
    lengths.forEach((length, i) => {
      const [alone, last] = layer.forward(x.select(1, i).slice(0, 0, length));
      const ofExample = wg.tree.map((part) => part.select(1, i), [output, state]);
      assertSame(ofExample, [alone.pad([0, 0, 0, 5 - length]), last]);
    });
  });

  test(`${title} lets no NaN in the padding reach a value or a derivative`, () => {
    const [layer, x] = [make(), draw()];
    const isPadding = wg.arange(5).unsqueeze(1).ge(wg.tensor(LENGTHS)).unsqueeze(2);
    const results = (x) => {
      const gradients = (x) => wg.grad((m, x) => lossOf(m, x, LENGTHS), { argnums: [0, 1] })(layer, x);
      const curvature = wg.grad((x) => flat(gradients(x)).square().sum())(x);
      return [gradients(x), curvature, wg.jvp((x) => layer.forward(x, null, { lengths: LENGTHS }), [x], [x])];
    };
    assertSame(results(x.maskedFill(isPadding, Number.NaN)), results(x));
  });

  test(`${title} has derivatives that agree with differences, in both modes and to the second order`, () => {
    const [layer, x, v] = [make(), draw(), draw()];
    const gradients = (x) => flat(wg.grad((m, x) => lossOf(m, x, LENGTHS), { argnums: [0, 1] })(layer, x));
    for (const f of [(x) => lossOf(layer, x, LENGTHS).unsqueeze(0), gradients]) {
      const difference = f(x.add(v.mul(1e-6)))
        .sub(f(x.sub(v.mul(1e-6))))
        .div(2e-6);
      assertClose(wg.jvp(f, [x], [v])[1], difference, 1e-6);
      assertClose(
        wg
          .grad((x) => f(x).sum())(x)
          .mul(v)
          .sum(),
        difference.sum(),
        1e-6,
      );
    }
  });

  test(`${title} has the same gradients under jit, checkpoint and vmap`, () => {
    const [layer, xs] = [make(), draw(2)];
    const lengths = wg.tensor([LENGTHS, [4, 4, 3]], { dtype: 'int32' });
    const gradients = (loss) => (x, lengths) => wg.grad((m, x) => loss(m, x, lengths), { argnums: [0, 1] })(layer, x);
    const checkpointed = (m, x, lengths) => wg.checkpoint((x) => lossOf(m, x, lengths))(x);
    const compiled = own(wg.jit(gradients(lossOf)));
    const batched = wg.vmap(gradients(lossOf))(xs, lengths);
    for (const i of [0, 1]) {
      const args = [xs.select(0, i), lengths.select(0, i)];
      const expected = gradients(lossOf)(...args);
      assertSame(compiled(...args), expected);
      assertSame(gradients(checkpointed)(...args), expected);
      assertSame(
        wg.tree.map((leaf) => leaf.select(0, i), batched),
        expected,
      );
    }
  });
}

test('a loop over a cell is its layer', () => {
  for (const kind of ['LSTM', 'GRU', 'RNN']) {
    const [layer, cell] = [nn[kind], nn[`${kind}Cell`]].map((Class) => own(new Class(2, 3, { dtype })));
    for (const [name, weight] of Object.entries(cell.parameters())) weight.assign(layer[`${name}_l0`]);
    const x = wg.randn([5, 4, 2], { dtype });
    let state;
    for (let step = 0; step < 5; step++) state = cell.forward(x.select(0, step), state);
    assertSame(state, layer.forward(x)[1]);
  }
});

test('a tape has as many nodes for a long sequence as for a short one, and so has its backward pass', () => {
  const lstm = own(new nn.LSTM(2, 2));
  const nodes = (length) => {
    const tape = new wg.Tape();
    tape.run(() => wg.grad((m) => m.forward(wg.ones([length, 1, 2]))[0].sum())(lstm));
    return tape.operations().length;
  };
  assert.equal(nodes(200), nodes(2));
});

test('a compiled layer follows its weights', () => {
  const [gru, x] = [own(new nn.GRU(2, 3)), wg.randn([5, 1, 2])];
  const compiled = own(wg.jit((x) => gru.forward(x)));
  compiled(x);
  for (const weight of Object.values(gru.parameters())) weight.assign(weight.neg());
  assertClose(flat(compiled(x)), flat(gru.forward(x)));
});

test('a compiled layer looks up its products with a small embedding, which follow the weights', () => {
  const [embed, lstm] = [own(new nn.Embedding(40, 32)), own(new nn.LSTM(32, 9, { batchFirst: true }))];
  const ids = wg.randint(0, 40, [32, 32]);
  const run = (x) => flat(lstm.forward(x));
  // Only the first keeps each row of the embedding whole.
  const models = [(x) => x, (x) => x.transpose(1, 2), (x) => x.reshape([32, 16, 64]).transpose(0, 1).reshape(x.shape)];
  models.forEach((move, i) => {
    const eager = (ids) => run(move(embed.forward(ids)));
    const compiled = own(wg.jit(eager));
    assert.equal(/lookUp/.test(compiled.plan(ids)), i === 0);
    for (const weight of [embed.weight, lstm.weight_ih_l0, lstm.bias_hh_l0]) {
      weight.assign(weight.neg());
      assertClose(compiled(ids), eager(ids));
    }
    assertFails(() => compiled(ids.add(40)), 'Index', { op: 'embedding' });
  });
});

test('a batch may be empty, and a sequence without one has one length', () => {
  const lstm = own(new nn.LSTM(2, 3, { dtype }));
  const empty = wg.ones([5, 0, 2], { dtype });
  assert.deepEqual(lstm.forward(empty, null, { lengths: [] })[0].shape, [5, 0, 3]);
  assert.equal(
    flat(wg.grad((m) => lossOf(m, empty))(lstm))
      .norm()
      .item(),
    0,
  );
  const x = wg.randn([5, 2], { dtype });
  const lengths = wg.tensor(2, { dtype: 'int32' });
  assertSame(lstm.forward(x, null, { lengths })[1], lstm.forward(x.slice(0, 0, 2))[1]);
});

test('bad lengths are named, and in a compiled step they change nothing', () => {
  const [gru, x] = [own(new nn.GRU(2, 3)), wg.ones([4, 2, 2])];
  const ints = (values) => wg.tensor(values, { dtype: 'int32' });
  for (const [lengths, kind, cause] of [
    [[1, 5], 'Argument', /between 1 and 4.*example 1 is 5/],
    [ints([0, 1]), 'Argument', /between 1 and 4.*example 0 is 0/],
    [[0, 1], 'Argument', /each of lengths/],
    [[1, 2.5], 'Argument', /each of lengths/],
    [[1, 2 ** 32 + 1], 'Argument', /each of lengths/],
    [[[1, 2]], 'Argument', /each of lengths/],
    ['12', 'Argument', /lengths must be a tensor or an array/],
    [[1, 2, 3], 'Shape', /lengths must have the shape \[2\]/],
    [ints([[1, 2]]), 'Shape', /lengths must have the shape \[2\]/],
    [wg.tensor([1, 2]), 'DType', /lengths must be int32/],
  ])
    assertFails(() => gru.forward(x, null, { lengths }), kind, cause);
  assertFails(() => gru.forward(x, null, { length: [1, 2] }), 'Argument', /length/);
  assertFails(() => wg.vmap((lengths) => lossOf(gru, x, lengths))(ints([[1, 9]])), 'Argument', /is 9/);

  const adam = own(new wg.optim.Adam(gru.parameters()));
  const step = own(wg.jit((lengths) => adam.minimize(() => lossOf(gru, x, lengths))));
  step(ints([4, 1]));
  assertUnchanged([gru, adam], () => assertFails(() => step(ints([5, 1])), 'Argument', /example 0 is 5/));
});

test('a bad input to a cell is named', () => {
  const cell = own(new nn.LSTMCell(2, 3));
  assertFails(() => cell.forward(wg.ones([4, 1, 2])), 'Shape', /\[batch, 2\]/);
  assertFails(() => cell.forward(wg.ones([4, 2]), wg.ones([4, 3])), 'Argument', /\[h0, c0\]/);
  assertFails(
    () => cell.forward(wg.ones([2]), [wg.ones([3]), wg.ones([1, 3])]),
    'Shape',
    /c0 must have the shape \[3\]/,
  );
  assertFails(() => new nn.RNNCell(2, 3, { nonlinearity: 'gelu' }), 'Argument', /nonlinearity/);
});

class Tagger extends nn.Module {
  embed = new nn.Embedding(7, 5);
  lstm = new nn.LSTM(5, 6, { numLayers: 2, batchFirst: true, bidirectional: true });
  tag = new nn.Linear(12, 7);
  kind = new nn.Linear(6, 3);

  forward(tokens, lengths) {
    const [output, [h, c]] = this.lstm.forward(this.embed.forward(tokens), null, { lengths });
    return [this.tag.forward(output), this.kind.forward(h.select(0, -1).add(c.select(0, -2)))];
  }
}

const { tensors: run, cases: losses } = readFixture('padded-run');
for (const mode of ['eager', 'compiled']) {
  test(`a padded bidirectional LSTM follows PyTorch's losses, ${mode}`, () => {
    const model = own(new Tagger());
    model.loadStateDict(
      Object.fromEntries(Object.keys(model.parameters()).map((name) => [name, run[`model/${name}`]])),
    );
    const adam = own(new wg.optim.Adam(model.parameters(), { lr: 0.02 }));
    const eager = (tokens, lengths, tags, kinds) =>
      adam.minimize(() => {
        const [byToken, bySequence] = model.forward(tokens, lengths);
        return wg.crossEntropy(byToken.flatten(0, 1), tags.flatten()).add(wg.crossEntropy(bySequence, kinds));
      });
    const step = mode === 'eager' ? eager : own(wg.jit(eager));
    assert.equal(losses.length, 20);
    losses.forEach((loss, i) => {
      const ours = step(...[run.tokens, run.lengths, run.tags, run.kinds].map((t) => t.select(0, i % 2))).item();
      assert.ok(Math.abs(ours - loss) < 1e-4, `loss ${i} is ${ours}, not ${loss}`);
    });
  });
}

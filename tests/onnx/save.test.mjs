// What onnx.save writes of modules and functions, run in ONNX Runtime Web and loaded again.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { readModel } from '../../dist/onnx/protobuf.js';
import { getRandomState } from '../../dist/tensor/random.js';
import { assertSameTensors } from '../ops/harness/compare.mjs';
import { assertOutputs, checkedAtTheEnd, runInOrt } from './runtime.mjs';

await wg.init();
const { nn } = wg;
const save = checkedAtTheEnd(wg.onnx.save);
const OPEN = { dynamicBatch: true };

const floats =
  (...rest) =>
  (batch) => [wg.randn([batch, ...rest])];
const tokens = (length, count) => (batch) => [wg.randint(0, count, [batch, length])];
const both =
  (...draws) =>
  (batch) =>
    draws.flatMap((draw) => draw(batch));
const call = (model, inputs) => (model instanceof nn.Module ? model.eval().forward(...inputs) : model(...inputs));
const namesOf = (list) => list.map(({ name }) => name);
const dimsOf = ({ type }) => type.tensorType.shape.dim.map((dim) => dim.dimParam ?? dim.dimValue ?? null);

async function assertSaved(model, bytes, calls) {
  const results = await runInOrt(bytes, ...calls);
  const loaded = await wg.onnx.load(bytes);
  for (const [i, inputs] of calls.entries()) {
    const expected = wg.tree.leaves(call(model, inputs));
    assertOutputs(results[i], expected, 1e-4);
    assertSameTensors([loaded.forward(...inputs.flat())].flat(), expected, 'loaded again', 1e-4);
  }
}

/** Saves it for a batch of 4, and with the batch open from examples of 1 and of 4, which other dims here have too. */
function itSaves(name, make, draw, batches = [1, 2, 7]) {
  it(name, async () => {
    wg.manualSeed(1);
    const model = make();
    await assertSaved(model, save(model, draw(4)), [draw(4)]);
    const open = save(model, draw(4), OPEN);
    await assertSaved(model, open, batches.map(draw));
    assert.deepEqual(save(model, draw(batches[0]), OPEN), open);
  });
}

class Transformer extends nn.Module {
  table = new nn.Embedding(11, 8);
  positions = wg.parameter(wg.randn([6, 8]));
  encoder = new nn.TransformerEncoderLayer(8, 2, { dimFeedforward: 12, batchFirst: true, activation: 'gelu' });
  norm = new nn.RMSNorm(8);
  head = new nn.Linear(8, 11, { bias: false });

  constructor() {
    super();
    this.head.weight = this.table.weight;
  }

  forward(ids) {
    const [batch, length] = ids.shape;
    const x = this.table.forward(ids).add(this.positions.slice(0, 0, length));
    const h = this.encoder.forward(x, { isCausal: true });
    return this.head.forward(this.norm.forward(h).reshape([batch * length, 8]));
  }
}

const mlp = () => new nn.Sequential(new nn.Linear(4, 6), new nn.Tanh(), new nn.Dropout(0.5), new nn.Linear(6, 3));

function cnn() {
  const model = new nn.Sequential(
    new nn.Conv2d(2, 4, 3, { padding: 1 }),
    new nn.BatchNorm2d(4),
    new nn.ReLU(),
    new nn.MaxPool2d(2),
    new nn.Conv2d(4, 4, 2, { groups: 2, stride: 2 }),
    new nn.AdaptiveAvgPool2d(1),
    new nn.Flatten(),
    new nn.Linear(4, 3),
  );
  model.forward(wg.randn([5, 2, 9, 10]).add(1)); // which moves the running statistics
  return model;
}

describe('a saved layer gives the same outputs at any batch size', () => {
  const image = floats(4, 5, 6);
  const sequence = floats(4, 3);
  const LAYERS = [
    ['Conv1d', [4, 2, 2, { padding: 'same' }], sequence],
    ['Conv2d', [4, 2, 3, { padding: 1, paddingMode: 'reflect' }], image],
    ['Conv3d', [1, 2, 2], floats(1, 3, 4, 3)],
    ['ConvTranspose1d', [4, 2, 3, { stride: 2 }], sequence],
    ['ConvTranspose2d', [4, 2, 3, { stride: 2, padding: 1, outputPadding: 1 }], image],
    ['MaxPool1d', [2], sequence],
    ['MaxPool2d', [3, { stride: 2, ceilMode: true }], image],
    ['MaxPool3d', [2], floats(1, 3, 4, 3)],
    ['AvgPool2d', [2], image],
    ['AvgPool2d', [2, { ceilMode: true }], image],
    ['AdaptiveAvgPool2d', [[3, 4]], image],
    ['AdaptiveMaxPool2d', [[2, 4]], image],
    ['BatchNorm1d', [4], floats(4)],
    ['GroupNorm', [2, 4], image],
    ['InstanceNorm2d', [4, { affine: true }], image],
    ['LayerNorm', [[5, 6]], image],
    ['LocalResponseNorm', [2], image],
    ['PReLU', [], image],
    ['Upsample', [{ scaleFactor: 2 }], image],
    ['Upsample', [{ size: [7, 4], mode: 'bilinear' }], image],
    ['PixelShuffle', [2], image],
    ['Unfold', [2], image],
    ['LSTM', [3, 4, { batchFirst: true, numLayers: 2, bidirectional: true, projSize: 2 }], sequence],
    ['GRU', [3, 4, { batchFirst: true }], sequence],
    ['RNN', [3, 4, { batchFirst: true }], sequence],
    // Dim 0 of these is the time.
    ['LSTM', [3, 4], sequence],
    ['TransformerEncoderLayer', [4, 2, { dimFeedforward: 6 }], floats(3, 4)],
    ['LSTMCell', [4, 3], floats(4)],
  ];
  for (const [name, args, draw] of LAYERS)
    itSaves(`${name}(${JSON.stringify(args).slice(1, -1)})`, () => new nn[name](...args), draw);
  itSaves('an MLP', mlp, floats(4));
  itSaves('a CNN', cnn, floats(2, 9, 10));
  itSaves('a transformer with tied weights', () => new Transformer(), tokens(4, 11));
  itSaves(
    'a GRU with lengths',
    () => {
      const gru = new nn.GRU(3, 2, { batchFirst: true, bidirectional: true });
      return (x, lengths) => gru.forward(x, null, { lengths });
    },
    (batch) => [...sequence(batch), wg.randint(1, 5, [batch])],
  );
});

describe('a saved gradient', () => {
  const gradientOf = (make) => () => {
    const model = make().eval();
    return (x, labels) => wg.valueAndGrad((m) => wg.crossEntropy(m.forward(x), labels.flatten()))(model);
  };
  itSaves('of an MLP', gradientOf(mlp), both(floats(4), tokens(1, 3)));
  itSaves('of a CNN', gradientOf(cnn), both(floats(2, 9, 10), tokens(1, 3)));
  itSaves(
    'of a transformer',
    gradientOf(() => new Transformer()),
    both(tokens(4, 11), tokens(4, 11)),
  );
  itSaves(
    'of an LSTM',
    () => {
      const lstm = new nn.LSTM(3, 2, { batchFirst: true });
      return wg.grad((x) => lstm.forward(x)[0].square().mean());
    },
    floats(4, 3),
  );
  itSaves('for each example', () => wg.vmap(wg.grad((x) => x.sin().prod())), floats(4));
});

describe('saved control flow', () => {
  const scanned = (x) =>
    wg.scan((h, row) => [h.mul(0.5).add(row).tanh(), h.sum()], wg.zeros([4]), x, { reverse: true });
  const halved = (x) =>
    wg.whileLoop(
      (y) => y.abs().max().gt(0.1),
      (y) => y.mul(0.5),
      x,
      { maxSteps: 20 },
    );
  const branched = (x) =>
    wg.cond(
      x.sum().gt(0),
      () => x.mean(0).exp(),
      () => x.sum(0).neg(),
    );
  const cube = wg.customOp({ name: 'cube', forward: (x) => x.pow(3), backward: (g) => g });
  const FUNCTIONS = {
    scan: scanned,
    'scan with no rows': (x) => wg.scan((h) => [h.sin().add(x), h], x, null, { length: 3 }),
    cond: branched,
    whileLoop: halved,
    'cond in scan': (x) => wg.scan((h, row) => [h.add(branched(row.unsqueeze(0))), null], wg.ones([4]), x)[0],
    'the gradient of scan': wg.grad((x) => scanned(x)[0].sum()),
    'the gradient of cond': wg.grad((x) => branched(x).sum()),
    'the gradient of whileLoop': wg.grad((x) => halved(x).sum()),
    checkpoint: wg.grad((x) =>
      wg
        .checkpoint((y) => y.sin().mean(0))(x)
        .square()
        .sum(),
    ),
    customOp: (x) => cube(x),
    jit: wg.jit((x) => x.softmax(0)),
  };
  for (const [name, f] of Object.entries(FUNCTIONS)) itSaves(name, () => f, floats(4));

  it('stays a Scan, an If and a Loop', () => {
    const { graph } = readModel(save((x) => halved(branched(scanned(x)[0].unsqueeze(0))), [wg.ones([50, 4])]));
    assert.deepEqual(
      graph.node.map(({ opType }) => opType).filter((type) => /^(Scan|If|Loop)$/.test(type)),
      ['Scan', 'If', 'Loop'],
    );
  });

  it('does not cut a loop short at maxSteps', async () => {
    const x = wg.full([1], 2 ** 30);
    assert.throws(() => halved(x), { kind: 'Limit' });
    assertOutputs((await runInOrt(save(halved, [x]), [x]))[0], wg.full([1], 1 / 16));
  });
});

describe('an open batch', () => {
  const FUNCTIONS = {
    'a divisor': (x) => [x.sum().div(x.shape[0]), x.mul(1 / x.size), x.div(Math.sqrt(x.shape[0]))],
    'zeros and ranges': (x) => [wg.zeros([x.shape[0], 2]), wg.arange(x.shape[0]), wg.eye(x.shape[0])],
    'pairs of examples': (x) => x.matmul(x.t()).tril().flatten().mean(),
    'a joined batch': (x) => wg.cat([x, x.flip([0])]).slice(0, 1),
    'a repeat': (x) => x.repeat([2, 3]),
  };
  for (const [name, f] of Object.entries(FUNCTIONS)) itSaves(`is followed by ${name}`, () => f, floats(4));
  itSaves('is followed by a variance', () => wg.grad((x) => x.var(0).sum()), floats(4), [2, 3, 50]);

  it('has a size for each dim 0 that differs', async () => {
    const f = (a, b, scale) =>
      a
        .matmul(b.t())
        .flatten()
        .mul(scale)
        .div(a.shape[0] * b.shape[0]);
    const draw = (n, m) => [wg.randn([n, 3]), wg.randn([m, 3]), wg.tensor(2)];
    const bytes = save(f, draw(2, 5), OPEN);
    await assertSaved(f, bytes, [draw(6, 1), draw(3, 3)]);
    const { input, output } = readModel(bytes).graph;
    assert.deepEqual([...input, ...output].map(dimsOf), [['batch', 3], ['batch_1', 3], [], [null]]);
  });

  itSaves(
    'is followed by labels for each position',
    () => (x, labels) => wg.crossEntropy(x.flatten(0, 1), labels),
    (batch) => [wg.randn([batch, 2, 3]), wg.randint(0, 3, [2 * batch])],
  );
  itSaves(
    'is not that of a weight among the inputs',
    () => wg.grad((w, x) => x.matmul(w).tanh().mean()),
    (batch) => [wg.randn([3, 2]), wg.randn([batch, 3])],
  );

  it('has a size for each input that the function lets differ, though the examples agree', async () => {
    const f = (a, b, mask) => a.mul(mask).sum().div(a.shape[0]).add(b.sum().div(b.shape[0]));
    const draw = (n, m) => [n, m, n].map((batch) => wg.randn([batch, 3]));
    for (const batch of [1, 3]) {
      const bytes = save(f, draw(batch, batch), OPEN);
      await assertSaved(f, bytes, [draw(6, 1), draw(2, 5)]);
      assert.deepEqual(
        readModel(bytes).graph.input.map((info) => dimsOf(info)[0]),
        ['batch', 'batch_1', 'batch'],
      );
    }
  });

  it('is one size where no formula follows two', async () => {
    const f = (a, b) => a.sum().add(b.sum()).div(Math.min(a.shape[0], b.shape[0]));
    const draw = both(floats(3), floats(2));
    const bytes = save(f, draw(4), OPEN);
    await assertSaved(f, bytes, [draw(7)]);
    assert.deepEqual(
      readModel(bytes).graph.input.map((info) => dimsOf(info)[0]),
      ['batch', 'batch'],
    );
  });

  itSaves(
    'is not that of a weight whose dim 0 is the same as the batch',
    () => wg.grad((w, x, y) => x.matmul(w).sub(y).square().mean()),
    (batch) => [wg.randn([4, 2]), wg.randn([batch, 4]), wg.randn([batch, 2])],
  );

  it('takes a function that keeps a table from its first call', async () => {
    let table;
    const f = (x) => {
      table ??= wg.keep(wg.arange(3).sin());
      return x.add(table);
    };
    await assertSaved(f, save(f, floats(3)(4), OPEN), [floats(3)(2)]);
  });

  it('is refused where no formula follows it', () => {
    const labels = wg.tensor([0, 1, 2, 0]);
    const FAULTS = [
      [(x) => x.unbind(0).reduce((a, b) => a.add(b)), /other steps/],
      [(x) => (x.shape[0] === 4 ? x.sin() : x.cos()), /other steps/],
      [(x) => x.mul(Math.log(x.shape[0])), /no formula/],
      [(x) => x.slice(0, 0, 100).mean(), /no formula/],
      [(x) => x.slice(0, 0, x.shape[0] >> 1), /no formula/],
      [(x) => wg.tensor(Array.from({ length: x.shape[0] }, (_, i) => i * i)), /a constant has a shape/],
      [(x) => x.sum(1).add(labels), /fails for a batch/],
    ];
    for (const [f, message] of FAULTS)
      assert.throws(() => save(f, [wg.ones([4, 3])], OPEN), { kind: 'Trace', message });
  });
});

describe('the file', () => {
  it('has each parameter and buffer once, under its name', async () => {
    for (const [model, inputs] of [
      [cnn(), floats(2, 9, 10)(1)],
      [new Transformer(), tokens(4, 11)(1)],
    ]) {
      const bytes = save(model, inputs);
      const loaded = await wg.onnx.load(bytes);
      assert.deepEqual(Object.keys(loaded.parameters()).sort(), Object.keys(model.parameters()).sort());
      const statistics = Object.keys(model.buffers()).filter((name) => /running/.test(name));
      assert.deepEqual(Object.keys(loaded.buffers()), statistics);
      assert.ok(readModel(bytes).opsetImport[0].version >= 17);
    }
  });

  it('names its inputs and outputs, and flattens trees in order', async () => {
    const f = ({ a, b }, scale, c) => ({ total: a.add(b).mul(scale), parts: [c, c, wg.tensor([1, 2])] });
    const x = wg.tensor([1, 2]);
    const args = [{ a: x, b: x }, 3, wg.tensor([true])];
    const ends = (options) => {
      const { input, output } = readModel(save(f, args, options)).graph;
      return [namesOf(input), namesOf(output)];
    };
    assert.deepEqual(ends(), [
      ['a', 'b', 'input'],
      ['total', 'parts[0]', 'parts[1]', 'parts[2]'],
    ]);
    const [inputNames, outputNames] = [
      ['Add', 'constant', 'é'],
      ['a', 'b', 'Mul', 'd'],
    ];
    assert.deepEqual(ends({ inputNames, outputNames }), [inputNames, outputNames]);
    const others = [x, wg.tensor([5, 7]), wg.tensor([false])];
    const [outputs] = await runInOrt(save(f, args, { inputNames, outputNames }), others);
    assertOutputs(outputs, f({ a: x, b: others[1] }, 3, others[2]));
  });

  it('tells an example from a closure over it', async () => {
    const x = wg.tensor([1, 2]);
    const f = (y) => y.sub(x);
    await assertSaved(f, save(f, [x]), [[wg.tensor([10, 20])]]);
  });
});

describe('saving', () => {
  it('writes a module as in evaluation mode, and changes nothing', async () => {
    const model = new nn.Sequential(cnn(), new nn.Dropout(0.5), new nn.Dropout(0.5).eval());
    const inputs = floats(2, 9, 10)(3);
    const look = () => [
      Object.values(model.modules()).map(({ training }) => training),
      Object.values(model.stateDict()).map((x) => x.data()),
      getRandomState(),
    ];
    const before = wg.scope(look);
    const { tensors } = wg.memory();
    const bytes = save(model, inputs, OPEN);
    assert.throws(() => save(model, [inputs[0], inputs[0]]), { kind: 'Argument' });
    assert.equal(wg.memory().tensors, tensors);
    assert.deepEqual(look(), before);
    assert.ok(model.training);
    await assertSaved(model, bytes, [inputs]);
  });

  it('takes a function as it is, and leaves out a write that no output reads', async () => {
    const norm = new nn.BatchNorm2d(2);
    const f = (x) => norm.forward(x);
    const bytes = save(f, floats(2, 3, 3)(4), OPEN);
    assert.deepEqual(norm.running_mean.toArray(), [0, 0]);
    await assertSaved(f, bytes, [floats(2, 3, 3)(2)]);
  });

  it('refuses what a file cannot do, by name', () => {
    const [model, count] = [mlp(), wg.buffer(0)];
    const x = wg.ones([2, 4]);
    const FAULTS = [
      [(y) => model.forward(y), 'Format', /dropout draws random numbers/],
      [(y) => y.add(wg.randn([4])), 'Format', /randn draws random numbers/],
      [(y) => y.mul(count.assign(count.add(1))), 'Trace', /writes state/],
      [(y) => [y.mul(count), count.assign(1)][0], 'Trace', /writes state/],
      [(y) => wg.checkpoint((z) => z.cummax(0).values)(y), 'Format', /cummax needs cumargmax/],
      [(y) => y.to('float64').erf(), 'DType', /erf needs Erf/],
      [(y) => y.to('complex64').abs(), 'DType', /complex64/],
      [(y) => y.mul(y.sum().item()), 'Trace', /no values/],
      [() => 3, 'Argument', /must return a tensor/],
    ];
    for (const [f, kind, message] of FAULTS) assert.throws(() => save(f, [x]), { kind, message });
    assert.equal(count.item(), 0);
    assert.ok(save((y) => [y.cummax(0), y.sin()][1], [x]).length);
  });

  it('refuses bad arguments', () => {
    const x = wg.ones([2]);
    const CALLS = [
      [{}, [x]],
      [wg.sin, x],
      [wg.sin, [x], { inputNames: ['a', 'b'] }],
      [wg.sin, [x], { inputNames: ['a'], outputNames: ['a'] }],
      [wg.sin, [x], { outputNames: [''] }],
      [wg.sin, [x], { outputNames: 'y' }],
      [wg.sin, [x], { opset: 17 }],
    ];
    for (const args of CALLS) assert.throws(() => save(...args), { kind: 'Argument', op: 'onnx.save' });
    assert.throws(() => wg.grad((y) => save(wg.sin, [y]))(x), { kind: 'Trace' });
  });
});

// Each layer against PyTorch's, and what it does with bad input.
import assert from 'node:assert/strict';
import * as activations from '../../dist/nn/activations.js';
import * as distances from '../../dist/nn/distances.js';
import * as losses from '../../dist/nn/losses.js';
import { assertClose, assertFails, assertUnchanged, own, readFixture, revive, test, wg } from './support.mjs';

const { nn } = wg;
const cases = ['layers', 'images', 'recurrent']
  .map(readFixture)
  .flatMap(({ tensors, cases }) => cases.map((given, i) => ({ ...given, answer: tensors[i] })));

const optionalArgument = (options) => (Object.keys(options).length ? [options] : []);

cases.forEach(({ layer, args, options, training, shapes, answer, ...given }, i) => {
  for (const [dtype, tolerance] of Object.entries({ float64: 1e-10, float32: 1e-4 })) {
    test(`${i}: ${layer}(${JSON.stringify([...args, options])}) in ${dtype} has PyTorch's state, outputs and gradients`, () => {
      const { state, inputs, call } = revive(given, dtype);
      const names = Object.keys(state);
      const module = own(new nn[layer](...args, ...optionalArgument(names.length ? { ...options, dtype } : options)));
      assert.deepEqual(Object.keys(module.stateDict()), names);
      module.train(training).loadStateDict(state);

      const loss = (_, inputs) => {
        const outputs = wg.tree.leaves(module.forward(...inputs, ...optionalArgument(call)));
        const terms = outputs.map((output) => output.flatten().mul(wg.arange(output.size, { dtype }).cos()).sum());
        return [wg.stack(terms).sum(), wg.aux(outputs)];
      };
      const [[, outputs], gradients] = wg.valueAndGrad(loss, { argnums: [0, 1] })(module, inputs);
      const results = [...outputs.value, ...wg.tree.leaves(gradients), ...Object.values(module.buffers())];
      assert.deepEqual(
        results.map((result) => result.shape),
        shapes,
      );
      for (const output of outputs.value) assert.equal(output.dtype, dtype);
      assertClose(wg.cat(results.map((result) => result.flatten().to('float64'))), answer, tolerance);
    });
  }
});

test('every layer has a case, and refuses unknown options and surplus arguments', () => {
  const isLayer = (name) =>
    /^[A-Z]/.test(name) && !/^(Module|Sequential|Transformer(..coder|DecoderLayer))$/.test(name);
  // stacks.test.mjs has the transformer's other parts, and stateless.test.mjs those that only stand for an op.
  const elsewhere = ['Unflatten', ...Object.keys({ ...activations, ...distances, ...losses })];
  const layers = Object.keys(nn).filter((name) => isLayer(name) && !elsewhere.includes(name));
  for (const name of layers) {
    const { args, inputs } = cases.find(({ layer }) => layer === name) ?? assert.fail(`${name} has no case`);
    assertFails(() => new nn[name](...args, { inplace: true }), 'Argument', { op: name });
    assertFails(() => new nn[name](...args, undefined, undefined, 1), 'Argument', { op: name }, /surplus/);
    const module = own(new nn[name](...args));
    assertFails(() => module.forward(...revive(inputs, 'float32'), undefined, undefined, 1), 'Argument', /surplus/);
  }
});

test('a clone of each layer computes the same, with no part of the original', () => {
  for (const { layer, args, options, training, answer: _, ...given } of cases) {
    const { inputs, call } = revive(given, 'float32');
    const module = new nn[layer](...args, ...optionalArgument(options)).train(!training);
    const copy = own(module.clone()).train(training);
    const run = (module) => {
      wg.manualSeed(0);
      return wg.tree.leaves(module.forward(...inputs, ...optionalArgument(call))).map((output) => output.data());
    };
    const expected = run(module.train(training));
    module.train(!training).dispose();
    assert.deepEqual(run(copy), expected, layer);
  }
});

test('no layer reads a value, so each runs under vmap', () => {
  for (const { layer, args, options, answer: _, ...given } of cases) {
    const { inputs, call } = revive(given, 'float32');
    const module = own(new nn[layer](...args, ...optionalArgument(options))).eval();
    const f = (x) => wg.tree.leaves(module.forward(x, ...inputs.slice(1), ...optionalArgument(call)))[0];
    assertClose(
      wg
        .vmap(f)(wg.stack([inputs[0], inputs[0]]))
        .select(0, 1),
      f(inputs[0]),
      1e-4,
    );
  }
});

test('a bad argument to a constructor is named', () => {
  for (const [make, cause] of [
    [() => new nn.Linear(2), /outFeatures/],
    [() => new nn.Linear(2.5, 1), /inFeatures/],
    [() => new nn.Linear(2, 2, false), /options/],
    [() => new nn.Linear(2, 2, { dtype: 'int32' }), /dtype/],
    [() => new nn.Embedding(3, 2, { paddingIdx: 3 }), /paddingIdx/],
    [() => new nn.Conv2d(3, 4, 3, { groups: 2 }), /inChannels must be a multiple of groups/],
    [() => new nn.Conv2d(1, 1, [3, 3, 3]), /kernelSize/],
    [() => new nn.Conv1d(1, 1, 3, { padding: 'same', stride: 2 }), /stride of 1/],
    [() => new nn.Conv1d(1, 1, 3, { padding: 'full' }), /padding/],
    [() => new nn.ConvTranspose2d(1, 1, 3, { stride: 0 }), /stride/],
    [() => new nn.MaxPool2d(2, 2), /options/],
    [() => new nn.Dropout(1.5), /p must/],
    [() => new nn.LayerNorm([]), /normalizedShape/],
    [() => new nn.GroupNorm(3, 4), /4 channels/],
    [() => new nn.BatchNorm1d(2, { momentum: 2 }), /momentum/],
    [() => new nn.MultiheadAttention(5, 2), /2 heads/],
    [() => new nn.TransformerEncoderLayer(4, 2, { activation: 'swish' }), /activation/],
    [() => new nn.LSTM(2, 2, { projSize: 2 }), /projSize/],
    [() => new nn.GRU(2, 2, { numLayers: 0 }), /numLayers/],
    [() => new nn.Sequential([new nn.ReLU()]), /module/],
  ])
    assertFails(make, 'Argument', cause);
});

test('a constructor that fails half way leaves no state, and draws no random number', () => {
  const next = wg.rand([2]).data();
  wg.manualSeed(1);
  assertFails(() => new nn.TransformerEncoderLayer(4, 2, { dimFeedforward: 2 ** 30 }), 'Limit');
  assertFails(() => new nn.MultiheadAttention(4, 2, { vdim: 2 ** 30 }), 'Limit');
  assertFails(() => new nn.LSTM(1, 2 ** 14), 'Limit');
  assert.deepEqual(wg.rand([2]).data(), next);
});

test('a bad input to a layer is named', () => {
  const x = wg.ones([3, 2, 4]);
  const attention = own(new nn.MultiheadAttention(4, 2));
  assertFails(() => attention.forward(x), 'Argument', /key must be a tensor/);
  assertFails(() => attention.forward(x, wg.ones([3, 1, 4]), wg.ones([3, 1, 4])), 'Shape', /\[S, batch, 4\]/);
  assertFails(() => attention.forward(x, x, x, { attnMask: wg.ones([3, 2]) }), 'Shape', /\[3, 3\] or \[4, 3, 3\]/);
  assertFails(() => attention.forward(x, x, x, { keyPaddingMask: wg.ones([3, 2]) }), 'Shape', /\[2, 3\]/);
  assertFails(() => attention.forward(x, x, x, { attnMask: wg.ones([3, 3], { dtype: 'int32' }) }), 'DType');
  const lstm = own(new nn.LSTM(4, 5));
  assertFails(() => lstm.forward(wg.ones([3, 2, 1])), 'Shape', /\[length, batch, 4\]/);
  assertFails(() => lstm.forward(wg.ones([0, 2, 4])), 'Shape', /length above 0/);
  assertFails(() => lstm.forward(x, wg.ones([1, 2, 5])), 'Argument', /\[h0, c0\]/);
  assertFails(
    () => lstm.forward(x, [wg.ones([1, 2, 5]), wg.ones([2, 5])]),
    'Shape',
    /c0 must have the shape \[1, 2, 5\]/,
  );
  const mirrored = own(new nn.Conv1d(2, 1, 3, { padding: 4, paddingMode: 'reflect' }));
  assertFails(() => mirrored.forward(x), 'Shape', /too small for reflect/);
  assertFails(() => own(new nn.Embedding(3, 2)).forward(wg.tensor([1])), 'DType');
  assertFails(() => own(new nn.Embedding(3, 2)).forward([3]), 'Index');
  const norm = own(new nn.BatchNorm1d(2));
  assertUnchanged([norm], () => {
    assertFails(() => norm.forward(wg.ones([2, 2, 2, 2])), 'Shape', /2 or 3 dims/);
    assertFails(() => norm.forward(wg.ones([1, 2])), 'Shape', /more than one value/);
    assertFails(() => wg.vmap((row) => norm.forward(row))(wg.ones([3, 2, 2])), 'Trace');
  });
});

test('dropout drops its share in training', () => {
  const y = new nn.Dropout(0.25).forward(wg.ones([10_000]));
  assertClose(y.eq(0).to('float32').mean(), 0.25, 0.02);
  assertClose(y.max(), 4 / 3);
});

test('an embedding takes plain arrays and uint8, and its padding row starts as zeros', () => {
  const table = own(new nn.Embedding(300, 2, { paddingIdx: 257 }));
  assert.deepEqual(
    table
      .forward([[257]])
      .abs()
      .toArray(),
    [[[0, 0]]],
  );
  const { weight } = wg.grad((m) => m.forward(wg.tensor(Uint8Array.of(1))).sum())(table);
  assert.deepEqual(weight.select(0, 1).toArray(), [1, 1]);
});

test('maxNorm shortens the rows that are looked up, in the weight, and no gradient goes through that', () => {
  for (const transform of [(f) => f, wg.jit]) {
    const table = own(new nn.Embedding(3, 2, { maxNorm: 1, scaleGradByFreq: true }));
    table.weight.assign(
      wg.tensor([
        [3, 4],
        [0.3, 0.4],
        [6, 8],
      ]),
    );
    const [value, { weight }] = transform(() => wg.valueAndGrad((m) => m.forward([[0, 1, 0]]).sum())(table))();
    assertClose(value, 3.5);
    assertClose(table.weight, [
      [0.6, 0.8],
      [0.3, 0.4],
      [6, 8],
    ]);
    assertClose(weight, [
      [1, 1],
      [1, 1],
      [0, 0],
    ]);
  }
});

test('isCausal needs no mask beside it', () => {
  const attention = own(new nn.MultiheadAttention(4, 2));
  const x = wg.randn([3, 2, 4]);
  const [expected] = attention.forward(x, x, x, { attnMask: wg.ones([3, 3], { dtype: 'bool' }).triu(1) });
  for (const needWeights of [true, false])
    assertClose(attention.forward(x, x, x, { isCausal: true, needWeights })[0], expected);
});

test("the size of a long LSTM's backward pass grows little faster than its length", () => {
  const lstm = own(new nn.LSTM(2, 2));
  const elementsMade = (length) => {
    const tape = new wg.Tape();
    tape.run(() => wg.grad((m) => m.forward(wg.ones([length, 1, 2]))[0].sum())(lstm));
    return tape.operations().reduce((total, { output }) => total + output.size, 0);
  };
  assert.ok(elementsMade(1024) < 12 * elementsMade(128));
});

test('batch norm under checkpoint counts a batch once', () => {
  const [plain, replayed] = [0, 1].map(() => own(new nn.BatchNorm1d(2, { momentum: null })));
  const x = wg.randn([4, 2]);
  plain.forward(x);
  wg.grad(wg.checkpoint((x) => replayed.forward(x).sin().sum()))(x);
  for (const [name, value] of Object.entries(plain.buffers())) assertClose(replayed[name], value);
});

test('a sequence that is all padding gives finite outputs and gradients', () => {
  const x = wg.randn([3, 2, 4]);
  const padded = wg
    .tensor([
      [0, 0, 1],
      [1, 1, 1],
    ])
    .to('bool');
  const assertFinite = (tree) => {
    for (const tensor of wg.tree.leaves(tree)) assert.ok(tensor.isfinite().all().item());
  };
  const masks = [-Infinity, -3.4e38].map((low) => wg.zeros([2, 3]).maskedFill(padded, low));
  for (const mask of [padded, ...masks]) {
    for (const dropout of [0, 0.5]) {
      const attention = own(new nn.MultiheadAttention(4, 2, { dropout }));
      const block = own(new nn.TransformerEncoderLayer(4, 2, { dropout, dimFeedforward: 4 }));
      for (const compile of [(f) => f, wg.jit]) {
        const check = (model, run) => assertFinite(compile(() => wg.valueAndGrad(() => run().square().sum())(model))());
        for (const isCausal of [false, true]) {
          const attend = (needWeights) => attention.forward(x, x, x, { keyPaddingMask: mask, isCausal, needWeights });
          check(attention, () => attend(false)[0]);
          check(attention, () => wg.cat(attend(true).map((part) => part.flatten())));
          check(block, () => block.forward(x, { srcKeyPaddingMask: mask, isCausal }));
        }
      }
    }
  }
  const attention = own(new nn.MultiheadAttention(4, 2));
  const attend = (needWeights) => attention.forward(x, x, x, { keyPaddingMask: padded, needWeights });
  assertClose(attend(true)[1].sum(-1), [
    [1, 1, 1],
    [0, 0, 0],
  ]);
  const [slow, fused] = [true, false].map((needWeights) =>
    wg.grad(() => attend(needWeights)[0].square().sum())(attention),
  );
  assertClose(slow.in_proj_weight, fused.in_proj_weight.toArray());
});

test('an argument that is out of place shows the call', () => {
  assertFails(
    () => new nn.Conv2d(3, 3, 3, 2, 1),
    'Argument',
    /given 2. The call is new Conv2d\(inChannels, outChannels, kernelSize, { stride, .*padding/,
  );
  assertFails(() => new nn.Conv2d(3, 3, { stride: 2 }), 'Argument', /in the place of kernelSize. The call is/);
  assertFails(() => new nn.Dropout({ p: 0.1 }), 'Argument', /The call is new Dropout\(p\)$/);
  assertFails(() => new wg.optim.Adam(0.01), 'Argument', /The call is new Adam\(parameters, { lr, /);
  const isMade = ([name, Kind]) =>
    /^[A-Z]/.test(name) && typeof Kind === 'function' && !/^(Module|Sequential|Optimizer|FusedOptimizer)$/.test(name);
  const kinds = Object.entries({ ...nn, ...wg.optim }).filter(isMade);
  assert.ok(kinds.length > 30);
  for (const [name, Kind] of kinds)
    assertFails(() => new Kind(name in nn ? 2 : [], 2, 2, 2, 2), 'Argument', new RegExp(`The call is new ${name}\\(`));
  const x = wg.ones([3, 4]);
  assertFails(
    () => own(new nn.MultiheadAttention(4, 2)).forward(x, x, x, x),
    'Argument',
    /forward\(query, key, value, { keyPaddingMask/,
  );
});

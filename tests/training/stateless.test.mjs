// The modules that stand for an activation or a loss give what their ops give.
import assert from 'node:assert/strict';
import { own, test, wg } from './support.mjs';

const { nn } = wg;
const ramp = () => wg.linspace(-7, 7, 12).reshape([3, 4]);

const ACTIVATIONS = {
  ReLU6: ['relu6'],
  Hardsigmoid: ['hardsigmoid'],
  Hardswish: ['hardswish'],
  LogSigmoid: ['logsigmoid'],
  Mish: ['mish'],
  SELU: ['selu'],
  Softsign: ['softsign'],
  Tanhshrink: ['tanhshrink'],
  Hardtanh: ['hardtanh', { minVal: -2, maxVal: 3 }],
  CELU: ['celu', { alpha: 2 }],
  Softshrink: ['softshrink', { lambd: 2 }],
  Hardshrink: ['hardshrink', { lambd: 2 }],
  Softmin: ['softmin', { dim: 0 }],
  GLU: ['glu', { dim: 1 }],
};

for (const [name, [op, settings]] of Object.entries(ACTIVATIONS)) {
  test(`${name} is ${op}, with its settings left out, by position or by name`, () => {
    const x = ramp();
    for (const args of settings ? [[], [settings], Object.values(settings)] : [[]])
      assert.deepEqual(new nn[name](...args).forward(x).toArray(), wg[op](x, ...args).toArray());
    assert.throws(() => new nn[name](1, 2, 3), { kind: 'Argument', op: name });
  });
}

test('an activation checks its settings when it is made', () => {
  assert.deepEqual(new nn.Threshold(1, 9).forward(wg.tensor([1, 2])).toArray(), [9, 2]);
  assert.throws(() => new nn.Threshold(1), { kind: 'Argument', message: /value/ });
  assert.throws(() => new nn.Hardtanh(1, 0), { kind: 'Argument', message: /maxVal/ });
  assert.throws(() => new nn.CELU(1, { alpha: 1 }), { kind: 'Argument', message: /twice/ });
});

test('PReLU learns a slope for each channel', () => {
  const layer = own(new nn.PReLU(2, { init: 0.5 }));
  const x = wg.tensor([
    [-2, 3],
    [-4, -6],
  ]);
  assert.deepEqual(layer.forward(x).toArray(), [
    [-1, 3],
    [-2, -3],
  ]);
  assert.deepEqual(
    wg
      .grad((model) => model.forward(x).sum())(layer)
      .weight.toArray(),
    [-6, -6],
  );
  assert.deepEqual(own(new nn.PReLU()).stateDict().weight.toArray(), [0.25]);
});

test('Dropout2d drops whole channels, in training only', () => {
  const layer = new nn.Dropout2d(0.5);
  const x = wg.ones([8, 8, 2, 2]);
  assert.deepEqual(new Set(layer.forward(x).sum([2, 3]).data()), new Set([0, 8]));
  assert.deepEqual(layer.eval().forward(x).data(), x.data());
});

const pair = () => [ramp().sigmoid(), ramp().cos().abs()];
const labelled = () => [ramp(), [0, 3, 1]];
const weight = () => wg.tensor([1, 2, 3, 4]);

const LOSSES = {
  MSELoss: ['mseLoss', pair, () => ({ weight: weight() })],
  L1Loss: ['l1Loss', pair, () => ({})],
  HuberLoss: ['huberLoss', pair, () => ({ delta: 0.1 })],
  SmoothL1Loss: ['smoothL1Loss', pair, () => ({ beta: 0.1 })],
  KLDivLoss: ['klDiv', pair, () => ({ reduction: 'batchmean', logTarget: true })],
  BCELoss: ['binaryCrossEntropy', pair, () => ({ weight: weight() })],
  BCEWithLogitsLoss: ['binaryCrossEntropyWithLogits', pair, () => ({ weight: weight(), posWeight: weight() })],
  NLLLoss: ['nllLoss', labelled, () => ({ ignoreIndex: 3 })],
  CrossEntropyLoss: ['crossEntropy', labelled, () => ({ weight: weight(), labelSmoothing: 0.1 })],
  PoissonNLLLoss: ['poissonNllLoss', pair, () => ({ logInput: false, full: true, eps: 0.1 })],
  GaussianNLLLoss: ['gaussianNllLoss', () => [...pair(), 0.2], () => ({ full: true, eps: 0.5 })],
  MarginRankingLoss: ['marginRankingLoss', () => [...pair(), ramp().sign()], () => ({ margin: 0.5 })],
  TripletMarginLoss: ['tripletMarginLoss', () => [...pair(), ramp()], () => ({ margin: 30, p: 1, swap: true })],
  CosineEmbeddingLoss: ['cosineEmbeddingLoss', () => [...pair(), [1, -1, -1]], () => ({ margin: 0.2 })],
};

for (const [name, [op, inputs, settings]] of Object.entries(LOSSES)) {
  test(`${name} is ${op}, with the same defaults and options`, () => {
    const args = inputs();
    for (const options of [{}, { reduction: 'none', ...settings() }])
      assert.deepEqual(
        own(new nn[name](options))
          .forward(...args)
          .toArray(),
        wg[op](...args, options).toArray(),
      );
    assert.throws(() => new nn[name]({ reduction: 'max' }), { kind: 'Argument', op: name });
    assert.throws(() => new nn[name]().forward(...args, 1), { kind: 'Argument', op: name });
  });
}

test("a loss's weights are a buffer, which outlives the scope that it was made in", () => {
  const loss = own(wg.scope(() => new nn.NLLLoss({ weight: weight(), reduction: 'sum' })));
  assert.deepEqual(Object.keys(loss.stateDict()), ['weight']);
  assert.equal(loss.forward(wg.ones([1, 4]), [2]).item(), -3);
});

test('each of them can be cloned', () => {
  const modules = [
    ...Object.keys(ACTIVATIONS).map((name) => [new nn[name](), [ramp()]]),
    ...Object.entries(LOSSES).map(([name, [, inputs, settings]]) => [new nn[name](settings()), inputs()]),
    ...[new nn.Threshold(1, 9), new nn.PReLU(4), new nn.Dropout2d()].map((module) => [module, [ramp()]]),
  ];
  for (const [module, args] of modules) {
    const copy = own(module.clone()).eval();
    const expected = module.eval().forward(...args);
    module.train().dispose();
    assert.deepEqual(copy.forward(...args).data(), expected.data());
  }
});

test('Unflatten, CosineSimilarity and PairwiseDistance take their settings, and can be cloned', () => {
  const [a, b] = [wg.tensor([[3, 4]]), wg.tensor([[6, 0]])];
  const run = (module, ...args) =>
    module
      .clone()
      .forward(...args)
      .toArray();
  assert.deepEqual(run(new nn.Unflatten(1, [-1, 1]), a), [[[3], [4]]]);
  assert.ok(Math.abs(run(new nn.CosineSimilarity(), a, b)[0] - 0.6) < 1e-6);
  assert.deepEqual(run(new nn.CosineSimilarity({ dim: 0 }), a, b), [1, 0]);
  assert.deepEqual(run(new nn.PairwiseDistance({ eps: 0 }), a, b), [5]);
  assert.deepEqual(run(new nn.PairwiseDistance(Infinity, { eps: 0, keepdim: true }), a, b), [[4]]);
  assert.throws(() => new nn.Unflatten(1, 2), { kind: 'Argument', message: /unflattenedSize/ });
  for (const [op, args] of Object.entries({ Unflatten: [1, [2]], CosineSimilarity: [], PairwiseDistance: [] })) {
    assert.throws(() => new nn[op](...args, { inplace: true }), { kind: 'Argument', op });
    assert.throws(() => new nn[op](...args).forward(a, b, 1), { kind: 'Argument', op, message: /surplus/ });
  }
});

// The kernels that jit picks for convolutions, against eager code in float64.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { alwaysTune } from '../../dist/compile/codegen.js';
import { spillNow } from '../../dist/spill/sweep.js';
import { held, tidyTest } from './support.mjs';

const { nn } = wg;
alwaysTune(true);

/** Every element agrees to a share of the largest, and what is not finite is the same. */
function assertAgrees(found, expected, what = '', tolerance = 2e-5) {
  const leaves = wg.tree.leaves(expected);
  wg.tree.leaves(found).forEach((tensor, leaf) => {
    assert.deepEqual(tensor.shape, leaves[leaf].shape, what);
    const wanted = leaves[leaf].data();
    const largest = wanted.reduce(
      (most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most),
      1,
    );
    tensor.data().forEach((value, i) => {
      if (!Object.is(value, wanted[i]) && !(Math.abs(value - wanted[i]) <= tolerance * largest))
        assert.fail(`${what}: element ${i} of result ${leaf} is ${value}, not ${wanted[i]}`);
    });
  });
}

/** For a test with state, which a scope does not free. */
const scopedTest = (name, body) =>
  test(name, (t) => {
    wg.manualSeed(1);
    wg.scope(() => body(t));
  });

const widened = (tensors) => tensors.map((tensor) => tensor.to('float64'));

/** `f` and its gradients, for a cotangent that differs from place to place. */
const withGradients =
  (f) =>
  (...inputs) => {
    const [y, pullback] = wg.vjp(f, ...inputs);
    return [y, ...pullback(wg.arange(y.size).remainder(7).sub(3).to(y.dtype).reshape(y.shape))];
  };

function check(what, f, shapes, kernels) {
  const inputs = shapes.map((shape) => wg.randn(shape));
  const compiled = wg.jit(f);
  assertAgrees(compiled(...inputs), f(...widened(inputs)), what);
  for (const kernel of kernels) assert.match(compiled.plan(), new RegExp(kernel), what);
  return compiled.plan();
}

const ALL = ['Output', 'Input', 'Weight'];
const LAYERS = {
  pointwise: ['patches', [3, 9, 7, 5], [11, 9, 1, 1], {}],
  'pointwise, in blocks': ['patches', [2, 9, 23, 19], [11, 9, 1, 1], {}],
  'pointwise, with a stride': ['patches', [3, 9, 7, 6], [11, 9, 1, 1], { stride: 2 }],
  stem: ['patches', [2, 3, 33, 30], [24, 3, 7, 7], { stride: 2, padding: 3 }],
  dilated: ['patches', [2, 7, 11, 9], [10, 7, 3, 2], { dilation: [2, 3], padding: [2, 0] }],
  'even, with the same size': ['patches', [2, 8, 6, 7], [8, 8, 4, 2], { padding: 'same' }],
  'few pixels': ['patches', [1, 12, 3, 2], [40, 12, 3, 3], { padding: 1 }],
  depthwise: ['depthwise', [3, 20, 7, 9], [20, 1, 3, 3], { groups: 20, padding: 1 }],
  'depthwise, with a stride': ['depthwise', [2, 36, 8, 9], [36, 1, 5, 5], { groups: 36, padding: 2, stride: 2 }],
  winograd: ['winograd', [3, 20, 17, 14], [24, 20, 3, 3], { padding: 1 }],
  'winograd, in blocks': ['winograd', [2, 16, 30, 27], [28, 16, 3, 3], { padding: [0, 2] }],
};

tidyTest('each method gives the values and gradients of a convolution', () => {
  for (const [name, [method, x, w, options]] of Object.entries(LAYERS)) {
    const f = withGradients((x, w, b) => wg.conv2d(x, w, b, options));
    check(
      name,
      f,
      [x, w, [w[0]]],
      ALL.map((role) => method + role),
    );
  }
});

tidyTest('so it does of a transposed one, and in one dimension', () => {
  const up = (x, w, b) => wg.convTranspose2d(x, w, b, { stride: 2, padding: 1, outputPadding: 1 }).relu();
  check('transposed', withGradients(up), [[2, 9, 5, 4], [9, 10, 3, 3], [10]], ['patchesInput']);
  const same = (x, w, b) => wg.convTranspose2d(x, w.mul(0.05), b, { padding: 1 }).add(x).tanh();
  check('transposed, with an epilogue', same, [[4, 20, 16, 12], [20, 20, 3, 3], [20]], ['winogradInput']);
  const line = (x, w, g) => wg.batchNorm(wg.conv1d(x, w), null, null, g, g, { training: true }).tanh();
  check('conv1d', withGradients(line), [[3, 9, 21], [12, 9, 5], [12]], ['patchesOutput', 'moments']);
});

tidyTest('a max pool keeps the layout, with the winners that it has without jit', () => {
  // Rounding makes ties, and the root of a negative number is NaN.
  const spoilt = { ties: (y) => y.detach().round().add(y.sub(y.detach())), NaN: (y) => y.add(9).sqrt() };
  for (const [size, options] of [
    [2, {}],
    [3, { stride: 2, padding: 1 }],
    [[2, 3], { stride: 1, dilation: [3, 2] }],
    [[3, 1], { stride: 2, dilation: [1, 2 ** 30], ceilMode: true }],
  ])
    for (const [name, spoil] of Object.entries(spoilt)) {
      const f = withGradients((x, w, shift) => wg.maxPool2d(spoil(wg.conv2d(x, w).add(shift)), size, options));
      const inputs = [
        [3, 9, 8, 7],
        [12, 9, 1, 1],
        [3, 12, 8, 7],
      ].map((shape) => wg.randn(shape).mul(1.5).round());
      const compiled = wg.jit(f);
      assertAgrees(compiled(...inputs), f(...inputs), `${size} ${name}`);
      assert.equal(compiled.plan().match(/poolChannels/g).length, 2);
    }
});

scopedTest('any sequence of element-wise ops after a convolution keeps its meaning', () => {
  const AFTER = {
    relu: (y) => y.relu(),
    floor: (y) => y.clamp(0.5),
    ceiling: (y) => y.clamp(null, -0.25),
    tanh: (y) => y.tanh(),
    residual: (y, { x }) => x.add(y),
    itself: (y) => y.add(y),
    'taken from': (y, { each }) => each.sub(y),
    shifted: (y, { each }) => y.sub(each),
    scaled: (y, { each }) => y.mul(each),
    halved: (y) => y.mul(0.5),
    'by column': (y, { each }) => y.add(each.flatten()),
    'by example': (y, { x }) => y.add(x.mean([2, 3], { keepdim: true })),
    masked: (y, { x }) => wg.where(x.gt(0), y, 2),
    turned: (y) => y.permute([0, 3, 1, 2]),
  };
  const state = [wg.parameter(wg.randn([8, 8, 3, 3]).mul(0.1)), wg.parameter(wg.randn([8, 1, 1]))];
  const x = wg.randn([2, 8, 8, 8]);
  const names = Object.keys(AFTER);
  names.forEach((first, i) => {
    names.forEach((second, j) => {
      const steps = [first, second, names[(3 * i + 5 * j) % names.length]];
      const f = (x, w, each) =>
        steps.reduce((y, step) => AFTER[step](y, { x, each }), x.conv2d(w, null, { padding: 1 }));
      wg.scope(() => assertAgrees(wg.jit((x) => f(x, ...state))(x), f(...widened([x, ...state])), steps.join()));
    });
  });
});

class Block extends nn.Module {
  body = new nn.Sequential(
    ...[new nn.Conv2d(16, 32, 1), new nn.BatchNorm2d(32), new nn.ReLU()],
    ...[new nn.Conv2d(32, 32, 3, { padding: 1, groups: 32, bias: false }), new nn.BatchNorm2d(32), new nn.SiLU()],
    ...[new nn.Conv2d(32, 16, 3, { padding: 1, bias: false }), new nn.BatchNorm2d(16)],
  );

  forward(x) {
    return this.body.forward(x).add(x).clamp(-1, 2);
  }
}
const images = () => wg.randn([3, 16, 16, 12]);

scopedTest('in evaluation a block is three kernels, whose weights stay live', () => {
  const [model, x] = [new Block(), images()];
  const forward = wg.jit((x) => model.forward(x));
  const sgd = new wg.optim.SGD(model.parameters(), { lr: 0.5 });
  const step = () => sgd.minimize(() => model.forward(x).square().mean());
  const [compiledStep, first] = [wg.jit(step), model.stateDict()];
  const [weight, variance] = [model.parameters()['body.6.weight'], model.buffers()['body.4.running_var']];
  const double = wg.jit(() => void weight.assign(weight.mul(2)));
  const changes = {
    nothing: () => {},
    'running statistics': () => model.train().forward(x),
    'an eager step': step,
    'a second one, in place': step,
    'a compiled step': compiledStep,
    'a second compiled step': compiledStep,
    'an assignment to a buffer': () => variance.assign(variance.add(1)),
    'a compiled assignment': double,
    'a second compiled assignment': double,
    'a state dict': () => model.loadStateDict(first),
  };
  let previous = wg.zeros([]);
  for (const [name, change] of Object.entries(changes)) {
    wg.scope(() => void change());
    model.eval();
    spillNow([...Object.values(model.parameters()), x]);
    const found = forward(x);
    assertAgrees(found, model.forward(x), name);
    assert.ok(found.sub(previous).abs().max().item() > 1e-3, `${name} changed nothing`);
    previous = found;
  }
  const kernels = [...forward.plan().matchAll(/ = (\w+)\(/g)].map((match) => match[1]);
  assert.deepEqual(kernels, ['reshape', 'patchesOutput', 'depthwiseOutput', 'winogradOutput', 'write']);

  wg.scope(() => void forward(x));
  const before = held();
  assert.deepEqual(
    wg
      .profile(() => forward(x).dispose())
      .ops.map(({ op }) => op)
      .sort(),
    [...new Set(kernels)].sort(),
  );
  assert.deepEqual(held(), before);
});

scopedTest('a compiled step of training follows the eager one, with its running statistics', () => {
  const x = images();
  const [eager, compiled] = [(f) => f, wg.jit].map((compile) => {
    wg.manualSeed(2);
    const model = new Block();
    const sgd = new wg.optim.SGD(model.parameters(), { lr: 0.1 });
    const step = compile((x) => sgd.minimize(() => model.forward(x).square().mean()));
    const losses = [step(x), step(x), step(x)];
    if (step.plan) assert.doesNotMatch(step.plan(), /standardise|conv[OIW]/);
    return [losses, model.stateDict()];
  });
  assertAgrees(compiled, eager);
});

tidyTest('batch normalisation keeps its digits beside a large mean, and other norms are left alone', () => {
  const NORMS = {
    batch: (y, g) => wg.batchNorm(y, null, null, g, g, { training: true }).clamp(-1, 1.5),
    'batch, of a reshaped image': (y, g) => wg.batchNorm(y.reshape([2, 12, 30]), null, null, g, g, { training: true }),
    'batch, across other channels': (y) =>
      wg.batchNorm(y.reshape([2, 6, 60]), null, null, null, null, { training: true }),
    group: (y, g) => wg.groupNorm(y, 3, g, g),
    layer: (y, g) => wg.layerNorm(y.permute([0, 2, 3, 1]), [12], g, g).permute([0, 3, 1, 2]),
    'by hand': (y) =>
      y
        .sub(y.mean([0, 2, 3], { keepdim: true }))
        .square()
        .sum([0, 2, 3]),
    'by hand, about another mean': (y) =>
      y
        .sub(y.mul(2).mean([0, 2, 3], { keepdim: true }))
        .square()
        .sum([0, 2, 3]),
  };
  for (const [name, norm] of Object.entries(NORMS)) {
    const f = withGradients((x, w, g) => norm(x.conv2d(w).add(10), g));
    check(name, f, [[2, 8, 5, 6], [12, 8, 1, 1], [12]], ['patchesOutput']);
  }
});

scopedTest(
  'they hold under vmap, checkpoint, scan and higher derivatives, and for aliased or constant operands',
  () => {
    const layer = (x, w) =>
      wg.batchNorm(x.conv2d(w.mul(0.1), null, { padding: 1 }), null, null, null, null, { training: true }).tanh();
    const loss = (x, w) => layer(x, w).mul(x).mean();
    const [x, w] = [
      [2, 16, 16, 16],
      [16, 16, 3, 3],
    ];
    check(
      'vmap',
      wg.vmap(
        withGradients((x, w) => x.conv2d(w, null, { padding: 1 })),
        { inAxes: [0, null] },
      ),
      [[3, ...x], w],
      ['winograd'],
    );
    check('checkpoint', withGradients(wg.checkpoint((x, w) => layer(layer(x, w), w))), [x, w], ['winogradWeight']);
    check('jvp of grad', (x, w) => wg.jvp((v) => wg.grad((u) => loss(x, u))(v), [w], [w]), [x, w], ['winograd']);
    check(
      'grad of grad',
      withGradients((x, w) => wg.grad((u) => loss(x, u))(w)),
      [x, w],
      ['winograd'],
    );
    const looped = (x, w) => wg.scan((h) => [layer(h, w), null], x, null, { length: 3 })[0];
    check('scan', withGradients(looped), [x, w], ['winograd']);
    check(
      'aliased',
      withGradients((x) => x.conv2d(x)),
      [[9, 9, 3, 2]],
      ['patches'],
    );

    const [constant, weight] = [wg.randn(x), wg.parameter(wg.randn(w))];
    const ofState = wg.jit(() => constant.conv2d(weight).mul(3));
    for (let round = 0; round < 2; round++, weight.assign(weight.neg()))
      assertAgrees(ofState(), constant.conv2d(weight).mul(3), 'a constant image');
    check('a constant filter', (y) => y.conv2d(constant.to(y.dtype).reshape([32, 16, 4, 4])).mul(2), [x], ['patches']);
  },
);

tidyTest("a NaN or an infinity reaches no more pixels than it does without Winograd's method", () => {
  const w = wg.randn([16, 16, 3, 3]);
  const f = withGradients((x) => x.conv2d(w, null, { padding: 1 }).square());
  const compiled = wg.jit(f);
  for (const special of [Number.NaN, Number.POSITIVE_INFINITY]) {
    const x = wg.randn([2, 16, 16, 16]).maskedFill(
      wg
        .arange(8192)
        .eq(4096 + 88)
        .reshape([2, 16, 16, 16]),
      special,
    );
    assertAgrees(compiled(x), f(x), String(special));
  }
  assert.match(compiled.plan(), /winogradOutput.*winogradInput/s);
});

scopedTest("a plan keeps the core's kernels where the others would be slower", (t) => {
  alwaysTune(false);
  t.after(() => alwaysTune(true));
  const pair = (x, w) => x.conv2d(w, null, { padding: 1 }).tanh().conv2d(w, null, { padding: 1 });
  const depthwise = (x, w) => x.conv2d(w, null, { groups: 32 });
  for (const [name, f, x, w, isTuned] of [
    ['few channels', pair, [2, 8, 32, 32], [8, 8, 3, 3], false],
    ['many channels', pair, [2, 48, 16, 16], [48, 48, 3, 3], true],
    ['a cheap layer between two changes of layout', depthwise, [2, 32, 32, 32], [32, 1, 3, 3], false],
    ['the same on a small map', depthwise, [8, 32, 4, 4], [32, 1, 3, 3], true],
  ])
    for (const g of [f, withGradients(f)])
      assert.equal(/convOutput/.test(check(name, (x, w) => g(x, w.mul(0.05)), [x, w], [])), !isTuned, name);

  const [norm, weight, x] = [new nn.BatchNorm2d(8), wg.parameter(wg.randn([8, 8, 3, 3])), wg.randn([2, 8, 32, 32])];
  const compiled = wg.jit((x) => norm.forward(x.conv2d(weight)));
  compiled(x);
  assert.match(compiled.plan(), /convOutput/);
  assertAgrees(norm.buffers().running_mean, x.conv2d(weight).mean([0, 2, 3]).mul(0.1), 'its writes to state');
});

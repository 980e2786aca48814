// What a loaded model is: its inputs, its weights, its modes, and the options of load.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { held, refuses } from '../io/helpers.mjs';
import {
  attribute,
  external,
  field,
  graph,
  join,
  localFunction,
  longs,
  model,
  node,
  raw,
  scalar,
  tensor,
  value,
  varint,
  weight,
} from './make.mjs';
import { assertNear, noisy, runtimeOf } from './oracle.mjs';

const load = (description, options) => wg.onnx.load(model(description), options);
const namesIn = (record) => Object.keys(record).sort();
const ints = (values) => wg.tensor(values, { dtype: 'int32' });

const NETWORK = {
  inputs: [value('x', ['batch', 2, null, 4])],
  outputs: [value('y', ['batch', 5])],
  nodes: [
    'c = Conv x conv.weight',
    'n = BatchNormalization c scale shift mean variance',
    'r = Relu n',
    'd = Dropout r ratio',
    'p = GlobalAveragePool d',
    's = Shape p',
    'first = Slice s zero one',
    node('shape = Concat first rest', { axis: 0 }),
    'features = Reshape p shape',
    node('head = Constant', { value: { t: weight('', [3, 5]) } }),
    'y = MatMul features head',
  ],
  tensors: [
    weight('conv.weight', [3, 2, 1, 1]),
    ...['scale', 'shift', 'mean'].map((name) => weight(name, [3])),
    tensor('variance', [3], [1, 2, 3]),
    scalar('ratio', 0.5),
    longs('zero', [0]),
    longs('one', [1]),
    longs('rest', [-1]),
  ],
};

test('a model describes itself', async () => {
  const net = await load(NETWORK);
  assert.ok(net instanceof wg.nn.Module && !net.training);
  assert.deepEqual(net.inputs, [{ name: 'x', shape: ['batch', 2, null, 4], dtype: 'float32' }]);
  assert.deepEqual(net.outputs, [{ name: 'y', shape: ['batch', 5], dtype: 'float32' }]);
  assert.deepEqual(namesIn(net.parameters()), ['conv.weight', 'head', 'scale', 'shift']);
  assert.deepEqual(namesIn(net.buffers()), ['mean', 'variance']);
  assert.deepEqual(net.values()[1], { name: 'n', op: 'BatchNormalization' });
  assert.match(
    net.summary(),
    /input x: float32 \[batch, 2, \?, 4]\noutput y: .*conv\.weight +\[3, 2, 1, 1].*27 parameters/s,
  );
});

test('a model with open dims runs under every transform, at any shape', async () => {
  const [net, runtime] = [await load(NETWORK), await runtimeOf(model(NETWORK))];
  const f = (x) => net.forward(x);
  const compiled = wg.jit(f);
  for (const x of [noisy([1, 2, 3, 4]), noisy([3, 2, 5, 4])]) {
    const [y] = await runtime(x);
    for (const run of [f, compiled, wg.checkpoint(f)]) assertNear(run(x), y);
    assertNear(wg.vmap(f)(wg.stack([x, x])), wg.stack([y, y]));
    const slope = (run) => (x) => Object.values(wg.grad(() => run(x).square().sum())(net));
    for (const run of [wg.jit(slope(f)), slope(wg.checkpoint(f))]) assertNear(run(x), slope(f)(x));
  }
  assert.ok(wg.gradcheck(f, [noisy([1, 2, 3, 4])]).ok);
});

test('train() switches batch norms and dropout, in a compiled function too', async () => {
  const net = await load(NETWORK, { outputs: ['n', 'r', 'd'] });
  const [x, mean] = [noisy([4, 2, 3, 4]), net.buffers().mean.data()];
  const compiled = wg.jit((x) => net.forward(x));
  const [, r, d] = compiled(x);
  assertNear(d, r, 0);
  assert.deepEqual(net.buffers().mean.data(), mean);
  net.train();
  const [n, kept, dropped] = compiled(x);
  assertNear(n.mean([0, 2, 3]), net.parameters().shift);
  assert.notDeepEqual(net.buffers().mean.data(), mean);
  assert.deepEqual(new Set(dropped.div(kept).maskedSelect(kept.gt(0)).data()), new Set([0, 2]));
});

test('it is a module like any other', async () => {
  const [net, x] = [await load(NETWORK), noisy([2, 2, 3, 4])];
  const [y, state, copy] = [net.forward(x), net.stateDict(), net.clone()];
  const doubled = { head: state.head.mul(2) };
  assertNear(wg.nn.functionalCall(net, doubled, x), y.mul(2));
  copy.loadStateDict({ ...state, ...doubled });
  assertNear([net.forward(x), copy.forward(x)], [y, y.mul(2)]);
  assertNear(
    wg.grad(({ head }) => wg.nn.functionalCall(net, { head }, x).sum())(doubled).head,
    wg.grad((m) => m.forward(x).sum())(net).head,
  );
  copy.dispose();
  assert.ok(Object.values(net.freeze().parameters()).every(({ requiresGrad }) => !requiresGrad));
  assert.deepEqual(namesIn(new wg.nn.Sequential(net).buffers()), ['0.mean', '0.variance']);
  const wide = net.to('float64').forward(x.to('float64'));
  assert.equal(wide.dtype, 'float64');
  assertNear(wide, y);
});

test('a cast follows a model into float64', async () => {
  const net = await load({
    inputs: [value('x', [2], 'int64')],
    nodes: [node('f = Cast x', { to: 1 }), 'y = MatMul w f'],
    tensors: [weight('w', [2, 2])],
  });
  const y = net.forward(ints([3, 4]));
  const wide = net.to('float64').forward(ints([3, 4]));
  assert.equal(wide.dtype, 'float64');
  assertNear(wide, y);
});

test('a weight may have any name', async () => {
  const names = ['__proto__', 'constructor', 'forward', 'inputs', 'training'];
  const net = await load({
    nodes: [`y = Sum x ${names.join(' ')}`],
    tensors: names.map((name) => tensor(name, [2], [2, 3])),
  });
  assert.deepEqual(Object.keys(net.clone().stateDict()), names);
  assert.deepEqual(net.forward(wg.zeros([2])).toArray(), [10, 15]);
});

test('inputs come by position or by name, and are checked', async () => {
  const net = await load({
    inputs: [value('table', [3, 'width']), value('ids', [null], 'int64'), 'w'],
    outputs: ['y', 'table'],
    nodes: ['rows = Gather table ids', 'y = Mul rows w'],
    tensors: [scalar('w', 2)],
  });
  const [table, ids] = [noisy([3, 2]), ints([2])];
  assert.deepEqual(
    net.inputs.map(({ dtype }) => dtype),
    ['float32', 'int32'],
  );
  for (const outputs of [net.forward(table, ids), net.forward({ ids, table })])
    assertNear(outputs, [table.slice(0, 2).mul(2), table]);
  await refuses(() => net.forward(table), 'Argument', /"ids" is missing. The inputs are "table", "ids"/);
  await refuses(() => net.forward(table, ids, ids), 'Argument', /3 arguments/);
  await refuses(() => net.forward({ table, ids, mask: ids }), 'Argument', /no input "mask"/);
  await refuses(() => net.forward(table, [2]), 'Argument', /"ids" must be a tensor/);
  await refuses(() => net.forward(table, table), 'DType', /"ids" must be int32 \[\?], but is float32/);
  const [short, outside] = [noisy([2, 2]), ints([7])];
  await refuses(() => net.forward(short, ids), 'Shape', /must be float32 \[3, width], but is float32 \[2, 2]/);
  await refuses(() => net.forward(table, outside), 'Index', /in the Gather node that gives "rows"/);
});

test('scalars, masks and what steers shapes stay constants', async () => {
  const net = await load({
    nodes: [
      'a = Mul x half',
      'b = Add a causal',
      'c = Mul b triangle',
      'd = Div c six',
      'twice = Mul scales two',
      'e = Resize d - twice',
      'f = MatMul e identity',
      'g = MatMul f column',
      'h = Add g bias',
      'turned = Transpose free',
      'y = Add h turned',
    ],
    tensors: [
      scalar('half', 0.5),
      tensor('causal', [2, 2], [0, -Infinity, 0, 0]),
      tensor('triangle', [2, 2], [1, 0, 1, 1]),
      tensor('six', [1], [6]),
      tensor('scales', [2], [1, 0.5]),
      tensor('two', [2], [2, 2]),
      tensor('identity', [2, 2], [1, 0, 0, 1]),
      weight('column', [2, 1]),
      tensor('bias', [1], [0]),
      tensor('free', [1, 4], [0, 0, 0, 0]),
    ],
  });
  assert.deepEqual(namesIn(net.stateDict()), ['bias', 'column', 'free', 'identity']);
  assert.deepEqual(wg.jit((x) => net.forward(x))(wg.ones([2, 2])).shape, [4, 1]);
});

test('weights that PyTorch stored once for being equal are trained apart', async () => {
  const alias = (line, name) => join(node(line), field(3, name));
  const file = model({
    nodes: [
      alias('variance = Identity scale', 'Identity_0'),
      alias('gain = Identity scale', 'Identity_1'),
      'n = BatchNormalization x scale shift shift variance',
      'y = Mul n gain',
    ],
    tensors: [tensor('scale', [2], [1, 1]), tensor('shift', [2], [0, 0])],
  });
  const net = await wg.onnx.load(join(file, field(2, 'pytorch')));
  assert.deepEqual([net.parameters(), net.buffers()].map(namesIn), [
    ['gain', 'scale', 'shift'],
    ['shift_1', 'variance'],
  ]);
  net.train().forward(noisy([4, 2]));
  net.parameters().gain.assign(3);
  assert.deepEqual(
    [net.parameters().scale.toArray(), net.parameters().shift.toArray()],
    [
      [1, 1],
      [0, 0],
    ],
  );
});

test('outputs cuts the graph, and what lies beyond does not count', async () => {
  const file = {
    ...NETWORK,
    inputs: [...NETWORK.inputs, value('extra', [1])],
    outputs: ['z'],
    nodes: [...NETWORK.nodes, 'z = Mystery y extra far'],
    tensors: [...NETWORK.tensors, external('far', [2], { location: 'lost.bin' })],
  };
  const net = await load(file, { outputs: ['features', 'c', 's'] });
  assert.deepEqual(net.outputs, [
    { name: 'features', shape: ['batch', 3], dtype: 'float32' },
    { name: 'c', shape: ['batch', 3, null, 4], dtype: 'float32' },
    { name: 's', shape: [4], dtype: 'int32' },
  ]);
  assert.deepEqual(namesIn(net.parameters()), ['conv.weight', 'scale', 'shift']);
  const [x, whole] = [noisy([2, 2, 3, 4]), await load(NETWORK)];
  assertNear(net.forward(x)[0].matmul(whole.parameters().head), whole.forward(x));
  await refuses(() => load(file, { outputs: ['c', 'nowhere'] }), 'Argument', /no value "nowhere"/);
  await refuses(() => load(file, { outputs: 'c' }), 'Argument', /outputs must be an array/);
});

test('external data is found by key, and by nothing else', async () => {
  const from = (location, entries) => ({
    nodes: ['y = Add x w'],
    tensors: [external('w', [2], { location, ...entries })],
  });
  const bytes = join(Buffer.alloc(3), raw([5, 7]));
  for (const name of ['../weights.bin', '__proto__', 'toString']) {
    const net = await load(from(name, { offset: 3, length: 8 }), { externalData: { [name]: bytes } });
    assert.deepEqual(net.parameters().w.toArray(), [5, 7]);
    await refuses(() => load(from(name)), 'Format', new RegExp(`"${name}".*externalData`));
  }
  const externalData = { a: bytes };
  for (const entries of [
    { offset: 4 },
    { offset: -1 },
    { offset: 'x' },
    { offset: 0.5 },
    { length: 4 },
    { length: 1e12 },
  ])
    await refuses(() => load(from('a', entries), { externalData }), 'Format', /"w"/);
});

test('elements load from every field that can hold them, and the file is not kept', async () => {
  const packed = (values) => join(values.map(varint));
  const cases = [
    ['float', { 4: raw([1.5, -2]) }, [1.5, -2]],
    ['float', { 4: [raw([1.5]), raw([-2])] }, [1.5, -2]],
    ['double', { 10: raw([0.1, 2], 'double') }, [0.1, 2]],
    ['float16', { 9: raw([0x3e00, 0xc000], 'float16') }, [1.5, -2]],
    ['float16', { 5: packed([0x3e00, 0xc000]) }, [1.5, -2]],
    ['bfloat16', { 5: [0x3fc0, 0xc000] }, [1.5, -2]],
    ['int8', { 5: packed([-128, 127]) }, [-128, 127]],
    ['int4', { 9: raw([0x7e], 'int4') }, [-2, 7]],
    ['bool', { 5: [0, 1] }, [false, true]],
    ['int32', { 9: raw([-7, 9], 'int32') }, [-7, 9]],
    ['int64', { 7: packed([-(2 ** 31), 2 ** 31 - 1]) }, [-(2 ** 31), 2 ** 31 - 1]],
    ['int64', { 7: [-(2n ** 63n), 2n ** 63n - 1n] }, [-(2 ** 31), 2 ** 31 - 1]],
  ];
  for (const [type, fields, expected] of cases) {
    const file = model({ inputs: [], nodes: ['y = Identity w'], tensors: [tensor('w', [2], [], type, fields)] });
    const net = await wg.onnx.load(file);
    file.fill(0);
    net.forward().dispose();
    assert.deepEqual(net.forward().toArray(), expected, type);
    assert.equal(net.forward().dtype, net.outputs[0].dtype);
  }
});

test('an int64 that does not fit is an error, unless it marks an end', async () => {
  const using = (line, big) =>
    load({ inputs: [value('x', [3], 'int64')], nodes: [line], tensors: [longs('one', [1]), longs('big', [big])] });
  for (const big of [2n ** 63n - 1n, 2n ** 40n]) {
    assert.deepEqual((await using('y = Slice x one big', big)).forward(ints([1, 2, 3])).toArray(), [2, 3]);
    await refuses(() => using('y = Add x big', big), 'Format', /"big" holds \d+, which does not fit int32/);
  }
  await refuses(() => using('y = Equal x big', 2 ** 31), 'Format', /holds 2147483648/);
});

test('every op that is not supported is named, with the opset', async () => {
  const branch = { g: graph({ nodes: ['b = Inner x'], outputs: ['b'] }) };
  const nodes = [
    'a = com.microsoft:Gelu x',
    'c = toString a',
    node('y = If c', { then_branch: branch, else_branch: branch }),
  ];
  await refuses(() => load({ nodes, opset: 13 }), 'Format', /opset 13.*: Inner, com.microsoft.Gelu, toString$/);
});

test('functions are inlined, with their attributes, and nodes may come in any order', async () => {
  const leaky = localFunction('Leaky', {
    nodes: [
      node('w = Constant', { value: { t: tensor('', [2], [2, 3]) } }),
      node('a = LeakyRelu x', { alpha: { ref: 'slope' } }),
      'y = Mul a w',
    ],
    defaults: [attribute('slope', { f: 0.5 })],
  });
  const twice = localFunction('Twice', {
    nodes: ['a = local:Leaky x', node('y = local:Leaky a', { slope: { ref: 'last' } })],
  });
  const net = await load({
    nodes: ['y = Neg a', node('a = local:Twice x', { last: { f: 0.25 } })],
    functions: [leaky, twice],
  });
  assert.deepEqual(net.forward(wg.tensor([-8, 1])).toArray(), [4, -9]);
  assert.equal(Object.keys(net.parameters()).length, 1);
});

test('loading takes the memory of the weights, and running frees each value after its last use', async () => {
  const size = 2 ** 16;
  const nodes = Array.from({ length: 40 }, (_, i) => `v${i + 1} = ${i % 4 ? `Add v${i} w` : `Identity v${i}`}`);
  const file = model({ inputs: ['v0'], outputs: ['v40'], nodes, tensors: [weight('w', [size])] });
  const x = wg.zeros([size]);
  const peakOf = async (act) => {
    const before = wg.memory().bytes;
    wg.resetPeakMemory();
    return [await act(), (wg.memory().peakBytes - before) / (4 * size)];
  };
  const before = held();
  const [net, loading] = await peakOf(() => wg.onnx.load(file));
  const [y, running] = await peakOf(() => net.forward(x));
  assert.ok(loading < 1.1 && running < 2.1, `${loading}, ${running}`);
  wg.scope(() => assertNear(y, net.parameters().w.mul(30)));
  for (const owned of [y, net]) owned.dispose();
  assert.deepEqual(held(), before);
});

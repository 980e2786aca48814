// What ONNX Runtime Web cannot judge: its missing operators and opsets, training, int32's limits, and refusals.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { KINDS } from '../../../dist/onnx/ops/index.js';
import { ONNX_PAGE, withCurrentTables } from '../../../scripts/lib/op-tables.mjs';
import { graph, longs, message, model, node, scalar as scalarTensor, value } from '../make.mjs';
import { assertNear, runtimeOf } from '../oracle.mjs';
import { calls } from './calls.mjs';
import {
  describeCall,
  floats,
  int,
  ints,
  list,
  modelOf,
  pick,
  scalar,
  seed,
  shape,
  stored,
  tensorsOf,
  times,
} from './harness.mjs';

await wg.init();

const given = (data, dims = [data.length], type = 'float') => ({ dims, type, data });
const longInput = (...data) => given(data, undefined, 'int64');

async function run(op, inputs, attributes, rest) {
  const call = { op, inputs, attributes, ...rest };
  return (await wg.onnx.load(modelOf(call))).forward(...tensorsOf(call));
}

const valuesOf = async (...call) => (await run(...call)).toArray();

test('the table in docs/onnx.md is current', () => {
  const page = fs.readFileSync(ONNX_PAGE, 'utf8').replaceAll('\r\n', '\n');
  assert.match(page, /`LayerNormalization`/);
  assert.ok(page === withCurrentTables(page), 'It is stale. Run npm run update:ops');
});

test('every operator is drawn, or is tested here', () => {
  const here = fs.readFileSync(new URL(import.meta.url), 'utf8');
  const names = Object.values(KINDS).flatMap(Object.keys);
  assert.deepEqual(
    names.filter((name) => !calls[name] && !here.includes(`'${name}'`)),
    [],
  );
});

test('the forms of opsets 1 to 6', async () => {
  const [x, old] = [given([1, -2, 3, -4], [2, 2]), { opset: 1 }];
  const flat = async (...call) => (await valuesOf(...call, old)).flat(3);
  assert.deepEqual(await flat('Add', [x, given([10, 20])], { broadcast: 1, axis: 0 }), [11, 8, 23, 16]);
  assert.deepEqual(await flat('Add', [x, given([10, 20])], { broadcast: 1, consumed_inputs: [0] }), [11, 18, 13, 16]);
  assert.deepEqual(await flat('Cast', [given([1.5, -1.5])], { to: 'INT32' }), [1, -1]);
  assert.deepEqual(await flat('Concat', [x, x], {}), [1, -2, 1, -2, 3, -4, 3, -4]);
  assert.deepEqual(await flat('Pad', [given([1])], { paddings: [1, 2], value: { f: 7 } }), [7, 1, 7, 7]);
  assert.deepEqual(await flat('PRelu', [given(x.data, [1, 2, 2]), given([2, 3])], {}), [1, -4, 3, -12]);
  assert.deepEqual(await flat('Tile', [x, scalar(2), scalar(1)], {}), [1, -2, 1, -2, 3, -4, 3, -4]);
  const scales = { height_scale: { f: 1 }, width_scale: { f: 2 } };
  assert.deepEqual(await flat('Upsample', [given([1, 2], [1, 1, 1, 2])], scales), [1, 1, 2, 2]);
  assert.deepEqual(await valuesOf('Reshape', [x], { shape: [0, 1, -1] }, old), [[[1, -2]], [[3, -4]]]);
});

test('gated activations, and a causal convolution that carries its state', async () => {
  const inputs = [floats([3]), floats([3])];
  const [a, b] = tensorsOf({ inputs });
  assertNear(await run('Swish', [inputs[0]]), a.mul(a.sigmoid()));
  assertNear(await run('SwiGLU', inputs, { alpha: { f: 0.5 } }), a.mul(a.div(2).sigmoid()).mul(b));
  const operands = [given([3, 4], [1, 1, 2]), given([1, 10, 100], [1, 1, 3]), given([0.5])];
  const conv = async (...past) =>
    (await run('CausalConvWithState', [...operands, ...past], {}, { outputs: 2 })).map((y) => [...y.data()]);
  assert.deepEqual(await conv(), [
    [300.5, 430.5],
    [3, 4],
  ]);
  assert.deepEqual(await conv(given([1, 2], [1, 1, 2])), [
    [321.5, 432.5],
    [3, 4],
  ]);
});

test('linear attention is causal attention with no softmax, and the delta rule overwrites what a key holds', async () => {
  const [heads, inputs] = [{ q_num_heads: 1, kv_num_heads: 1 }, times(3, () => floats([2, 3, 4]))];
  const [q, k, v] = tensorsOf({ inputs });
  assertNear(
    await run('LinearAttention', inputs, { ...heads, update_rule: 'linear' }),
    q.matmul(k.mT).tril().matmul(v).div(2),
  );
  const steps = (...data) => given(data, [1, 2, 1]);
  const recall = [steps(1, 1), steps(1, 1), steps(8, 3), undefined, steps(0, Math.log(0.5)), steps(1, 0.25)];
  assertNear(await run('LinearAttention', recall, heads), wg.tensor([[[8], [4 + (3 - 4) / 4]]]));
});

test('a recurrent layer with the batch first gives the same, transposed', async () => {
  const weights = [floats([2, 8, 3]), floats([2, 8, 2])];
  const [x, h0] = [floats([4, 5, 3]), floats([2, 5, 2])];
  const turned = (input) =>
    given(
      [
        ...tensorsOf({ inputs: [input] })[0]
          .transpose(0, 1)
          .data(),
      ],
      input.dims.with(0, 5).with(1, input.dims[0]),
    );
  const lstm = (input, state, layout) =>
    run(
      'LSTM',
      [input, ...weights, undefined, undefined, state],
      { direction: 'bidirectional', layout },
      { outputs: 3 },
    );
  const [y, ...lasts] = await lstm(x, h0, 0);
  assertNear(await lstm(turned(x), turned(h0), 1), [y.movedim(2, 0), ...lasts.map((last) => last.transpose(0, 1))]);
});

test('random operators have their distributions, and draw afresh under jit', async () => {
  wg.manualSeed(1);
  const size = 4000;
  const [normal, uniform] = [
    { mean: { f: 3 }, scale: { f: 2 } },
    { low: { f: 1 }, high: { f: 4 } },
  ];
  const like = [given(Array(size).fill(0.25))];
  for (const [op, inputs, attributes, mean, variance] of [
    ['RandomNormal', [], { ...normal, shape: [size] }, 3, 4],
    ['RandomNormalLike', like, normal, 3, 4],
    ['RandomUniform', [], { ...uniform, shape: [size] }, 2.5, 0.75],
    ['RandomUniformLike', like, uniform, 2.5, 0.75],
    ['Bernoulli', like, {}, 0.25, 0.1875],
    ['Multinomial', [given([Math.log(3), 0], [1, 2])], { sample_size: size }, 0.25, 0.1875],
  ]) {
    const net = await wg.onnx.load(modelOf({ op, inputs, attributes }));
    const draw = wg.jit(() => net.forward(...tensorsOf({ inputs })).to('float32'));
    const y = draw();
    assertNear([y.mean(), y.var()], [wg.tensor(mean), wg.tensor(variance)], 0.1);
    assert.notDeepEqual(draw().data(), y.data());
  }
});

test("the module's mode switches batch norm and dropout, however they were exported", async () => {
  for (const isForTraining of [0, 1]) {
    const inputs = [floats([4, 2, 3]), ...times(4, () => stored(floats([2], 0.5, 2)))];
    const attributes = { momentum: { f: 0.75 }, training_mode: isForTraining };
    const net = await wg.onnx.load(
      modelOf({ op: 'BatchNormalization', inputs, attributes, outputs: isForTraining ? 3 : 1 }),
    );
    const [x, weight, bias, mean, variance] = inputs.map(({ data, dims }) => wg.buffer(data, { shape: dims }));
    const compiled = wg.jit((input) => [net.forward(input)].flat()[0]);
    for (const training of [false, true, true, false]) {
      net.train(training);
      assertNear(compiled(x), wg.batchNorm(x, mean, variance, weight, bias, { training, momentum: 0.25 }));
    }

    const ones = [given(Array(99).fill(1)), scalar(0.75, 'float'), scalar(isForTraining, 'bool')];
    const dropout = await wg.onnx.load(modelOf({ op: 'Dropout', inputs: ones, outputs: 2 }));
    assert.deepEqual(
      dropout
        .forward(wg.ones([99]))[0]
        .unique()
        .toArray(),
      [1],
    );
    const [y, mask] = dropout.train().forward(wg.ones([99]));
    assert.deepEqual(y.unique().toArray(), [0, 4]);
    assertNear(y, mask.mul(4).to('float32'));
  }
  const asked = await run('Dropout', [given(Array(99).fill(1)), undefined, given([1], [], 'bool')]);
  assert.deepEqual(asked.unique().toArray(), [0, 2]);
});

test('ReLU6 has no slope at its corners, as in PyTorch', async () => {
  const net = await wg.onnx.load(
    modelOf({ op: 'Clip', inputs: [floats([3]), scalar(0, 'float'), scalar(6, 'float')] }),
  );
  assert.deepEqual(
    wg
      .grad((x) => net.forward(x).sum())(wg.tensor([0, 3, 6]))
      .toArray(),
    [0, 1, 0],
  );
});

test('an int64 that int32 cannot hold is an error, eagerly and under jit', async () => {
  for (const [op, inputs, attributes] of [
    ['Add', [longInput(2 ** 30), longInput(2 ** 30)]],
    ['Sub', [longInput(-(2 ** 31)), longInput(1)]],
    ['Sub', [longInput(0), longInput(-(2 ** 31))]],
    ['Mul', [longInput(2 ** 16), longInput(2 ** 16)]],
    ['Pow', [longInput(2), longInput(63)]],
    ['ReduceSum', [longInput(2 ** 30, 2 ** 30)]],
    ['MatMul', [longInput(2 ** 16), longInput(2 ** 16)]],
    ['Gemm', times(2, () => given([2 ** 16], [1, 1], 'int64'))],
    ['Einsum', times(3, () => longInput(2 ** 30)), { equation: 'i,i,i->i' }],
    ['ScatterElements', [longInput(2 ** 30), longInput(0), longInput(2 ** 30)], { reduction: 'add' }],
    ['Cast', [given([2 ** 31])], { to: 7 }],
    ['Cast', [given([-3e9])], { to: 7 }],
  ]) {
    const net = await wg.onnx.load(modelOf({ op, inputs, attributes }));
    const forward = (...xs) => net.forward(...xs);
    for (const f of [forward, wg.jit(forward)]) assert.throws(() => f(...tensorsOf({ inputs })), { kind: 'DType' }, op);
  }
  assert.equal(await valuesOf('MatMul', [longInput(2 ** 15, 3), longInput(2 ** 15, -1)]), 2 ** 30 - 3);
  assert.deepEqual(await valuesOf('Sub', [longInput(-1), longInput(-(2 ** 31))]), [2 ** 31 - 1]);
  assert.deepEqual(await valuesOf('Cast', [given([2 ** 63, -(2 ** 63), -2.5])], { to: 7 }), [
    2 ** 31 - 1,
    -(2 ** 31),
    -2,
  ]);
});

test('a long DFT, which no matrix could hold, is that of wg.fft', async () => {
  for (const [length, n, parts, attributes, f] of [
    [48000, 48000, 1, { onesided: 1 }, wg.fft.rfft],
    [600, 2 * 521, 2, {}, wg.fft.fft],
    [1100, 1024, 2, { inverse: 1 }, wg.fft.ifft],
  ]) {
    const nodes = [node('y = DFT x n', attributes)];
    const net = await wg.onnx.load(model({ nodes, tensors: [scalarTensor('n', n, 'int64')] }));
    const x = wg.randn([2, length, parts]);
    assertNear(net.forward(x), wg.viewAsReal(f(parts > 1 ? wg.viewAsComplex(x) : x.squeeze(2), { n })));
  }
});

test('a cast to half precision rounds as a file of that type does, and passes the gradient', async () => {
  const ties = times(4096, (i) => (1 + i / 4096) * pick(1, -4, 2 ** -14, 2 ** -17, 2 ** 15));
  const inputs = [
    given([...ties, ...times(300, (i) => 1.1 * 2 ** (i - 160)), 65519.99, 65520, 3.4e38, -Infinity, NaN, 0]),
  ];
  const [x] = tensorsOf({ inputs });
  for (const [dtype, to] of Object.entries({ float16: 10, bfloat16: 16 })) {
    const net = await wg.onnx.load(modelOf({ op: 'Cast', inputs, attributes: { to } }));
    const wanted = wg.io.loadSafetensors(wg.io.saveSafetensors({ x }, {}, { dtype })).tensors.x.data();
    const forward = (input) => net.forward(input);
    for (const f of [forward, wg.jit(forward)]) assert.deepEqual(f(x).data(), wanted);
    assert.deepEqual(
      wg
        .grad((input) => forward(input).sum())(x)
        .unique()
        .toArray(),
      [1],
    );
  }
});

test('shape arithmetic stays known inside a branch, on values from outside it', async () => {
  const branch = (name, op) => ({
    g: graph({
      nodes: [
        `${name}1 = Mul turned one`,
        `${name}2 = Reshape x ${name}1`,
        `${name}3 = Reshape ${name}2 odd`,
        `${name} = ${op} ${name}3`,
      ],
      outputs: [name],
    }),
  });
  const net = await wg.onnx.load(
    model({
      inputs: ['x', value('c', [], 'bool')],
      tensors: [
        scalarTensor('one', 1, 'int64'),
        longs('first', [0]),
        longs('end', [9]),
        longs('two', [2]),
        longs('back', [-1]),
        longs('far', [-9]),
      ],
      nodes: [
        'shape = Shape x',
        'turned = Slice shape back far first back',
        'odd = Slice turned first end first two',
        node('y = If c', { then_branch: branch('a', 'Neg'), else_branch: branch('b', 'Abs') }),
      ],
    }),
  );
  const f = wg.jit((x, c) => net.forward(x, c));
  const x = wg.arange(6).to('float32').reshape([2, 1, 3]);
  assertNear(f(x, wg.tensor(true)), x.neg().reshape([3, 2]));
  assertNear(f(x, wg.tensor(false)), x.reshape([3, 2]));
});

test('a sequence of tensors of one shape works inside a graph, as in ONNX Runtime Web', async () => {
  const tensors = [scalarTensor('two', 2, 'int64'), scalarTensor('last', -1, 'int64'), longs('uneven', [1, 3])];
  const nodes = [
    node('rows = SplitToSequence x', { keepdims: 0 }),
    node('halves = SplitToSequence x two', { axis: -1 }),
    'row = SequenceAt rows last',
    'half = SequenceAt halves last',
    'count = SequenceLength halves',
    'none = SequenceEmpty',
    'one = SequenceInsert none row',
    'other = Neg row',
    'both = SequenceInsert one other last',
    node('stacked = ConcatFromSequence both', { axis: 1, new_axis: 1 }),
    'pair = SequenceConstruct half half',
    node('joined = ConcatFromSequence pair', { axis: 0 }),
  ];
  const outputs = ['stacked', 'joined', value('count', [], 'int64')];
  const ops = [
    'SplitToSequence',
    'SequenceAt',
    'SequenceLength',
    'SequenceEmpty',
    'SequenceInsert',
    'SequenceConstruct',
    'ConcatFromSequence',
  ];
  const bytes = model({ tensors, nodes, outputs });
  const [net, x] = [await wg.onnx.load(bytes), wg.randn([3, 4])];
  assert.deepEqual(
    ops.filter((op) => !net.values().some((each) => each.op === op)),
    [],
  );
  assertNear(wg.jit((input) => net.forward(input))(x), await (await runtimeOf(bytes))(x));

  const split = node('parts = SplitToSequence x uneven', { axis: 1 });
  const ragged = await wg.onnx.load(model({ tensors, nodes: [split, 'y = SequenceAt parts last'] }));
  assert.throws(() => ragged.forward(x), { kind: 'Shape', message: /differ in shape/ });
  const sequence = message({ 1: 'y', 2: message({ 4: message({}) }) });
  await assert.rejects(wg.onnx.load(model({ nodes: ['y = SplitToSequence x'], outputs: [sequence] })), {
    kind: 'Format',
  });
});

test('a shape that depends on the data is read eagerly, and cannot be traced', async () => {
  const call = { op: 'Reshape', inputs: [floats([4]), longInput(2, 2)] };
  const net = await wg.onnx.load(modelOf(call));
  assert.deepEqual(net.forward(...tensorsOf(call)).shape, [2, 2]);
  assert.throws(() => wg.jit((...xs) => net.forward(...xs))(...tensorsOf(call)), {
    kind: 'Trace',
    message: /input shape depends on the data/,
  });
});

test('what an operator does not honour is refused at load', async () => {
  const x = floats([1, 1, 2, 2]);
  for (const [op, inputs, attributes, message] of [
    ['Relu', [x], { slope: 1 }, /attribute slope/],
    ['Relu', [x, x], {}, /no input 1/],
    ['Add', [x], {}, /lacks input 1/],
    ['Elu', [x], { alpha: 'one' }, /alpha/],
    ['LRN', [x], {}, /lacks the attribute size/],
    ['Resize', [x, undefined, list([1, 1, 2, 2], 'float')], { mode: 'lanczos' }, /mode "lanczos"/],
    ['Resize', [x, undefined, list([1, 1, 2, 2], 'float')], { mode: 'constructor' }, /mode "constructor"/],
    ['Cast', [x], { to: 17 }, /type 17/],
    ['RandomNormalLike', [x], { seed: { f: 1 } }, /attribute seed/],
    ['RNN', [x, x, x], { activations: ['Gelu'] }, /activation "Gelu"/],
  ])
    await assert.rejects(wg.onnx.load(modelOf({ op, inputs, attributes })), { kind: 'Format', message });
});

test('an index that is out of range is an error, and does not spill into the next dim', async () => {
  const x = floats([2, 3]);
  const tuple = given([0, 3], [1, 2], 'int64');
  await assert.rejects(run('Gather', [x, longInput(-3)]), { kind: 'Index' });
  await assert.rejects(run('GatherND', [x, tuple]), { kind: 'Index' });
  await assert.rejects(run('ScatterND', [x, tuple, floats([1])]), { kind: 'Index' });
});

test('a spoilt attribute or input gives a result or a typed error', async () => {
  seed('spoilt');
  const odd = () => pick(0, -1, -7, 9, 2 ** 31, -(2 ** 40), 2 ** 62);
  const spoilt = (each) =>
    Array.isArray(each)
      ? pick(each.with(int(0, each.length - 1), odd()), [...each, 1], each.slice(1))
      : typeof each === 'number'
        ? odd()
        : pick({ f: NaN }, { f: -1 }, { f: 0 }, 1);
  for (const [op, draw] of Object.entries(calls)) {
    for (const drawn of times(Number(process.env.WG_DRAWS ?? 6), draw)) {
      const call = { op, attributes: {}, ...drawn };
      const name = pick(...Object.keys(call.attributes ?? {}), undefined);
      const at = int(0, call.inputs.length - 1);
      const { type = 'float', isStored, dims = [] } = call.inputs[at] ?? {};
      if (name) call.attributes[name] = spoilt(call.attributes[name] ?? 0);
      else call.inputs[at] = { ...ints(pick(dims, shape(int(0, 5), 0, 3)), -2, pick(2, 200), type), isStored };
      try {
        const net = await wg.onnx.load(modelOf(call));
        wg.scope(() => void net.forward(...tensorsOf(call)));
      } catch (error) {
        assert.ok(error instanceof wg.WengertError, `${describeCall(call)}: ${error.stack}`);
      }
    }
  }
});

// If, Loop and Scan agree with ONNX Runtime Web, eagerly and under the transforms.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { graph, longs, model, node, scalar, value, weight } from './make.mjs';
import { assertNear, noisy, runtimeOf } from './oracle.mjs';

await wg.init();

const subgraph = (description) => ({ g: graph(description) });
const branches = (ifTrue, ifFalse, tensors = []) => ({
  then_branch: subgraph({ nodes: ifTrue, outputs: ['out'], tensors }),
  else_branch: subgraph({ nodes: ifFalse, outputs: ['out'], tensors }),
});
const POSITIVE = [node('total = ReduceSum x', { keepdims: 0 }), 'positive = Greater total zero'];
const ZERO = scalar('zero', 0);

/** Checks the outputs for each input, and gives the model. Unless it `traces`, jit must refuse it. */
async function agrees(description, xs, { traces = true, derives = traces } = {}) {
  const [net, runtime] = [await wg.onnx.load(model(description)), await runtimeOf(model(description))];
  const f = (x) => [net.forward(x)].flat();
  const slope = wg.grad((x) => f(x)[0].sin().sum());
  for (const x of xs) {
    const expected = await runtime(x);
    assertNear(f(x), expected);
    assert.ok(wg.gradcheck((x) => f(x)[0], [x]).ok);
    if (traces) assertNear(wg.jit(f)(x), expected);
    else assert.throws(() => wg.jit(f)(x), { kind: 'Trace' });
    if (derives) assertNear(wg.jit(slope)(x), slope(x));
  }
  if (traces && xs.every(({ shape }) => `${shape}` === `${xs[0].shape}`))
    assertNear(wg.vmap(f)(wg.stack(xs))[0], wg.stack(xs.map((x) => f(x)[0])));
  return net;
}

const SIGNS = [wg.tensor([1, 2]), wg.tensor([-1, -0.5])];

test('If on the data, with a weight of one name in each branch', async () => {
  const choice = node(
    'y = If positive',
    branches(['root = Sqrt x', 'out = Mul root w'], ['out = Add x w'], [weight('w', [2])]),
  );
  const net = await agrees({ nodes: [...POSITIVE, choice], tensors: [ZERO] }, SIGNS);
  assert.deepEqual(Object.keys(net.parameters()), ['w', 'w_1']);
  const step = wg.jit((x) => wg.grad(() => net.forward(x).sum())(net));
  assertNear(Object.values(step(SIGNS[1])), [wg.zeros([2]), wg.ones([2])]);
});

test('If on a shape is decided while tracing, so its branches may differ in shape', async () => {
  const choice = node('y = If single', branches(['out = Squeeze x'], ['out = Identity x']));
  const description = {
    nodes: ['size = Size x', 'single = Equal size one', choice],
    tensors: [scalar('one', 1, 'int64')],
  };
  await agrees(description, [noisy([1]), noisy([3])]);
});

test('a branch that does not fit the shapes fails only if it is chosen', async () => {
  const choice = node('y = If positive', branches(['out = Neg x'], ['out = Reshape x three'], [longs('three', [3])]));
  const net = await wg.onnx.load(model({ nodes: [...POSITIVE, choice], tensors: [ZERO] }));
  const compiled = wg.jit((x) => net.forward(x));
  assert.deepEqual(compiled(SIGNS[0]).toArray(), [-1, -2]);
  assert.throws(() => compiled(SIGNS[1]), { kind: 'Index' });
});

/** A loop that carries h from x, whose body gives `more`, `next`, and the `rows`. */
const loop = (line, nodes, rows = []) =>
  node(line, {
    body: subgraph({
      inputs: [value('i', [], 'int64'), value('go', [], 'bool'), 'h'],
      outputs: [value('more', [], 'bool'), 'next', ...rows],
      nodes,
    }),
  });
const counts = (count) => [
  scalar('count', count, 'int64'),
  scalar('yes', 1, 'bool'),
  weight('w', [2]),
  scalar('far', 20),
  scalar('half', 1.5),
];
const ALWAYS = 'more = Identity go';
const GROWING = ['next = Mul h half', node('size = ReduceL1 next', { keepdims: 0 }), 'more = Less size far'];

test('a counted Loop is one scan, however long', async () => {
  const body = [
    ALWAYS,
    node('t = Cast i', { to: 1 }),
    'a = Mul h w',
    'shape = Shape x',
    'b = Reshape a shape',
    'c = Add b t',
    'next = Sin c',
    'row = Neg next',
  ];
  const counted = (count) => ({
    outputs: ['y', 'rows'],
    nodes: [loop('y rows = Loop count yes x', body, ['row'])],
    tensors: counts(count),
  });
  await agrees(counted(4), SIGNS);
  const long = await wg.onnx.load(model(counted(1000)));
  assert.ok(
    wg
      .jit((x) => long.forward(x))
      .plan(SIGNS[0])
      .split('\n').length < 50,
  );
  const none = await wg.onnx.load(model(counted(0)));
  assertNear(none.forward(SIGNS[0]), [SIGNS[0], wg.zeros([0, 2])]);
});

test('a Loop that the data ends', async () => {
  for (const count of [3, 50])
    await agrees({ nodes: [loop('y = Loop count yes x', GROWING)], tensors: counts(count) }, SIGNS);
  await agrees({ nodes: [...POSITIVE, loop('y = Loop - positive x', GROWING)], tensors: [...counts(0), ZERO] }, SIGNS, {
    derives: false,
  });
});

test('a Loop that the data ends collects outputs only eagerly', async () => {
  const nodes = [loop('last y = Loop count yes x', [...GROWING, 'row = Neg h'], ['row'])];
  await agrees({ nodes, tensors: counts(2n ** 63n - 1n) }, SIGNS, { traces: false });
});

test('a Loop whose state grows, by slices at its counter, is unrolled', async () => {
  const body = [
    ALWAYS,
    'end = Unsqueeze i first',
    'part = Slice x first end',
    node('next = Concat h part', { axis: 0 }),
  ];
  await agrees({ nodes: [loop('y = Loop count - x', body)], tensors: [...counts(3), longs('first', [0])] }, SIGNS);
});

test('Scan, along any axis and in either direction', async () => {
  const body = subgraph({
    inputs: ['h', 'a', 'b'],
    outputs: [value('next', [2]), value('row', [2])],
    nodes: ['c = Mul h a', 'd = Sum c b w', 'next = Tanh d', 'row = Neg c'],
  });
  const settings = {
    num_scan_inputs: 2,
    scan_input_axes: [1, -1],
    scan_input_directions: [0, 1],
    scan_output_axes: [1],
    scan_output_directions: [1],
  };
  const description = {
    outputs: ['y', 'last'],
    nodes: [node('last y = Scan w x x', { body, ...settings })],
    tensors: [weight('w', [2])],
  };
  await agrees(description, [noisy([2, 3]), noisy([2, 3], 2)]);
});

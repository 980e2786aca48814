import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

const { takeSnapshot, MOST_OPERATIONS } = await importTypeScript('web/tape/snapshot.ts');
const { findTroubles } = await importTypeScript('web/tape/trouble.ts');
const { gradientOf, knownAfter, momentsOf } = await importTypeScript('web/tape/timeline.ts');
const { layOut, NODE } = await importTypeScript('web/tape/layout.ts');
await wg.init({ threads: 1 });

const input = (name, data) => wg.tensor(data, { name, requiresGrad: true });

function snapshotOf(f, names) {
  const tape = new wg.Tape();
  return takeSnapshot(tape, tape.run(f), { names });
}

const repeat = (count, first, next) => Array.from({ length: count }).reduce(next, first);

test('a snapshot holds each share and the running total, and leaks nothing', () => {
  const x = input('x', 3);
  const tape = new wg.Tape();
  const y = tape.run(() => x.mul(x).add(x.mul(2)));
  const before = wg.memory().tensors;
  const snapshot = takeSnapshot(tape, y, { names: { y, alias: y } });
  assert.equal(wg.memory().tensors, before);
  assert.deepEqual(structuredClone(snapshot), snapshot);

  const { nodes, steps } = snapshot;
  assert.deepEqual(
    nodes.map(({ name, kind, value }) => `${name} ${kind} ${value.values}`),
    ['x input 3', 'v₁ operation 9', ' literal 2', 'v₂ operation 6', 'y operation 15'],
  );
  assert.deepEqual(
    steps.map(({ shares }) => shares.map((share) => share && `${share.added.values} of ${share.total.values}`)),
    [
      ['1 of 1', '1 of 1'],
      ['2 of 2', null],
      ['3 of 5', '3 of 8'],
    ],
  );
});

test('a large tensor is cut to a corner, with statistics of the whole', () => {
  const data = Float32Array.from({ length: 1_000_000 }, (_, i) => i);
  data.set([Number.NaN, Infinity], 999_998);
  const x = wg.tensor(data, { shape: [10, 100, 1000], requiresGrad: true });
  const { values, ...rest } = snapshotOf(() => x.sum()).nodes[0].value;
  assert.deepEqual(rest, {
    shape: [10, 100, 1000],
    dtype: 'float32',
    corner: [1, 32, 32],
    min: 0,
    max: 999_997,
    mean: 499_998.5,
    nans: 1,
    infinities: 1,
  });
  assert.deepEqual([values.length, values[31], values[32], values.at(-1)], [1024, 31, 1000, 31_031]);
});

test("a transformer's step keeps its parameters' names, and its size is bounded", () => {
  const model = new wg.nn.Sequential(...Array.from({ length: 6 }, () => new wg.nn.TransformerEncoderLayer(64, 4)));
  const { nodes, steps } = snapshotOf(
    () =>
      model
        .forward(wg.randn([32, 2, 64]))
        .square()
        .mean(),
    model.parameters(),
  );
  assert.ok(nodes.length > 200);
  assert.deepEqual(
    nodes.flatMap(({ kind, name }) => (kind === 'input' ? name : [])).sort(),
    Object.keys(model.parameters()).sort(),
  );
  const previews = [
    ...nodes.map(({ value }) => value),
    ...steps.flatMap(({ cotangents, shares }) => [
      ...cotangents,
      ...shares.flatMap((share) => Object.values(share ?? {})),
    ]),
  ];
  assert.ok(previews.reduce((count, { values }) => count + values.length, 0) < 500_000);
});

test('too long a tape is refused, and an output that is not on the tape has no backward pass', () => {
  const x = input('x', 1);
  assert.throws(() => snapshotOf(() => repeat(MOST_OPERATIONS + 1, x, (y) => y.sin())), { kind: 'Limit' });
  const { seed, steps } = snapshotOf(() => x.sin().detach());
  assert.deepEqual([seed, steps], [null, []]);
});

const label = ({ op, name }) => op || name;

const TROUBLES = {
  'a floor on the only path': [(x) => x.exp().floor().square(), 1, 'NoGradient backward floor', 'exp floor square x'],
  'a comparison, which is never a step': [
    (x) => wg.where(x.neg().gt(0), 1.5, 2).sin(),
    1,
    'NoGradient backward gt',
    'gt neg sin where x',
  ],
  'a cast to whole numbers, and not the cast back': [
    (x) => x.to('int32').to('float32').sin(),
    1.5,
    'NoGradient backward to',
    'sin to to x',
  ],
  "rope's table, and not a rope that it only passes through": [
    (x) => wg.rope(wg.rope(wg.ones([2]), x.cos(), wg.ones([2])), wg.ones([2]), wg.ones([2])).sum(),
    [1, 2],
    'NotDifferentiated backward rope',
    'cos rope rope sum x',
  ],
  "sort's indices, beside values that are not used": [
    (x) => x.sort().indices.to('float32').sum(),
    [2, 1],
    'NoGradient backward sort',
    'sort sum to x',
  ],
  'a NaN in the gradient of a later piece': [
    (x) => x.split(1)[1].square().sqrt().sum(),
    [1, 0],
    'NaN backward sqrt',
    'split sqrt square x',
  ],
  "a NaN in a checkpoint's second output": [
    (x) =>
      wg
        .checkpoint((x) => [x.exp(), x.log()])(x)[1]
        .sin(),
    -1,
    'NaN forward checkpoint',
    'checkpoint sin',
  ],
  'a NaN in the output': [(x) => x.neg().log().add(x.sin()), 1, 'NaN forward log', 'add log'],
  'a NaN that only the gradient sees': [
    (x) => wg.where(x.gt(0), x.exp().sub(5).sqrt(), 0),
    -1,
    'NaN forward sqrt',
    'exp sqrt sub x',
  ],
  'a NaN that a rule makes from an infinite gradient': [
    (x) => x.square().sqrt(),
    0,
    'NaN backward sqrt',
    'sqrt square x',
  ],
  'a NaN that a rule makes from finite numbers': [(x) => x.hypot(x), 0, 'NaN backward hypot', 'hypot x'],
  'a NaN from two infinite shares': [(x) => x.sqrt().sub(x.sqrt()), 0, 'NaN backward sqrt', 'sqrt x'],
  'an infinite gradient': [(x) => x.sub(1).sqrt(), 1, 'Infinity backward sqrt', 'sqrt sub x'],
  'an overflow': [(x) => x.exp().add(1), 100, 'Infinity forward exp', 'add exp'],
};

for (const [name, [f, at, verdict, way]] of Object.entries(TROUBLES)) {
  test(`the blame for ${name}`, () => {
    const snapshot = snapshotOf(() => f(input('x', at)));
    const labels = (nodes) =>
      [...nodes]
        .map((node) => label(snapshot.nodes[node]))
        .sort()
        .join(' ');
    assert.deepEqual(
      findTroubles(snapshot).map(({ kind, phase, culprits, path }) => [
        `${kind} ${phase} ${labels(culprits)}`,
        labels(path),
      ]),
      [[verdict, way]],
    );
  });
}

test('a NaN that was made from an infinity is followed on to the op that made that', () => {
  const blamed = (f) => {
    const x = input('x', 0);
    const snapshot = snapshotOf(() => f(x));
    return findTroubles(snapshot).map(({ kind, culprits: [node] }) => `${kind} ${label(snapshot.nodes[node])}`);
  };
  assert.deepEqual(
    blamed((x) => x.log().add(1).mul(x)),
    ['NaN log'],
  );
  assert.deepEqual(
    blamed((x) => x.sub(x).reciprocal().add(1)),
    ['NaN reciprocal'],
  );
});

test('a live path beside a floor, and an infinity that only masks, are no trouble', () => {
  const x = input('x', [1.5, 2]);
  assert.deepEqual(findTroubles(snapshotOf(() => x.sub(x.floor()).sum())), []);
  assert.deepEqual(findTroubles(snapshotOf(() => x.maskedFill(x.gt(1.7), -Infinity).softmax().square().sum())), []);
});

test('an operation with several outputs is one step each way, with a gradient for each output', () => {
  const pair = wg.customOp({
    name: 'pair',
    forward: (x) => [x.mul(2), x.mul(3)],
    backward: ([first, second]) => [first.mul(2).add(second.mul(3))],
  });
  const calls = [
    [(x) => x.split(1), [[0], [4]], [0, 4]],
    [
      pair,
      [
        [0, 0],
        [6, 12],
      ],
      [18, 36],
    ],
    [
      wg.checkpoint((x) => [x.exp(), x.neg()]),
      [
        [0, 0],
        [-2, -4],
      ],
      [2, 4],
    ],
  ];
  for (const [f, cotangents, gradient] of calls) {
    const snapshot = snapshotOf(() =>
      f(input('x', [1, 2]))[1]
        .square()
        .sum(),
    );
    const moments = momentsOf(snapshot);
    assert.deepEqual(
      moments.map(({ phase, node }) => `${phase} ${node}`).join(),
      'start null,forward 1,forward 3,forward 4,seed 4,backward 4,backward 3,backward 1',
    );
    assert.deepEqual(
      snapshot.steps.at(-1).cotangents.map(({ values }) => values),
      cotangents,
    );
    assert.deepEqual(
      knownAfter(snapshot, moments.slice(0, 2)).map(({ hasValue }) => hasValue),
      [true, true, true, false, false],
    );
    assert.deepEqual(
      knownAfter(snapshot, moments)
        .slice(0, 3)
        .map(({ gradient }) => gradient?.values),
      [gradient, undefined, cotangents[1]],
    );
  }
});

test("a write to a parameter is a step, and the parameter's later uses come from it", () => {
  const [p, x] = [wg.parameter(wg.tensor(2)), input('x', 3)];
  const snapshot = snapshotOf(
    () => {
      p.assign(p.mul(x));
      return p.square();
    },
    { p },
  );
  const { nodes } = snapshot;
  assert.deepEqual(
    nodes.map(
      ({ name, op, inputs, value }, node) =>
        `${name} ${op}(${inputs.map((input) => nodes[input].name)}) ${value.values} ${gradientOf(snapshot, node).values}`,
    ),
    ['p () 2 36', 'x () 3 24', 'v₁ mul(p,x) 6 12', 'p′ assign(v₁,p) 6 12', 'v₃ square(p′) 36 1'],
  );
  assert.deepEqual(findTroubles(snapshot), []);
});

test('a backward pass on a tape shows its fused kernels, and gives second derivatives', () => {
  const x = input('x', [
    [1, 2, 4],
    [0, 3, 1],
  ]);
  const attend = (q) => q.scaledDotProductAttention(q, q);
  const slope = (f) => (x) =>
    wg
      .grad((x) => f(x).pow(3).sum())(x)
      .square()
      .sum();
  for (const f of [(x) => x.layerNorm([3]), (x) => attend(x.repeat([8, 1]).reshape([1, 1, 16, 3]))]) {
    const snapshot = snapshotOf(() => slope(f)(x));
    assert.ok(snapshot.steps.some(({ cotangents }) => cotangents.length === 3));
    const expected = wg.grad(slope(f))(x).data();
    const { values } = gradientOf(
      snapshot,
      snapshot.nodes.findIndex(({ name }) => name === 'x'),
    );
    for (const [i, value] of expected.entries())
      assert.ok(Math.abs(values[i] - value) <= 1e-4 * Math.max(1, Math.abs(value)));
  }
});

test('the outputs of one operation share a frame, which its inputs lead to', () => {
  const { nodes } = snapshotOf(() => wg.cat(input('x', [1, 2, 3]).split(1)));
  for (const [direction, along, across] of [
    ['LR', 'x', 'y'],
    ['TB', 'y', 'x'],
  ]) {
    const { centres, frames, edges } = layOut(nodes, direction);
    assert.deepEqual(
      edges.map(({ from, to }) => `${from}>${to}`),
      ['0>1', '1>4', '2>4', '3>4'],
    );
    assert.deepEqual([...frames.keys()], [1]);
    const [first, middle, last] = [1, 2, 3].map((node) => centres.get(node));
    assert.deepEqual(
      [first[along], last[along], middle[across]],
      [middle[along], middle[along], frames.get(1)[across]],
    );
    assert.ok(last[across] - middle[across] > NODE[across === 'x' ? 'width' : 'height']);
  }
  assert.throws(() => snapshotOf(() => input('x', Array(2001).fill(1)).split(1)[0]), /2,001 results/);
});

test('the longest tapes are laid out along the flow, with no node on another', () => {
  const x = input('x', 0.5);
  for (const next of [(y) => y.sin(), (y) => y.mul(x), (y) => y.add(input('p', 1))]) {
    const { nodes } = snapshotOf(() => repeat(MOST_OPERATIONS, x, next));
    const { centres, edges } = layOut(nodes, 'LR');
    assert.equal(edges.length, nodes.flatMap(({ inputs }) => [...new Set(inputs)]).length);
    for (const { from, to } of edges) assert.ok(centres.get(to).x - centres.get(from).x > NODE.width);
    const cells = [...centres.values()].map(
      ({ x, y }) => `${Math.floor(x / NODE.width)} ${Math.floor(y / NODE.height)}`,
    );
    assert.equal(new Set(cells).size, nodes.length);
  }
});

test('a complex tensor shows as its pairs, in a body too', () => {
  const z = wg.tensor([3, 4], { shape: [1], dtype: 'complex64', name: 'z', requiresGrad: true });
  const { nodes, steps } = snapshotOf(() =>
    wg
      .checkpoint((x) => x.mul(2))(z)
      .abs()
      .sum(),
  );
  assert.deepEqual(
    [nodes[0].value.shape, nodes[0].value.values],
    [
      [1, 2],
      [3, 4],
    ],
  );
  assert.deepEqual(steps.at(-1).shares[0].total.values, [1.2, 1.6].map(Math.fround));
});

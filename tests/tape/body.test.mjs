import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

const { takeSnapshot } = await importTypeScript('web/tape/snapshot.ts');
await wg.init({ threads: 1 });

const input = (data) => wg.tensor(data, { requiresGrad: true });

/** The bodies of the last operation of `f`, which names its results. */
function bodiesOf(f) {
  const given = { x: input(2), w: input(0.5), xs: input([3, 4]) };
  const tape = new wg.Tape();
  const names = tape.run(() => f(given));
  const before = wg.memory().tensors;
  const { nodes } = takeSnapshot(tape, Object.values(names)[0], { names: { ...given, ...names } });
  assert.equal(wg.memory().tensors, before);
  return nodes[nodes.at(-1).outputs[0]].bodies;
}

const textOf = (f) =>
  bodiesOf(f).flatMap(({ title, lines }) => [
    title,
    ...lines.map(({ depth, name, text }) => '  '.repeat(depth) + (name ? `${name} = ${text}` : text)),
  ]);

test("a scan's body tells its carries, its rows and its closures apart", () => {
  const loop = ({ x, w, xs }) => {
    const [last, ys] = wg.scan((carry, row) => [carry.mul(w).add(row), carry.mul(2)], x, xs);
    return { last, ys };
  };
  assert.deepEqual(textOf(loop), [
    'Body',
    'u₁ = x, at first',
    'u₂ = each row of xs',
    'u₃ = u₁ * w',
    'u₄ = u₃ + u₂',
    'u₅ = u₁ * 2',
    'next u₁ = u₄',
    'last = u₁, at the end',
    'ys = each u₅, stacked',
  ]);
  assert.deepEqual(
    bodiesOf(loop)[0].lines.map(({ shapes }) => shapes[0].length),
    [0, 0, 0, 0, 0, 0, 0, 1],
  );
});

test('a body inside a body is indented, and no name inside is one from outside', () => {
  const f = ({ x, w }) => ({
    'u₁': wg.checkpoint(() =>
      wg.cond(
        x.gt(0),
        () => x.mul(w),
        () => w,
      ),
    )(),
  });
  assert.deepEqual(textOf(f), [
    'Body',
    'u₂ = x > 0',
    'u₃ = cond(u₂, x, w)',
    '  If true',
    '  u₄ = x * w',
    '  u₃ = u₄',
    '  If false',
    '  u₃ = w',
    'u₁ = u₃',
  ]);
});

test('a while loop shows its test and its step, and a long body is cut short', () => {
  const lines = textOf(({ x }) => ({ y: wg.whileLoop((s) => s.lt(9), wg.square, x, { maxSteps: 5 }) }));
  assert.match(
    lines.join('\n'),
    /(u.) = square\(u.\)\n(u.) = \1 < 9\nnext u. = \2\n.*\nnext (u.) = \1\ny = \3, at the end$/,
  );
  const long = wg.checkpoint((x) => Array.from({ length: 150 }).reduce((y) => y.sin(), x));
  const [body] = bodiesOf(({ x }) => ({ y: long(x) }));
  assert.deepEqual([body.lines.length, body.omitted], [100, 51]);
});

test('the loops and branches of a backward pass have bodies too', () => {
  const step = (carry, row) => [wg.cond(row.gt(3), wg.sin, wg.square, carry.mul(row)), carry];
  const functions = [
    (x, xs) => wg.scan(step, x, xs, { checkpoint: true })[1].sum(),
    (x, xs) =>
      wg.whileLoop(
        (s) => s.lt(9),
        (s) => s.mul(xs.mul(wg.tensor([1, 2])).sum()),
        x,
        { maxSteps: 4 },
      ),
  ];
  for (const f of functions) {
    const [x, xs, tape] = [input(2), input([3, 4]), new wg.Tape()];
    const { nodes } = takeSnapshot(
      tape,
      tape.run(() => wg.grad(f)(x, xs)),
      { names: { x, xs } },
    );
    const bodies = nodes.flatMap(({ bodies }) => bodies);
    assert.ok(bodies.length > 1);
    for (const { name, text } of bodies.flatMap(({ lines }) => lines)) assert.doesNotMatch(name + text, /undefined/);
  }
});

// setDefaultDtype: what follows it, what does not, and what was recorded before it changed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { inFloat64 } from './checks/default-dtype.mjs';

await wg.init();

const ints = wg.tensor([1, 2], { dtype: 'int32' });
const singles = wg.tensor([1, 2]);

test('floats that come of numbers, whole numbers or nothing follow it', () => {
  const makers = [
    () => wg.tensor([0.1]),
    () => wg.parameter(1),
    () => wg.add(1, 2),
    () => wg.zeros([1]),
    () => wg.ones([1]),
    () => wg.onesLike(2),
    () => wg.full([1], 0.1),
    () => wg.arange(0, 1, 0.5),
    () => wg.linspace(0, 1, 3),
    () => wg.eye(2),
    () => wg.rand([1]),
    () => wg.randn([1]),
    () => ints.div(3),
    () => ints.mul(0.1),
    () => ints.logsumexp(),
    () => wg.where(ints.gt(1), 0.1, 0.2),
    () => wg.grad((x) => x.sin())(2),
    () => new wg.nn.Linear(1, 1).weight,
    () => new wg.nn.BatchNorm1d(1).running_var,
    () => new wg.nn.LSTM(1, 1).weight_hh_l0,
    () => wg.parseProgram('input x\ny = x + zeros([1])').run({ x: 0.1 }).y,
  ];
  for (const make of makers) assert.deepEqual([inFloat64(make).dtype, make().dtype], ['float64', 'float32'], `${make}`);
  assert.deepEqual([inFloat64(wg.getDefaultDtype), wg.getDefaultDtype()], ['float64', 'float32']);
  assert.equal(inFloat64(() => wg.add(0.1, 0.2)).item(), 0.1 + 0.2);
});

test('float32 stays float32, and promotion is as strict as before', () => {
  inFloat64(() => {
    assert.equal(wg.tensor(new Float32Array(1)).dtype, 'float32');
    assert.equal(singles.mul(wg.tensor(0.1)).dtype, 'float32');
    assert.equal(wg.arange(3).dtype, 'int32');
    assert.equal(wg.parseProgram('input x\ny = x + zeros([1])').run({ x: singles }).y.dtype, 'float32');
    assert.throws(() => singles.matmul(wg.ones([2])), { kind: 'DType' });
  });
});

test('it takes floats only', () => {
  for (const dtype of ['int32', 'bool', undefined, 64])
    assert.throws(() => wg.setDefaultDtype(dtype), { kind: 'Argument' });
  assert.equal(wg.getDefaultDtype(), 'float32');
});

test('a compiled function has a plan for each default', () => {
  let traces = 0;
  const third = wg.jit((x) => {
    traces++;
    return x.div(3).sum();
  });
  const one = ints.slice(0, 0, 1);
  for (let round = 0; round < 2; round++) {
    assert.equal(third(one).item(), Math.fround(1 / 3));
    assert.equal(inFloat64(() => third(one)).item(), 1 / 3);
  }
  assert.equal(traces, 2);
});

test('a replay gives what the recorded call gave', () => {
  const steps = (labels) =>
    wg
      .binaryCrossEntropyWithLogits(labels.div(3), labels.div(7))
      .add(labels.logsumexp())
      .add(wg.linspace(0, 1, 4).sum());
  const f = (x, labels) => x.mul(inFloat64(() => steps(labels)));
  const x = wg.tensor(2, { dtype: 'float64' });
  const expected = inFloat64(() => steps(ints)).item();
  for (const way of [f, wg.checkpoint(f), wg.jit(f), wg.jit(wg.checkpoint(f))]) {
    assert.equal(way(x, ints).item(), 2 * expected);
    assert.equal(wg.grad(way)(x, ints).item(), expected);
    assert.equal(
      wg
        .vmap(way, { inAxes: [null, 0] })(x, ints.unsqueeze(0))
        .item(),
      2 * expected,
    );
  }
});

test('a custom rule runs under the default of its call', () => {
  const third = wg.customOp({ name: 'third', forward: (x) => x.div(3), backward: (g) => [g.mul(wg.div(1, 3))] });
  const [y, pullback] = inFloat64(() => wg.vjp(third, wg.tensor(1)));
  assert.equal(pullback(wg.onesLike(y))[0].item(), 1 / 3);
  assert.equal(wg.getDefaultDtype(), 'float32');
});

test('gradcheck leaves it alone', () => {
  const check = () => {
    const seen = new Set();
    const { ok } = wg.gradcheck(
      (x) => {
        seen.add(wg.zeros([]).dtype);
        return x.matmul(singles).sin();
      },
      [singles],
    );
    return [ok, ...seen, wg.getDefaultDtype()];
  };
  assert.deepEqual(check(), [true, 'float32', 'float32']);
  assert.deepEqual(inFloat64(check), [true, 'float64', 'float64']);
});

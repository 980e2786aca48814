// odeint against equations whose solutions are known.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { f64 } from '../control/support.mjs';

await wg.init();
const { odeint } = wg.solvers;

function assertNear(found, expected, tolerance = 1e-6) {
  const values = [...found.data()];
  assert.equal(values.length, [expected].flat().length);
  for (const [i, value] of [expected].flat().entries())
    assert.ok(Math.abs(values[i] - value) <= tolerance * Math.max(1, Math.abs(value)), `${values[i]} is not ${value}`);
}

const grid = (end, count) => Array.from({ length: count + 1 }, (_, i) => (end * i) / count);
const last = (ys) => ys.select(0, -1);

for (const [method, times] of [
  ['dopri5', [0, 0.5, 2]],
  ['rk4', grid(2, 100)],
]) {
  /** exp(-2k) */
  const decay = (k) => last(odeint((_, y) => y.mul(k).neg(), f64(1), times, { method }));
  const e = Math.exp(-2);

  test(`${method}: a tree is stacked over the times, from its start`, () => {
    const { x, v } = odeint((_, { x, v }) => ({ v: x.neg(), x: v }), { x: f64([1, 2]), v: f64([0, 0]) }, times, {
      method,
    });
    assert.deepEqual(x.shape, [times.length, 2]);
    assertNear(
      x,
      times.flatMap((t) => [Math.cos(t), 2 * Math.cos(t)]),
    );
    assertNear(
      v,
      times.flatMap((t) => [-Math.sin(t), -2 * Math.sin(t)]),
    );
  });

  test(`${method}: derivatives by a closure, in both modes, twice, and under every transform`, () => {
    const k = f64(1);
    assertNear(wg.grad(decay)(k), -2 * e);
    assertNear(wg.jvp(decay, [k], [f64(1)])[1], -2 * e);
    assertNear(wg.grad(wg.grad(decay))(k), 4 * e);
    assertNear(wg.jacfwd(wg.grad(decay))(k), 4 * e);
    assertNear(wg.grad(wg.checkpoint(decay))(k), -2 * e);
    assertNear(
      wg.vmap(wg.grad(decay))(f64([1, 0.1, 3])),
      [1, 0.1, 3].map((k) => -2 * Math.exp(-2 * k)),
    );
    const compiled = wg.jit(wg.grad(decay));
    for (const k of [1, 3]) assertNear(compiled(f64(k)), -2 * Math.exp(-2 * k));
  });

  test(`${method}: derivatives by the start and by the times, where f depends on t`, () => {
    // y0 * exp(sin t - sin t0)
    const solve = (y0, t) => last(odeint((t, y) => y.mul(t.cos()), y0, t, { method }));
    const [byStart, byTimes] = wg.grad(solve, { argnums: [0, 1] })(f64(3), f64(times));
    const growth = Math.exp(Math.sin(2));
    assertNear(byStart, growth);
    assertNear(
      byTimes,
      times.map((t) => (t === 0 ? -3 * growth : t === 2 ? 3 * growth * Math.cos(2) : 0)),
    );
  });

  test(`${method}: float32 stays float32, and a parameter stays live under jit`, () => {
    const rate = wg.parameter(1);
    const solve = wg.jit(() => last(odeint((t, y) => y.mul(rate).mul(t), 1, times, { method })));
    assert.equal(solve().dtype, 'float32');
    assertNear(solve(), Math.exp(2), 1e-5);
    rate.assign(wg.tensor(-1));
    assertNear(solve(), e, 1e-5);
  });

  test(`${method}: one time gives the start, and nothing is left behind`, () => {
    assertNear(
      odeint((_, y) => y, f64([1, 2]), [5], { method }),
      [1, 2],
    );
    const before = wg.memory().tensors;
    wg.scope(() => void wg.grad(decay)(f64(1)));
    assert.equal(wg.memory().tensors, before);
  });
}

test('rk4 takes the classical step', () => {
  assertNear(
    odeint((_, y) => y, f64(1), [0, 1], { method: 'rk4' }),
    [1, 1 + 1 + 1 / 2 + 1 / 6 + 1 / 24],
    1e-15,
  );
});

test('the error of dopri5 follows its tolerance, round a periodic orbit', () => {
  const pull = (_, [q, p]) => [p, q.neg().div(q.norm().pow(3))];
  const error = (rtol) => {
    const [q] = odeint(pull, [f64([0.4, 0]), f64([0, 2])], [0, 2 * Math.PI], { rtol, atol: rtol });
    return last(q)
      .sub(f64([0.4, 0]))
      .norm()
      .item();
  };
  assert.ok(error(1e-4) > 1e-5 && error(1e-4) < 0.1);
  assert.ok(error(1e-12) < 1e-9);
});

test('times may go backwards, repeat, and lie far from zero', () => {
  const times = [0, -1, -1, 2];
  assertNear(
    odeint((_, y) => y, f64(1), times),
    times.map(Math.exp),
  );
  assertNear(
    odeint((_, y) => y, 1, [1e6, 1e6 + 1]),
    [1, Math.E],
    1e-5,
  );
  assertNear(
    odeint((t) => t.cos(), f64(0), [0, 1], { atol: 1e-12 }),
    [0, Math.sin(1)],
  );
});

test('a refused step that leaves the domain of f does not spoil the gradient', () => {
  // A draining tank: (1 - kt / 2)², whose trial steps overshoot to below zero.
  const level = (k) => last(odeint((_, y) => y.sqrt().mul(k).neg(), f64(1), [0, 1.99], { rtol: 1e-3, atol: 1e-7 }));
  assertNear(wg.grad(level)(f64(1)), -1.99 * 0.005, 1e-4);
  assertNear(wg.jvp(level, [f64(1)], [f64(1)])[1], -1.99 * 0.005, 1e-4);
});

test('derivatives are right where y rests', () => {
  for (const rest of [0, 1e-13, 3]) {
    const decay = (y0) => last(odeint((_, y) => y.sub(rest).neg(), y0, [0, 10]));
    assertNear(
      wg
        .grad(decay)(f64(rest + 1e-14))
        .mul(Math.exp(10)),
      1,
    );
  }
  const forced = (a) => last(odeint((t, y) => t.sin().mul(a).sub(y), f64(0), [10, 20]));
  const steady = (t) => (Math.sin(t) - Math.cos(t)) / 2;
  assertNear(wg.jit(wg.grad(forced))(f64(0)), steady(20) - steady(10) * Math.exp(-10));
});

test('a pulse after a long rest is not stepped over, and a rest fits in a small maxSteps', () => {
  const pulse = (t) => t.sub(70).square().neg().exp();
  assertNear(last(odeint(pulse, f64(0), [0, 100])), Math.sqrt(Math.PI));
  assertNear(last(odeint((_, y) => y.neg(), f64(0), [0, 100], { maxSteps: 20 })), 0);
});

test('detectAnomaly finds no fault in the choice of steps', () => {
  const decay = (y0) => last(odeint((_, y) => y.neg(), y0, [0, 0, 1], { maxSteps: 20 }));
  assertNear(
    wg.detectAnomaly(() => wg.grad(decay)(f64(0))),
    Math.exp(-1),
  );
});

test('late times lose no accuracy', () => {
  assertNear(last(odeint((_, y) => y.neg().add(1), f64(0), [1e12, 1e12 + 1])), 1 - Math.exp(-1));
});

test('a loop within f answers for its own limit', () => {
  const endless = (_, y) =>
    wg.whileLoop(
      (x) => x.gt(0),
      (x) => x.add(1),
      y,
      { maxSteps: 3 },
    );
  assert.throws(() => odeint(endless, 1, [0, 1]), { kind: 'Limit', op: 'whileLoop' });
});

test('gradcheck passes through a network', () => {
  wg.manualSeed(0);
  const solve = (w, y0) => odeint((_, y) => y.matmul(w).tanh(), y0, [0, 1], { rtol: 1e-10, atol: 1e-10 });
  assert.ok(wg.gradcheck(solve, [wg.randn([2, 2]), wg.randn([2])]).ok);
});

test('what cannot be solved is refused, with its cause', () => {
  const same = (_, y) => y;
  for (const [call, kind, message] of [
    [() => odeint((_, y) => y.square(), 1, [0, 2]), 'Limit', /more than maxSteps.*blow up/],
    [() => wg.jit((y0) => odeint((_, y) => y.square(), y0, [0, 2]))(f64(1)), 'Limit', /more than maxSteps.*blow up/],
    [() => odeint(same, 1, wg.complex(f64([0, 1]), f64([0, 1]))), 'DType', /times must be real/],
    [() => odeint(same, NaN, [0, 1], { maxSteps: 50 }), 'Limit', /maxSteps.*NaN/],
    [() => odeint((_, y) => y.sum(), f64([1, 2]), [0, 1]), 'Shape', /y is of shape \[2\] in the state/],
    [() => odeint((_, { x }) => ({ x }), { x: f64(1), v: f64(1) }, [0, 1]), 'Argument', /y\.v is there/],
    [() => odeint(same, { x: 1 }, [0, 1]), 'Argument', /holds no tensor/],
    [() => odeint(same, wg.tensor(1, { dtype: 'int32' }), [0, 1]), 'DType', /int32/],
    [() => odeint(same, 1, []), 'Shape', /times/],
    [() => odeint(same, 1, 2), 'Argument', /times/],
    [() => odeint(same, 1, [0, 1], { method: 'euler' }), 'Argument', /dopri5/],
  ])
    assert.throws(call, { kind, op: 'odeint', message });
});

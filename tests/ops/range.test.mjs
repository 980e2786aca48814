// Results near the ends of a dtype's range: norms that must not overflow, and whole numbers that must not wrap.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';

await wg.init({ threads: 2 });

const flat = (t) => Array.from(t.data());

function assertNear(actual, expected, tolerance, label) {
  assert.equal(actual.length, expected.length);
  for (const [i, value] of expected.entries())
    assert.ok(Math.abs(actual[i] - value) <= tolerance * Math.abs(value), `${label}: ${actual[i]} is not ${value}`);
}

const WAYS = {
  eager: (f) => f,
  jit: (f) => wg.jit(f),
  vmap: (f) => (x) =>
    wg
      .vmap(f)(wg.stack([x, x]))
      .select(0, 1),
  checkpoint: (f) => wg.checkpoint(f),
};

describe('norm', () => {
  const ranges = [
    ['float32', [1e-36, 1e-30, 1e-21, 1e-14, 1, 1e19, 1e20, 1e36], 1e-5],
    ['float64', [1e-300, 1e-160, 1e-91, 1, 1e154, 1e300], 1e-12],
  ];
  for (const [dtype, units, tolerance] of ranges) {
    it(`and its derivatives scale with ${dtype} input`, () => {
      for (const p of [2, 1, 1.5, 3, 40, 0.5, -0.5, -1, -3]) {
        const y = (3 ** p + 4 ** p) ** (1 / p);
        const [da, db] = [3, 4].map((x) => (x / y) ** (p - 1));
        const f = (x) => x.norm({ p });
        const mixed = wg.grad((x) => wg.grad(f)(x).select(0, 0));
        for (const unit of units) {
          const x = wg.tensor([3 * unit, -4 * unit], { dtype });
          for (const [name, way] of Object.entries(WAYS)) {
            const label = `${name}, p = ${p}, unit ${unit}`;
            assertNear(flat(way(f)(x)), [y * unit], tolerance, label);
            assertNear(flat(way(wg.grad(f))(x)), [da, -db], tolerance, label);
          }
          if (Math.abs(p) < 40)
            assertNear(
              [flat(mixed(x))[1]],
              [((p - 1) * da * db) / y / unit],
              tolerance,
              `second, p = ${p}, unit ${unit}`,
            );
        }
      }
    });

    it(`scales each ${dtype} result by itself, along either dim and on threads`, () => {
      const scales = [...units, 0].map((unit) => unit / 100);
      for (const length of [4, 40_000]) {
        const rows = wg
          .tensor(scales, { dtype })
          .unsqueeze(1)
          .mul(wg.ones([length], { dtype }));
        const expected = scales.map((scale) => scale * Math.sqrt(length));
        assertNear(flat(rows.norm({ dim: 1 })), expected, tolerance, 'rows');
        assertNear(flat(rows.transpose(0, 1).add(0).norm({ dim: 0 })), expected, tolerance, 'columns');
      }
    });
  }

  it('reaches both ends of the range', () => {
    assert.equal(
      wg
        .tensor([3 * 2 ** -149, 4 * 2 ** -149])
        .norm()
        .item(),
      5 * 2 ** -149,
    );
    assert.equal(
      wg
        .tensor([3 * 2 ** -1074, 4 * 2 ** -1074], { dtype: 'float64' })
        .norm()
        .item(),
      5 * 2 ** -1074,
    );
    assert.equal(
      wg
        .tensor([3 * 2 ** 125, 4 * 2 ** 125])
        .norm()
        .item(),
      5 * 2 ** 125,
    );
    assert.equal(wg.tensor([3e38, 3e38]).norm().item(), Infinity);
  });

  it('stays in range in a printed backward program', () => {
    const backward = wg.parseProgram('input x: [2]\ny = norm(x)').backward();
    assertNear(flat(wg.parseProgram(String(backward)).run({ x: [3e20, 4e20] }).d_x), [0.6, 0.8], 1e-6, 'dx');
  });

  it('carries over to normalize and clipGradNorm', () => {
    const x = wg.tensor([3e20, 4e20]);
    assertNear(flat(wg.normalize(x, 0)), [0.6, 0.8], 1e-6, 'normalize');
    assertNear(
      flat(wg.grad((v) => wg.normalize(v, 0).select(0, 0))(x)),
      [0.64 / 5e20, -0.48 / 5e20],
      1e-5,
      'its gradient',
    );
    for (const normType of [2, 3]) {
      const gradients = [wg.tensor([3e20]), wg.tensor([4e20])];
      const norm = (3 ** normType + 4 ** normType) ** (1 / normType);
      assertNear(flat(wg.optim.clipGradNorm(gradients, 1, { normType })), [norm * 1e20], 1e-6, 'norm');
      assertNear(gradients.flatMap(flat), [3 / norm, 4 / norm], 1e-6, 'clipped');
    }
  });
});

describe('whole numbers', () => {
  const MOST = 2 ** 31 - 1;
  const ints = (values) => wg.tensor(values, { dtype: 'int32' });
  const bytes = (shape, value) => wg.full(shape, value, { dtype: 'uint8' });
  const overflow = (op) => ({ kind: 'DType', op, message: /does not fit int32.*to\('float64'\)/ });

  for (const [name, way] of Object.entries(WAYS)) {
    it(`throw where a result does not fit: ${name}`, () => {
      for (const [op, x, ...rest] of [
        ['sum', bytes([9e6], 250)],
        ['sum', ints([MOST, 1])],
        ['sum', ints([-MOST, -2])],
        ['sum', wg.full([2000, 600], 2 ** 21, { dtype: 'int32' }), 0],
        ['prod', bytes([4], 255)],
        ['prod', ints([-MOST - 1, -1])],
        ['prod', wg.full([64], 2, { dtype: 'int32' })],
        ['cumsum', ints([MOST, 1, -1]), 0],
        ['cumprod', bytes([5], 200), 0],
      ])
        assert.throws(() => way((v) => v[op](...rest))(x), overflow(op));
    });

    it(`are exact where only a partial result does not fit: ${name}`, () => {
      for (const [op, values, expected] of [
        ['sum', [MOST, MOST, -MOST, -5], MOST - 5],
        ['sum', [-MOST, -1], -MOST - 1],
        ['prod', [...Array(100).fill(MOST), 0, 7], 0],
        ['prod', [2 ** 16, 2 ** 15, -1], -MOST - 1],
      ])
        assert.equal(way((v) => v[op]())(ints(values)).item(), expected);
    });
  }

  it('widen in einsum wherever it sums one operand', () => {
    const x = bytes([2, 3], 200);
    assert.equal(wg.einsum('ij->', [x]).item(), 1200);
    assert.deepEqual(flat(wg.einsum('ij,ik->i', [x, x])), [360000, 360000]);
    assert.equal(
      wg
        .einsum('ij->', [
          ints([
            [MOST, MOST],
            [-MOST, -MOST],
          ]),
        ])
        .item(),
      0,
    );
    assert.deepEqual(flat(wg.einsum('ij,i->', [x, bytes([2], 200)])), [240000]);
    for (const way of Object.values(WAYS))
      assert.throws(() => way((v) => wg.einsum('i,j->', [v, ints([1, 1])]))(ints([MOST, 0])), overflow('einsum'));
  });

  it('keep state from changing in place only where a later sum can overflow', () => {
    const arenaOf = (dtype) => {
      const w = wg.parameter(wg.zeros([1000]));
      const sgd = new wg.optim.SGD({ w }, { lr: 0.1 });
      const step = wg.jit((gradient) => {
        sgd.step({ w: gradient });
        return w.slice(0, 0, 4).to(dtype).sum();
      });
      return Number(step.plan(wg.ones([1000])).match(/arena of (\d+) bytes/)[1]);
    };
    const holdsACopy = ['float32', 'bool', 'int32'].map((dtype) => arenaOf(dtype) >= 4000);
    assert.deepEqual(holdsACopy, [false, false, true]);
  });

  it('leave state as it was when a compiled step overflows', () => {
    const layer = new wg.nn.Linear(2, 2);
    const step = wg.jit((x) => {
      layer.weight.assign(layer.weight.add(1));
      return x.add(layer.weight.sum().mul(0).to('int32')).sum();
    });
    step(ints([1, 2]));
    const before = flat(layer.weight);
    assert.throws(() => step(ints([MOST, 2])), overflow('sum'));
    assert.deepEqual(flat(layer.weight), before);
  });
});

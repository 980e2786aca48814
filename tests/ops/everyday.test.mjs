// What a record cannot say of the everyday ops: relative accuracy, the forms that only JS has, and macros on tapes.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { exported } from './harness/calls.mjs';

await wg.init();

const flat = (t) => Array.from(t.data());
const slopesOf = (f) => wg.grad((x) => f(x).sum());

describe('over the whole range', () => {
  const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
  const sigmoid = (x) => Math.exp(-softplus(-x));
  const signed = (sizes) => sizes.flatMap((x) => [x, -x]);
  const mishSlope = (x) => Math.tanh(softplus(x)) + (x * sigmoid(x)) / Math.cosh(softplus(x)) ** 2;

  for (const [dtype, huge, tolerance] of [
    ['float32', 3e38, 1e-6],
    ['float64', 1e308, 1e-14],
  ]) {
    const sizes = [100 / huge, 1e-20, 1e-8, 1e-3, 0.3, 2, 19, 60, 1e9, 1e19, huge / 1000];
    const functions = {
      asinh: [Math.asinh, (x) => 1 / Math.hypot(x, 1), signed([...sizes, huge])],
      acosh: [Math.acosh, (x) => 1 / Math.sqrt(x - 1) / Math.sqrt(x + 1), [1 + 2 ** -20, 1.1, 2, 1e9, 1e20, huge]],
      atanh: [Math.atanh, (x) => 1 / (1 - x) / (1 + x), signed([1e-30, 1e-8, 0.3, 1 - 2 ** -20])],
      log2: [Math.log2, (x) => Math.LOG2E / x, [...sizes, 1 + 2 ** -20]],
      log10: [Math.log10, (x) => Math.LOG10E / x, [...sizes, 1 + 2 ** -20]],
      logsigmoid: [(x) => -softplus(-x), (x) => sigmoid(-x), signed(sizes)],
      mish: [(x) => x * Math.tanh(softplus(x)), mishSlope, signed(sizes)],
      hardswish: [(x) => x, () => 1, [3, 1e9, huge]],
    };
    for (const [name, [value, slope, points]] of Object.entries(functions)) {
      it(`${name} and its slope are accurate in ${dtype}`, () => {
        const x = wg.tensor(points, { dtype });
        for (const [f, exact] of [
          [exported.get(name), value],
          [slopesOf(exported.get(name)), slope],
        ])
          for (const [i, actual] of flat(f(x)).entries()) {
            const expected = exact(x.data()[i]);
            // Below 1 / huge, numbers lose digits.
            assert.ok(
              Math.abs(actual - expected) <= tolerance * Math.abs(expected) + 1e-3 / huge,
              `at ${points[i]}: ${actual} is not ${expected}`,
            );
          }
      });
    }

    it(`the powers of 2 and 10 have whole logarithms in ${dtype}`, () => {
      const exponents = Array.from({ length: 61 }, (_, i) => i - 30);
      const powers = wg.tensor(exponents, { dtype }).exp2();
      assert.deepEqual(
        flat(powers),
        exponents.map((k) => 2 ** k),
      );
      assert.deepEqual(flat(powers.log2()), exponents);
      assert.deepEqual(
        flat(
          wg
            .tensor(
              exponents.map((k) => Number(`1e${k}`)),
              { dtype },
            )
            .log10(),
        ),
        exponents,
      );
    });
  }

  it('sinc has its curvature at 0', () => {
    const curvature = wg.grad(wg.grad(wg.sinc))(wg.tensor(0, { dtype: 'float64' }));
    assert.ok(Math.abs(curvature.item() + Math.PI ** 2 / 3) < 1e-14);
  });

  it('cdist of many rows, far from the origin, is 0 from a row to itself, and has a gradient there', () => {
    const x = wg.randn([40, 50]).add(1000);
    const exact = (a) => wg.cdist(a, a, { computeMode: 'donot_use_mm_for_euclid_dist' });
    const fast = (a) => wg.cdist(a, a);
    assert.deepEqual(flat(fast(x).diagonal()), Array(40).fill(0));
    assert.ok(fast(x).allclose(exact(x)));
    assert.ok(slopesOf(fast)(x).allclose(slopesOf(exact)(x), { atol: 1e-4 }));
  });
});

describe('in JS', () => {
  const x = wg.arange(24).to('float32').reshape([2, 3, 4]);

  it('T reverses the dims, and mT swaps the last two', () => {
    assert.deepEqual(x.T.toArray(), x.permute([2, 1, 0]).toArray());
    assert.deepEqual(x.mT.toArray(), x.permute([0, 2, 1]).toArray());
    assert.equal(wg.tensor(3).T.item(), 3);
    assert.deepEqual(
      wg
        .vmap((m) => m.T)(x)
        .toArray(),
      x.mT.toArray(),
    );
    assert.throws(() => wg.ones([2]).mT, { kind: 'Index' });
  });

  it('allclose gives a boolean, and leaves no tensor', () => {
    const [near, far] = [x.add(1e-9), x.add(0.1)];
    const before = wg.memory().tensors;
    assert.deepEqual([x.allclose(near), wg.allclose(x, far), x.allclose(far, { atol: 0.2 })], [true, false, true]);
    assert.equal(wg.memory().tensors, before);
    assert.throws(() => wg.jit((a) => (a.allclose(0) ? a : a.neg()))(x), { kind: 'Trace' });
  });

  it('tensordot takes a pair of lists, by position or by name', () => {
    const expected = wg.einsum('ijk,ilk->jl', x, x).toArray();
    const dims = [
      [0, 2],
      [0, -1],
    ];
    assert.deepEqual(wg.tensordot(x, x, dims).toArray(), expected);
    assert.deepEqual(wg.tensordot(x, x, { dims }).toArray(), expected);
  });

  it('meshgrid takes its vectors one by one too', () => {
    const grids = wg.meshgrid(wg.arange(2), wg.arange(3), { indexing: 'xy' });
    assert.deepEqual(grids.map(flat), [
      [0, 1, 0, 1, 0, 1],
      [0, 0, 1, 1, 2, 2],
    ]);
  });

  it('unbind of an empty dim gives no tensors', () => assert.deepEqual(wg.zeros([0, 2]).unbind(), []));

  it('repeatInterleave needs outputSize for counts that are traced, and follows them', () => {
    const counts = (list) => wg.tensor(list, { dtype: 'int32' });
    const row = wg.tensor([7, 8]);
    assert.throws(() => wg.jit((n) => row.repeatInterleave(n))(counts([1, 2])), {
      kind: 'Trace',
      message: /outputSize/,
    });
    assert.throws(() => wg.vmap((n) => row.repeatInterleave(n))(counts([1, 2])), { kind: 'Trace' });
    const sized = wg.jit((n) => row.repeatInterleave(n, { outputSize: 3 }));
    assert.deepEqual(
      [flat(sized(counts([1, 2]))), flat(sized(counts([3, 0])))],
      [
        [7, 8, 8],
        [7, 7, 7],
      ],
    );
    assert.throws(() => sized(counts([1, 1])), { kind: 'Argument', message: /add up/ });
  });
});

describe('a macro', () => {
  it('is on a tape as the ops that it stands for', () => {
    const tape = new wg.Tape();
    tape.run(() => {
      const x = wg.tensor([1, 2, 3, 4], { requiresGrad: true }).view([2, 2]);
      return x.mm(x.t()).chunk(2);
    });
    assert.deepEqual(
      tape.operations().map(({ op }) => op),
      ['reshape', 'transpose', 'matmul', 'split'],
    );
  });

  it('gives a tensor of its own where it has nothing to do, which a later write leaves alone', () => {
    const w = wg.parameter([1, 2]);
    const results = [
      w.view([2]),
      w.broadcastTo([2]),
      w.expandAs(w),
      w.reshapeAs(w),
      w.contiguous(),
      w.clone(),
      w.t(),
      w.movedim(0, 0),
      w.narrow(0, 0, 2),
      w.tile([]),
      w.repeatInterleave(1),
      w.chunk(1)[0],
      wg.hstack([w]),
      wg.meshgrid(w)[0],
    ];
    assert.equal(new Set([w, ...results].map(({ key }) => key)).size, results.length + 1);
    wg.jit(() => void w.assign(w.add(1)))();
    for (const result of results) assert.deepEqual(flat(result), [1, 2]);
  });
});

describe('at the edges', () => {
  it('kthvalue picks what a stable sort does, for every k', () => {
    const x = wg.randint(0, 9, [3, 60, 2]).to('float32').sub(1).log();
    const order = x.argsort(1);
    for (let k = 1; k <= 60; k++) assert.deepEqual(flat(x.kthvalue(k, 1).indices), flat(order.select(1, k - 1)));
  });

  it('cdist in blocks of rows gives what each row gives alone', () => {
    const [a, b] = [wg.randint(0, 9, [2, 35, 64]), wg.randint(0, 9, [1024, 64])].map((t) => t.to('float32'));
    const whole = (x, y) => wg.cdist(x, y, 1);
    const byRows = (x, y) =>
      wg.cat(
        x.split(1, 1).map((row) => whole(row, y)),
        1,
      );
    const slopes = (f) =>
      wg
        .grad(([x, y]) => f(x, y).sum())([a, b])
        .map(flat);
    assert.deepEqual(flat(whole(a, b)), flat(byRows(a, b)));
    assert.deepEqual(flat(wg.jit(whole)(a, b)), flat(byRows(a, b)));
    assert.deepEqual(slopes(whole), slopes(byRows));
  });

  it('a product scattered over zeros that are left out has second derivatives', () => {
    const product = ([x, src]) => x.scatterReduce(0, [0, 0], src, 'prod', { includeSelf: false }).sum();
    const slopes = (inputs) => wg.cat(wg.grad(product)(inputs)).sum();
    const second = wg.grad(slopes, { allowZero: true })([wg.zeros([2]), wg.tensor([2, 4])]);
    assert.deepEqual(
      second.map((t) => flat(t.add(0))),
      [
        [0, 0],
        [1, 1],
      ],
    );
  });

  it('a tape shows a setting of -2^31', () => {
    const tape = new wg.Tape();
    tape.run(() => wg.hardtanh(wg.tensor([1], { requiresGrad: true }), -(2 ** 31), 0));
    assert.deepEqual(tape.operations()[0].attributes, { minVal: -(2 ** 31), maxVal: 0 });
  });

  it('a replicated edge may lie any way off', () => {
    const far = 2 ** 31 - 1;
    assert.deepEqual(flat(wg.tensor([1, 2, 3]).pad([-far, far], { mode: 'replicate' })), [3, 3, 3]);
  });
});

// The code that jit generates.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { interpreted } from '../../dist/compile/codegen.js';
import { compareWithInterpreter } from './codegen.mjs';
import { assertClose, tidyTest } from './support.mjs';

const arenaBytes = (plan) => Number(plan.match(/arena of (\d+) bytes/)[1]);
const headsOf = (plan) => plan.split('\n').filter((line, i) => i && /^\S/.test(line));

tidyTest('random programs give the bits that the interpreted plan gives', () => {
  const count = Number(process.env.JIT_PROGRAMS ?? 600);
  const { faults, straight, loops, batches, siblings } = compareWithInterpreter(
    Number(process.env.JIT_SEED ?? 0),
    count,
  );
  assert.deepEqual(faults, []);
  assert.ok(straight > count / 2 && loops > count / 5, `${straight} and ${loops} of ${count}`);
  assert.ok(batches > count / 20 && siblings > count / 20, `${batches} and ${siblings} of ${count}`);
  assert.ok(!wg.info().notes.some((note) => note.includes('jit')), wg.info().notes);
});

const differences = (p) => p.unsqueeze(1).sub(p);
const PAIRWISE = {
  gravity: (p) => differences(p).square().sum(2).add(0.01).rsqrt().sum(),
  kernel: (p) => differences(p).square().sum(2).mul(-0.5).exp().mean(),
  springs: (p) => differences(p).norm({ dim: 2 }).sub(1).square().sum(),
  lennardJones: (p) => {
    const squares = differences(p).square().sum(2).add(0.5);
    return squares.pow(-6).sub(squares.pow(-3)).sum();
  },
  charges: (p) => p.slice(1, 0, 1).mul(p.select(1, 0)).div(differences(p).square().sum(2).add(0.1).sqrt()).sum(),
  nearest: (p) => differences(p).abs().sum(2).add(0.5).reciprocal().sum(1).max(),
};

tidyTest('a sum over pairs, and its gradient, store nothing of the size of the pairs', () => {
  for (const [name, energy] of Object.entries(PAIRWISE)) {
    for (const [dtype, tolerance] of [
      ['float32', 1e-4],
      ['float64', 1e-12],
    ]) {
      for (const shape of [
        [301, 3],
        [256, 2],
      ]) {
        const [p, f] = [wg.randn(shape, { dtype }), wg.valueAndGrad(energy)];
        const compiled = wg.jit(f);
        assert.ok(arenaBytes(compiled.plan(p)) < shape[0] ** 2, `${name}\n${compiled.plan()}`);
        for (const [i, expected] of f(p).entries()) {
          const scale = expected.abs().max();
          assertClose(compiled(p)[i].div(scale), expected.div(scale), tolerance);
        }
      }
    }
  }
});

tidyTest('the sums over the rows and the columns of pairs have one nest, with a matrix among its operands too', () => {
  const [p, lengths] = [wg.randn([203, 3]), wg.rand([203, 203])];
  const f = wg.grad((q) => differences(q).square().sum(2).add(0.1).sqrt().sub(lengths).square().sum());
  const compiled = wg.jit(f);
  assert.equal(compiled.plan(p).match(/= sqrt/g).length, 1, compiled.plan());
  assertClose(compiled(p).div(203), f(p).div(203), 1e-4);
});

tidyTest('the gradient of a maximum finds it among powers', () => {
  const [p, q] = [wg.randn([130], { dtype: 'float64' }), wg.randn([150], { dtype: 'float64' })];
  const powers = (p) => p.unsqueeze(1).sub(q).square().add(0.5).pow(-3);
  for (const f of [wg.grad((p) => powers(p).mul(3).amax([1]).sum()), (p) => powers(p).ge(powers(p).max()).sum()]) {
    const compiled = wg.jit(f);
    assertClose(compiled(p), f(p), 1e-12);
    assert.match(compiled.plan(), /generated, loops/);
  }
});

tidyTest('a small power in a long sum is multiplied out, and is right at the ends of the range', () => {
  const bases = [0, -0, Infinity, -Infinity, NaN, 1, -1, 0.3, -0.3, 7, -7, 1e-30, 1e30, 1e-300, -1e300];
  for (const [dtype, tolerance] of [
    ['float32', 2e-6],
    ['float64', 4e-15],
  ]) {
    const x = wg.tensor(bases, { dtype }).unsqueeze(1).expand([bases.length, 16]);
    for (const exponent of [-16, -7, -6, -2.5, -1.5, -1, 1.5, 4, 5, 12, 15.5]) {
      const f = (t) => t.pow(exponent).sum(1);
      const compiled = wg.jit(f);
      const got = compiled(x).data();
      assert.match(compiled.plan(), /generated, loops/);
      for (const [i, expected] of f(x).data().entries())
        assert.ok(
          Object.is(got[i], expected) || Math.abs(got[i] / expected - 1) < tolerance,
          `${bases[i]} ** ${exponent} in ${dtype}: ${got[i]}, not ${expected}`,
        );
    }
  }
});

tidyTest('repeats may read arguments, state and constants, and give results of their own', () => {
  const weight = wg.parameter(wg.tensor([2, 3]));
  const f = (xs) =>
    [...xs, weight.select(0, 1), wg.tensor(5)].map((x, i) =>
      x
        .div(xs[i % 3])
        .add(i)
        .sqrt()
        .mul(x),
    );
  const compiled = wg.jit(f);
  for (const start of [1, 2]) {
    const xs = Array.from({ length: 11 }, (_, i) => wg.tensor(start + i));
    assert.deepEqual(wg.stack(compiled(xs)).data(), wg.stack(f(xs)).data());
  }
  assert.match(compiled.plan(), /a loop over repeats/);
  weight.dispose();
});

tidyTest('the body of a loop may be nothing but repeats', () => {
  const step = (xs) => xs.map((x) => x.mul(3).add(1).sqrt().mul(0.5));
  const start = Array.from({ length: 9 }, (_, i) => wg.tensor(i));
  const compiled = wg.jit((xs) => wg.scan((carry) => [step(carry), null], xs, null, { length: 3 })[0]);
  assert.deepEqual(wg.stack(compiled(start)).data(), wg.stack(repeat(3, step, start)).data());
  assert.match(compiled.plan(), /1 steps.*\n. generated, a loop over repeats/);
});

tidyTest('the error of a long sum does not grow with its length', () => {
  const x = wg.full([3_000_001], 0.1);
  const compiled = wg.jit((t) => t.mul(3).sum());
  assert.match(compiled.plan(x), /generated, loops/);
  assertClose(compiled(x), 3_000_001 * Math.fround(Math.fround(0.1) * 3), 1e-6);
});

tidyTest('a short norm stays in range', () => {
  const norm = wg.jit((x) => x.norm());
  for (const [dtype, scales] of [
    ['float32', [1, 1e20, 5e37, 1e-25, 2 ** -149]],
    ['float64', [1e200, 1e-200, 2 ** -1074]],
  ]) {
    for (const scale of scales)
      assertClose(
        norm(wg.tensor([3 * scale, 4 * scale], { dtype }))
          .to('float64')
          .div(scale),
        5,
        1e-6,
      );
    assert.deepEqual(
      [0, Infinity, NaN].map((x) => norm(wg.tensor([x, 0], { dtype })).item()),
      [0, Infinity, NaN],
    );
  }
  assert.match(norm.plan(), /generated/);
});

tidyTest('scalar code is generated, with a loop for its repeats, and a large kernel is still called', () => {
  const gradient = wg.grad((v) => {
    const parts = Array.from({ length: 40 }, (_, i) => v.select(0, i));
    return parts.flatMap((a, i) => parts.slice(0, i).map((b) => a.mul(b).sin())).reduce((a, b) => a.add(b));
  });
  const [compiled, v] = [wg.jit(gradient), wg.randn([40], { dtype: 'float64' })];
  assert.deepEqual(compiled(v).data(), gradient(v).data());
  assert.deepEqual(
    new Set(headsOf(compiled.plan())),
    new Set(['generated, a loop over repeats:', 'generated, straight-line:']),
  );

  const mixed = wg.jit((x) => x.matmul(x).mul(x).add(1).sum(1)).plan(wg.ones([64, 64]));
  assert.match(
    mixed,
    /= matmul\(argument0, argument0\)\ngenerated, loops with vectors along dim 1:\n.*mul.*\n.*add.*\n.*sum.*\n$/,
  );
  assert.doesNotMatch(
    interpreted(() => wg.jit(wg.sin).plan(wg.tensor(1))),
    /generated/,
  );
});

const repeat = (times, f, x) => (times ? repeat(times - 1, f, f(x)) : x);

tidyTest('a nest whose dims are all written out is run, however much work it has', () => {
  const f = (x) => repeat(14, wg.sin, x).sum(2);
  const [compiled, x] = [wg.jit(f), wg.randn([4, 4, 8])];
  assertClose(compiled(x), f(x));
  assert.deepEqual(headsOf(compiled.plan()), ['generated, loops:']);
});

tidyTest('a long expression over many short dims is cut into functions that the platform accepts', () => {
  const f = (x, y) =>
    repeat(8, (t) => t.sign().add(t).maximum(y), x.mul(y))
      .sum(4)
      .sum(3);
  const [compiled, x, y] = [wg.jit(f), wg.randn([40, 1, 1, 1, 1]), wg.randn([4, 4, 4, 8])];
  assertClose(compiled(x, y), f(x, y), 1e-4);
  assert.match(compiled.plan(), /generated/);
});

tidyTest('a sum over 1,000 by 1,000 pairs, with its gradient, needs under 1 MB', () => {
  const p = wg.randn([1000, 3]);
  const [compiled, before] = [wg.jit(wg.valueAndGrad(PAIRWISE.gravity)), wg.memory().bytes];
  compiled(p);
  assert.ok(wg.memory().bytes - before < 1e6 && arenaBytes(compiled.plan()) < 1e6, compiled.plan());
});

tidyTest('where the platform refuses the code, the plan is interpreted and info() says why', (t) => {
  const f = (x) => x.mul(2).sin().sum();
  const x = wg.tensor([1, 2, 3]);
  wg.jit(f)(x); // which links the generator
  t.mock.method(
    WebAssembly,
    'Module',
    class {
      constructor() {
        throw new RangeError('not today');
      }
    },
  );
  const compiled = wg.jit(f);
  assert.equal(compiled(x).item(), f(x).item());
  assert.doesNotMatch(compiled.plan(), /generated/);
  assert.match(wg.info().notes.at(-1), /^jit interprets.*not today/);
});

tidyTest('modules go with their plans', () => {
  const x = wg.ones([3]);
  const compile = (count) => {
    for (let i = 0; i < count; i++)
      wg.scope(() =>
        assert.equal(
          wg
            .jit((t) => t.mul(i).sum())(x)
            .item(),
          3 * i,
        ),
      );
    return wg.memory().heapBytes;
  };
  assert.equal(compile(100), compile(3000));
});

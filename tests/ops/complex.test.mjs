// Complex numbers, beyond what the records check of each op.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { spillNow } from '../../dist/spill/sweep.js';
import { spilledOf } from '../../dist/tensor/tensor.js';
import { functionOf, noiseLike, paramsOf, tensorOf } from './harness/calls.mjs';
import { assertClose, assertSameTensors } from './harness/compare.mjs';
import { TAKE_COMPLEX } from './harness/complex.mjs';
import { inputsOf, isComplex, mapInputs } from './harness/inputs.mjs';
import { records } from './harness/records.mjs';
import { samplesOf } from './harness/samples.mjs';

await wg.init();
linkEveryOp('test');

const DTYPES = ['complex64', 'complex128'];
const noise = (shape, seed = 0, dtype = 'complex128') => noiseLike({ shape, dtype }, seed);
const pairs = (...list) => wg.tensor(list, { shape: [list.length], dtype: 'complex128' });
const same = (actual, expected, tolerance) => assertSameTensors([actual].flat(), [expected].flat(), 'it', tolerance);
const energy = (z) => z.abs().square().sum();

test('every other op refuses a complex tensor in each place, and a complex dtype', () => {
  const isComplexCase = (args) => inputsOf(args).some((input) => input.isPaired || isComplex(input.dtype));
  const others = records.filter(({ name, cases }) => !TAKE_COMPLEX.has(name) && !cases.some(isComplexCase));
  assert.ok(others.length > 200);
  const accepted = others.flatMap((record) => {
    const { args } = samplesOf(record)[0];
    const withComplex = (isChosen) =>
      mapInputs(args, (input, i) => tensorOf(input, i).to(isChosen(input, i) ? 'complex64' : input.dtype));
    const calls = inputsOf(args).map((_, at) => withComplex((_, i) => i === at));
    if (calls.length) calls.push(withComplex(({ dtype }) => dtype === 'float32'));
    if (paramsOf(record).some(({ name }) => name === 'dtype')) {
      const plain = withComplex(() => false);
      const options = plain.at(-1).constructor === Object ? plain.pop() : {};
      calls.push([...plain, { ...options, dtype: 'complex64' }]);
    }
    const isRefused = (call) => {
      try {
        functionOf(record)(...call);
      } catch (error) {
        return error.kind === 'DType';
      }
      return false;
    };
    const isComplexCall = (call) =>
      call.at(-1)?.dtype === 'complex64' || call.flat().some((x) => x?.dtype === 'complex64');
    return calls.filter(isComplexCall).every(isRefused) ? [] : [record.name];
  });
  assert.deepEqual(accepted, []);
});

test('no imaginary part is dropped unasked', () => {
  const [z, x] = [noise([2]), noise([2], 1, 'float64')];
  const [i, mask, ids] = [wg.complex(0, 1), x.gt(0), [0, 1]];
  const calls = [
    () => z.select(0, 0).item(),
    () => x.maskedFill(mask, i),
    () => x.pad([1, 1], { value: i }),
    () => x.indexFill(0, ids, i),
    () => x.scatter(0, ids, z),
    () => z.scatter(0, ids, z, { reduce: 'multiply' }),
    () => z.div(z, { roundingMode: 'floor' }),
    () => z.matmul(x),
    () => wg.buffer(x).assign(z),
    () => wg.vjp(wg.sin, x)[1](z),
    () => wg.jvp(wg.sin, [x], [z]),
    () => wg.grad(wg.sum)(z),
    () => new wg.optim.SGD([wg.parameter(z)]).minimize(() => z.sum()),
    () => wg.jacrev(wg.exp)(z),
    () => wg.hessian(energy)(z),
    () => new wg.nn.Linear(2, 2).forward(z),
    () => new wg.nn.LSTM(2, 2).forward(z.reshape([1, 1, 2])),
    () => wg.parseProgram('input x\ny = x * 2').run({ x: z }),
    () => wg.parseProgram('y = complex(1, 2)').run({}),
    () => wg.io.toPixels(z.reshape([1, 1, 2])),
    () => wg.io.saveSafetensors({ z }),
    () => wg.randint(0, 2, [2], { dtype: 'complex64' }),
  ];
  for (const call of calls) assert.throws(call, { kind: 'DType' }, String(call));
  assert.throws(() => z.pad([1, 1], { mode: 'reflect', value: i }), { kind: 'Argument' });
});

test("promotion is PyTorch's", () => {
  const of = (word) => wg.ones(word.endsWith('[]') ? [2] : [], { dtype: word.replace('[]', '') });
  const table = [
    'complex64[] float64[] complex128',
    'complex64[] float64 complex64',
    'complex64[] complex128 complex64',
    'complex64[] int32[] complex64',
    'complex128[] float32[] complex128',
    'float32[] complex128 complex64',
    'float64[] complex64 complex128',
    'int32[] complex128 complex128',
    'bool[] complex64 complex64',
    'float64 complex64 complex128',
  ];
  for (const row of table) {
    const [a, b, dtype] = row.split(' ');
    assert.deepEqual([of(a).add(of(b)).dtype, of(b).mul(of(a)).dtype], [dtype, dtype], row);
  }
  assert.deepEqual(of('complex128').mul(0.1).toArray(), [0.1, 0]);
  assert.deepEqual(pairs([0, 0], [0, 2], [3, 0]).to('bool').toArray(), [false, true, true]);
});

test('making, reading and printing', () => {
  for (const dtype of DTYPES) {
    const z = wg.tensor([1, 2, 3, -4.5], { shape: [2], dtype });
    assert.deepEqual([z.shape, z.size, z.data().constructor], [[2], 2, z.real().data().constructor]);
    assert.equal(String(z), `Tensor([1+2i, 3-4.5i], shape: [2], dtype: ${dtype})`);
    same(wg.tensor(z.toArray(), { shape: [2], dtype }), z, 0);
    assert.deepEqual([...wg.tensor(new Float32Array([1, 2]), { dtype }).data()], [1, 0, 2, 0]);
    assert.throws(() => wg.tensor([1, 2, 3], { shape: [2], dtype }), { kind: 'Shape' });
    const deep = wg.ones(Array(8).fill(1), { dtype });
    assert.deepEqual([...deep.mul(deep).conj().abs().data()], [1]);
    assert.throws(() => deep.viewAsReal(), { kind: 'Limit' });
  }
});

test('the parts of a random number are independent, and share its variance', () => {
  const moments = (z) => [z.real(), z.imag(), z.real().square(), z.imag().square(), z.real().mul(z.imag())];
  const check = (z, expected) =>
    assertClose(
      moments(z).map((x) => x.mean().item()),
      expected,
      0.02,
      'the moments',
    );
  wg.manualSeed(0);
  for (const dtype of DTYPES) {
    const z = wg.randn([40_000], { dtype });
    for (const normal of [z, wg.randnLike(z), wg.vmap(wg.randnLike)(z), wg.jit(wg.randnLike)(z)])
      check(normal, [0, 0, 0.5, 0.5, 0]);
    for (const uniform of [wg.rand(z.shape, { dtype }), wg.randLike(z)]) check(uniform, [0.5, 0.5, 1 / 3, 1 / 3, 0.25]);
  }
});

test('nothing overflows on the way to a result that fits', () => {
  const z = pairs([1.2e308, -0.9e308], [3e-320, 4e-320]);
  const ratios = (actual, expected) =>
    assertClose(
      [...actual.data()].map((x, i) => x / expected[i]),
      expected.map(() => 1),
      1e-4,
      'the ratio',
    );
  ratios(z.abs(), [1.5e308, 5e-320]);
  ratios(z.sqrt(), [Math.sqrt(1.35e308), -Math.sqrt(0.15e308), 2e-160, 1e-160]);
  ratios(pairs([1e300, 2e300]).div(pairs([3e300, 4e300])), [0.44, 0.08]);
  assert.deepEqual(wg.complex(0, 1).pow(2).toArray(), [-1, 0]);
});

test('compiled code agrees at sizes where it makes loops, tunes and reuses buffers', () => {
  for (const dtype of DTYPES) {
    const w = wg.parameter(noise([64, 64], 1, dtype).div(8));
    const loss = (x) => {
      const z = x.sin().viewAsComplex().matmul(w);
      const shifted = z
        .mul(z.conj().add(x.select(-1, 0)))
        .viewAsReal()
        .flatten()
        .slice(0, 1, -1)
        .reshape([-1, 2]);
      return shifted
        .viewAsComplex()
        .div(20)
        .exp()
        .angle()
        .sin()
        .mean()
        .add(energy(z.T.flip([0]).sqrt()).div(z.size));
    };
    const x = noise([200, 64, 2], 2, w.real().dtype);
    const f = wg.valueAndGrad(loss);
    const compiled = wg.jit(f);
    for (const scale of [1, 0.5]) {
      w.assign(w.mul(scale));
      same(compiled(x), f(x));
    }
  }
});

test('loops, branches, checkpoints and custom ops pass gradcheck, compiled or not', () => {
  const turn = wg.complex(0.6, 0.8);
  const square = wg.customOp({
    name: 'squared',
    forward: (z) => z.square(),
    backward: (g, [z]) => [g.mul(z.conj()).mul(2)],
  });
  const functions = [
    (z) => wg.scan((carry, row) => [carry.mul(row).add(turn), carry.sin()], z.select(0, 0), z),
    (z) => wg.scan((carry, row) => [carry.mul(row), null], turn, z.flatten(), { checkpoint: true })[0],
    (z) =>
      wg.whileLoop(
        (y) => energy(y).lt(100),
        (y) => y.mul(turn).mul(2),
        z,
        { maxSteps: 9 },
      ),
    (z) => wg.vmap((row) => wg.cond(row.real().sum().gt(0), wg.exp, wg.conj, row))(z),
    wg.checkpoint((z) => z.log().mul(turn).abs()),
    square,
  ];
  const z = noise([3, 2], 0, 'complex64');
  for (const f of functions) {
    assert.ok(wg.gradcheck(f, [z]).ok, String(f));
    const slope = wg.grad((x) =>
      [f(x)]
        .flat()
        .map(energy)
        .reduce((a, b) => a.add(b)),
    );
    same(wg.jit(slope)(z), slope(z), 1e-4);
  }
  const unconjugated = wg.customOp({ forward: (x) => x.square(), backward: (g, [x]) => [g.mul(x).mul(2)] });
  assert.equal(wg.gradcheck(unconjugated, [z]).ok, false);
});

test('a Jacobian with one complex side is the same in both modes', () => {
  const [z, x] = [noise([3]), noise([3], 1, 'float64')];
  for (const jacobian of [wg.jacrev, wg.jacfwd]) {
    same(jacobian((t) => z.mul(t).exp())(x), z.mul(z.mul(x).exp()).diag());
    same(jacobian((u) => u.abs().square())(z), z.mul(2).diag());
  }
  same(wg.hessian((t) => energy(z.mul(t)))(x), z.abs().square().mul(2).diag());
});

test('detectAnomaly and strongZeros see complex numbers', () => {
  const z = pairs([0, 0], [0, 2]);
  const slope = (options) => wg.grad((u) => wg.where(u.eq(0), 0, u.sqrt()).real().sum(), options)(z);
  assert.throws(() => wg.detectAnomaly(() => slope()), { kind: 'NonFinite', op: 'sqrt' });
  same(slope({ strongZeros: true }), pairs([0, 0], [0.25, 0.25]));
});

test('an optimizer moves a complex parameter as it moves the pairs', () => {
  const { SGD, Adam, RMSprop, LBFGS } = wg.optim;
  const target = noise([5], 1);
  const trained = (make, first, asComplex, compile) => {
    const p = wg.parameter(first);
    const optimizer = make([p]);
    const step = compile(() => optimizer.minimize(() => energy(asComplex(p).square().sub(target)), { clipNorm: 9 }));
    for (let i = 0; i < 3; i++) step();
    optimizer.loadStateDict(optimizer.stateDict());
    return asComplex(p).detach();
  };
  const itself = (value) => value;
  const makers = [
    [(p) => new SGD(p, { lr: 0.01, momentum: 0.9 }), [itself, wg.jit]],
    [(p) => new Adam(p, { lr: 0.1, amsgrad: true, weightDecay: 0.1 }), [itself, wg.jit]],
    [(p) => new RMSprop(p, { centered: true }), [itself, wg.jit]],
    [(p) => new LBFGS(p, { lr: 0.1, maxIter: 3 }), [itself]],
  ];
  const z = noise([5]);
  for (const [make, ways] of makers) {
    const expected = trained(make, z.viewAsReal(), wg.viewAsComplex, itself);
    assert.ok(energy(expected.sub(z)).item() > 1e-3);
    for (const compile of ways) same(trained(make, z, itself, compile), expected, 1e-9);
  }
  same(wg.buffer(z).assign(z.real()), wg.complex(z.real(), 0), 0);
});

test('files hold complex tensors', async () => {
  const { loadNpy, saveNpy, loadNpz, saveNpz, loadSafetensors, saveSafetensors } = wg.io;
  const file = fs.readFileSync(new URL('../fixtures/io/complex.npy', import.meta.url));
  assert.deepEqual(Buffer.from(saveNpy(loadNpy(file))), file);
  for (const dtype of DTYPES) {
    const z = noise([2, 3], 0, dtype).T;
    same(loadNpy(saveNpy(z)), z, 0);
    same((await loadNpz(saveNpz({ z }))).z, z, 0);
    const bigEndian = Buffer.from(saveNpy(z));
    bigEndian.write('>', bigEndian.indexOf('<c'));
    bigEndian.subarray(-z.data().byteLength)[dtype === 'complex64' ? 'swap32' : 'swap64']();
    same(loadNpy(bigEndian), z, 0);
  }
  const z = noise([3], 0, 'complex64');
  same(loadSafetensors(saveSafetensors({ z }, {}, { dtype: 'float16' })).tensors.z, z, 0);
});

test('a tape lists complex nodes under their own names', () => {
  const z = wg.tensor([3, 4], { shape: [], dtype: 'complex64', requiresGrad: true });
  const tape = new wg.Tape();
  const y = tape.run(() => z.square().abs());
  assert.deepEqual(
    tape.toJSON().operations.map(({ op }) => op),
    ['square', 'abs'],
  );
  assert.match(tape.toDot(), /complex64/);
  same(tape.gradient(y, z), z.mul(2));
});

test('views of the parts come back from a spill', () => {
  for (const size of [3, 1000]) {
    const z = noise([size]);
    const views = [z, z.imag(), z.flip([0]).viewAsReal()];
    const before = views.map((view) => view.data());
    spillNow(views);
    assert.ok(views.every(spilledOf));
    assert.deepEqual(
      views.map((view) => view.data()),
      before,
    );
  }
});

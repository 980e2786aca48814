import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertSame, f64, noise } from '../control/support.mjs';

await wg.init();
wg.manualSeed(0);
const { leastSquares, odeint } = wg.solvers;

const x = wg.linspace(0, 4, 30, { dtype: 'float64' });
const rosenbrock = ([a, b]) => [b.sub(a.square()).mul(10), a.sub(1)];

test("a line has the textbook's estimates and covariance", () => {
  const y = x.mul(2).add(1).add(noise(30));
  const fit = leastSquares(({ a, b }) => x.mul(b).add(a).sub(y), { a: f64(0), b: f64(0) });
  const [mean, spread] = [x.mean().item(), x.sub(x.mean()).square().sum().item()];
  const b = x.sub(mean).mul(y).sum().div(spread);
  const a = y.mean().sub(b.mul(mean));
  assertSame(fit.x, { a, b });
  assertSame(f64(fit.cost), x.mul(b).add(a).sub(y).square().sum());
  const unscaled = f64([
    [spread / 30 + mean ** 2, -mean],
    [-mean, 1],
  ]).div(spread);
  assertSame(fit.covariance, unscaled.mul(fit.cost / 28));
  assert.ok(fit.converged);
});

test('it follows a curved valley, and says so if it is stopped early', () => {
  const start = [f64(-1.2), f64(1)];
  const fit = leastSquares(rosenbrock, start);
  assertSame(fit.x, [f64(1), f64(1)]);
  assert.ok(fit.converged && fit.iterations < 40);
  const stopped = leastSquares(rosenbrock, start, { maxIter: 3 });
  assert.deepEqual([stopped.converged, stopped.iterations], [false, 3]);
});

test('the units of the unknowns do not matter', () => {
  const y = x.mul(-0.7).exp().mul(3);
  const fit = leastSquares(([a, k]) => x.mul(k.mul(-1e9)).exp().mul(a.div(1e9)).sub(y), [f64(1e9), f64(2e-9)]);
  assertSame([fit.x[0].div(1e9), fit.x[1].mul(1e9)], [f64(3), f64(0.7)]);
});

test('float32 converges as far as rounding allows, with noise or none', () => {
  for (const size of [0, 0.01]) {
    const [t, y] = [x, x.mul(-0.7).exp().mul(3).add(noise(30).mul(size))].map((v) => v.to('float32'));
    const fit = leastSquares((p) => t.mul(p.select(0, 1)).exp().mul(p.select(0, 0)).sub(y), wg.tensor([1, -2]));
    assert.deepEqual([fit.converged, fit.x.dtype, fit.covariance.dtype], [true, 'float32', 'float32']);
    assert.ok(
      fit.x
        .sub(wg.tensor([3, -0.7]))
        .abs()
        .max()
        .item() <
        1e-5 + 3 * size,
    );
  }
});

test('an unknown that is not determined has an infinite variance, and the others keep theirs', () => {
  const y = x.mul(6).add(1).add(noise(30));
  const start = { a: f64(1), b: f64(1), unused: f64(5), c: f64(0) };
  const fit = leastSquares(({ a, b, c }) => x.mul(a).mul(b).add(c).sub(y), start);
  assert.deepEqual(fit.covariance.diagonal().isfinite().toArray(), [false, false, false, true]);
  assert.deepEqual([fit.converged, fit.x.unused.item()], [true, 5]);
  const wide = leastSquares((p) => p.sum().sub(1), f64([0, 0, 0]));
  assertSame(wide.x, f64([1, 1, 1]).div(3));
  assert.ok(wide.covariance.eq(Infinity).all().item());
});

test('it backs away from where f is NaN, and does not call a dead end a minimum', () => {
  assertSame(leastSquares((p) => p.log().add(9), f64(1)).x, f64(Math.exp(-9)));
  assert.equal(leastSquares((p) => wg.where(p.gt(1), p, NaN), f64(2)).converged, false);
  assert.equal(leastSquares((p) => p.square().add(1), f64(3)).converged, true);
});

test('it leaves a start that is tiny beside the residuals', () => {
  for (const start of [f64(1e-20), f64(-1e-15), wg.tensor(1e-8)]) {
    const fit = leastSquares((p) => p.sub(wg.tensor([1, 2, 3], { dtype: p.dtype })), start);
    assert.deepEqual([fit.converged, fit.x.item().toFixed(5)], [true, '2.00000']);
  }
});

test('it fits through odeint, and through a custom op with only a backward rule', () => {
  const y = x.mul(-0.7).exp();
  const { x: rate } = leastSquares((k) => odeint((_, y) => y.mul(k), f64(1), x).sub(y), f64(-2));
  assertSame(rate, f64(-0.7), 1e-6);
  const cube = wg.customOp({
    name: 'cube',
    forward: (p) => p.pow(3),
    backward: (g, [p]) => [g.mul(p.square()).mul(3)],
  });
  assertSame(leastSquares((p) => cube(p).sub(8), f64(1)).x, f64(2));
});

test('only its result is left in memory', () => {
  const start = [f64(-1.2), f64(1)];
  const before = wg.memory().tensors;
  const fit = leastSquares(rosenbrock, start);
  for (const tensor of [...fit.x, fit.covariance]) tensor.dispose();
  assert.equal(wg.memory().tensors, before);
});

test('what cannot be fitted is refused, with its cause', () => {
  const root = (a) => leastSquares((p) => p.square().sub(a), f64(1)).x.mul(a);
  for (const [call, kind, message] of [
    [() => leastSquares((p) => p.log(), -1), 'NonFinite', /cost at x0 is NaN/],
    [() => leastSquares((p) => p.sqrt(), 0), 'NonFinite', /Jacobian at x0/],
    [() => leastSquares(() => 1, 0), 'Argument', /must give the residuals/],
    [() => leastSquares((p) => p.gt(0), 0), 'DType', /bool/],
    [() => leastSquares((p) => p, [1, 2]), 'Argument', /holds no tensor/],
    [() => leastSquares((p) => p.round(), 1), 'NoGradient', /round/],
    [() => wg.grad(root)(f64(2)), 'NotDerived', /has no derivative/],
    [() => wg.jit(root)(f64(2)), 'Trace', /^leastSquares: .* under jit/],
  ])
    assert.throws(call, { kind, message });
});

// The lesson on simulations, without a browser: its gradients are right, and its advice points the right way.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

await wg.init({ threads: 1 });
const jobs = await importTypeScript('web/lessons/simulation/jobs.ts');
const run = (job, input) => wg.scope(() => jobs[job](input));

const assertNear = (actual, expected, tolerance) =>
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected}`);

/** The square of a throw's miss, with no engine. */
function loss([vx, vy], target) {
  let [x, y] = [0, 0];
  for (let tick = 0; tick < 50; tick++) {
    const drag = 0.02 * Math.hypot(vx, vy);
    [vx, vy] = [vx - 0.04 * drag * vx, vy - 0.04 * (9.8 + drag * vy)];
    [x, y] = [x + 0.04 * vx, y + 0.04 * vy];
  }
  return (x - target[0]) ** 2 + (y - target[1]) ** 2;
}

test('each throw steps against the gradient that finite differences give', () => {
  const [target, rate, h] = [[20, 5], 0.05, 1e-5];
  const { throws, ending } = run('aim', { target, rate });
  assert.equal(ending, 'hit');
  for (const [i, { launch, miss }] of throws.slice(0, -1).entries()) {
    assertNear(miss ** 2, loss(launch, target), 1e-9);
    for (const axis of [0, 1]) {
      const at = (nudge) => loss(launch.with(axis, launch[axis] + nudge), target);
      assertNear((launch[axis] - throws[i + 1].launch[axis]) / rate, (at(h) - at(-h)) / (2 * h), 1e-6);
    }
  }
});

const RATES = Array.from({ length: 41 }, (_, i) => Number((10 ** (i / 10 - 3)).toPrecision(2)));

test('advice on the rate leads to one that hits', () => {
  for (const target of [
    [32, 8],
    [0, 0],
    [0, 25],
    [5, 1],
    [20, 20],
    [39, 0],
    [38, 5],
    [0, 30], // just outside the region, and near enough to hit
  ]) {
    const endings = RATES.map((rate) => run('aim', { target, rate }).ending);
    // A wild rate may hit by luck.
    assert.match(`${endings.join()},`, /^(too low,)+(hit,)+(too high,|hit,)+$/, `${target}`);
  }
});

test('a target is out of reach only if no throw ends there', () => {
  for (let x = 0; x <= 50; x += 10)
    for (let y = 0; y <= 30; y += 6) {
      const endings = [0.001, 0.2, 10].map((rate) => run('aim', { target: [x, y], rate }));
      for (const { throws } of endings) assert.ok(throws.every(({ path }) => path.flat().every(Number.isFinite)));
      const [slow, steady] = endings.map(({ ending }) => ending);
      assert.ok(steady === 'hit' || (steady === 'out of reach' && slow === steady), `${x}, ${y}: ${steady}`);
    }
  assert.equal(run('aim', { target: [50, 30], rate: 0.1 }).ending, 'out of reach');
});

test('the gradient of the logistic map is the product of its slopes', () => {
  for (const r of [2.5, 3.2, 3.83, 3.9, 4]) {
    const { gradients, estimates } = run('lookAhead', { r, steps: 20 });
    let [x, product] = [0.3, 1];
    for (const gradient of gradients) {
      assertNear(gradient / Math.abs(product), 1, 1e-6);
      [x, product] = [r * x * (1 - x), product * r * (1 - 2 * x)];
    }
    assertNear(estimates[6] / gradients[6], 1, 1e-3);
  }
});

test('the Lyapunov exponent is the known one, and is the slope of the gradient', () => {
  const exponentAt = (r) => run('lookAhead', { r, steps: 1 }).exponent;
  assertNear(exponentAt(4), Math.LN2, 1e-3);
  assertNear(exponentAt(2.8), Math.log(0.8), 1e-3);
  assert.ok(exponentAt(3.83) < 0);
  const { gradients, estimates, exponent } = run('lookAhead', { r: 4, steps: 2000 });
  assertNear(Math.log(gradients[1000]) / 1000, exponent, 0.01);
  assert.ok(!Number.isFinite(gradients[2000]));
  assert.ok(Math.max(...estimates) <= 1e9);
});

test('advice on the horizon leads to the right ones', () => {
  const verdicts = [...Array.from({ length: 150 }, (_, i) => i + 1), 1000, 10_000].map((steps) => {
    const { isRight, why } = run('checkHorizon', `${steps}`);
    return isRight ? 'right' : why.match(/too (soon|late)/)[1];
  });
  assert.match(`${verdicts.join()},`, /^(soon,)+(right,){5,}(late,)+$/);
  for (const answer of ['33', '33.2', 'log(1e10) / log(2)']) assert.ok(run('checkHorizon', answer).isRight);
  for (const answer of ['0', '-5', '0.01', '1e9', '0 / 0', '1 / 0'])
    assert.match(run('checkHorizon', answer).why, /from 1 to 10,000/);
});

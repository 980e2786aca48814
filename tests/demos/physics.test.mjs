import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';

await wg.init();
const { CONSTANTS, derivative, position } = await importTypeScript('demos/physics/spring.ts');
const { DEFAULTS } = await importTypeScript('demos/physics/demo.ts');
const { begin } = await importTypeScript('demos/physics/run.ts');
const { Session } = await importTypeScript('web/training/session.ts');

/** Every combination of the ends of the first three sliders, from two of the starts that the others allow. */
const ends = (key) => [CONSTANTS[key].min, CONSTANTS[key].max];
const corners = ends('m').flatMap((m) => ends('c').flatMap((c) => ends('k').map((k) => ({ m, c, k }))));
const critical = { m: 1, c: 4, k: 4 };
const springs = [...corners, critical].flatMap((spring) => [
  { ...spring, x0: 1, v0: -5 },
  { ...spring, x0: 0, v0: 0.25 },
]);

test('the exact solution has the right start, the right derivatives, and obeys the equation', () => {
  const h = 1e-6;
  const slope = (spring, t) => (position(spring, t + h) - position(spring, t - h)) / (2 * h);
  for (const spring of springs) {
    assert.equal(position(spring, 0), spring.x0);
    assert.ok(Math.abs(slope(spring, 0) - spring.v0) < 1e-6);
    for (const t of [0.01, 1, 4.9]) {
      const [x, v, a] = [position(spring, t), slope(spring, t), slope(derivative(spring), t)];
      assert.ok(Math.abs(position(derivative(spring), t) - v) < 1e-6);
      assert.ok(Math.abs(spring.m * a + spring.c * v + spring.k * x) < 1e-5);
    }
  }
});

function solve(constants) {
  const settings = { ...DEFAULTS, ...constants };
  const session = new Session(settings, () => begin(settings));
  while (!session.isOver) session.advance();
  const view = session.view();
  session.dispose();
  return view;
}

for (const spring of springs) {
  test(`the network comes within 2% of ${JSON.stringify(spring)}`, (t) => {
    const { error } = solve(spring);
    t.diagnostic(`relative error ${error}`);
    assert.ok(error < 0.02);
  });
}

test('a mass at rest stays at rest', () => {
  const { x, error } = solve({ x0: 0, v0: 0, steps: 10 });
  assert.ok(x.network.every((value) => value === 0));
  assert.equal(error, 0);
});

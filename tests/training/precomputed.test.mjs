// A loss that uses a value which was computed from the parameters before the step, as a literal port from PyTorch does.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { tidyTest } from '../engine/support.mjs';

/** The warnings from three steps. `step` gets the parameters, and a function that minimizes. */
function warningsOf(t, step, wrap = (f) => f) {
  const { mock } = t.mock.method(console, 'warn', () => {});
  const [w, v, other] = [1, 2, 3].map((value) => wg.parameter([value]));
  const sgd = new wg.optim.SGD({ w, v }, { lr: 0.5 });
  const run = wrap(() => step({ w, v, other }, (loss) => sgd.minimize(loss)));
  for (let i = 0; i < 3; i++) run();
  assert.notEqual(v.item(), 2);
  for (const part of [w, v, other, sgd]) part.dispose();
  const warnings = mock.calls.map((call) => call.arguments[0]);
  mock.restore();
  return warnings;
}

tidyTest('it warns once, and names the parameter that is left out', (t) => {
  const triple = (w) => w.mul(3);
  for (const before of [
    triple,
    wg.jit(triple),
    wg.checkpoint(triple),
    wg.vmap(triple),
    (w) => w.softmax(0).reshape([]),
  ]) {
    for (const wrap of [(f) => f, wg.jit]) {
      const step = ({ w, v }, minimize) => {
        const a = before(w);
        return minimize(() => a.exp().add(v));
      };
      const warnings = warningsOf(t, step, wrap);
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], /"w".*before the step/);
    }
  }
});

tidyTest('it is silent where nothing is left out, or nothing was cut off', (t) => {
  const using = (before, loss) => (state, minimize) => {
    const a = before(state);
    return minimize(() => loss(a, state));
  };
  const steps = [
    using(
      ({ w }) => w.mul(3),
      (a, { w, v }) => a.add(v).add(w),
    ),
    using(
      ({ w }) => w.mul(3).detach(),
      (a, { v }) => a.add(v),
    ),
    using(
      ({ w }) => w.argmax(),
      (a, { v }) => a.add(v),
    ),
    using(
      ({ w }) => wg.grad(() => w.square())(w),
      (a, { v }) => a.add(v),
    ),
    using(
      () => wg.tensor(1),
      (a, { v, other }) => other.mul(a).add(v),
    ),
  ];
  for (const step of steps)
    for (const wrap of [(f) => f, wg.jit])
      assert.deepEqual(warningsOf(t, step, wrap), [], `step ${steps.indexOf(step)}`);
});

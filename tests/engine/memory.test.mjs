// Scopes, disposal and the counts.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

tidyTest('a scope frees all but what it returns and what is kept', () => {
  let lost;
  let kept;
  const result = wg.scope(() => {
    lost = wg.ones([3]);
    wg.scope(() => {
      kept = wg.keep(lost.add(2));
    });
    return { list: [lost.mul(2)], map: new Map([['a', lost.mul(3)]]), aux: wg.aux(lost.mul(4)) };
  });
  assertClose(result.list[0].add(result.map.get('a')).add(result.aux.value).add(kept), [12, 12, 12]);
  assertFails(() => lost.data(), 'Disposed', /keep\(\)/);
  kept.dispose();
});

tidyTest('a scope frees tapes and pullbacks, and everything on a throw', () => {
  let tape;
  let pullback;
  const leave = () => {
    tape = new wg.Tape();
    tape.run(() => wg.tensor(1, { requiresGrad: true }).exp());
    [, pullback] = wg.vjp(wg.exp, 1);
    throw new RangeError('mine');
  };
  assert.throws(() => wg.scope(leave), RangeError);
  assertFails(() => tape.operations(), 'Disposed');
  assertFails(() => pullback(1), 'Disposed');
});

tidyTest('a returned tape or pullback lives on', () => {
  const pullback = wg.scope(() => wg.vjp((x) => x.square(), wg.tensor(3))[1]);
  assertClose(pullback(2)[0], 12);
  const [tape, x, y] = wg.scope(() => {
    const [inner, leaf] = [new wg.Tape(), wg.tensor(3, { requiresGrad: true })];
    return [inner, leaf, inner.run(() => leaf.square().square())];
  });
  assertClose(tape.gradient(y, x), 108);
  tape[Symbol.dispose]();
  pullback[Symbol.dispose]();
  pullback.dispose();
});

tidyTest('a callback must be synchronous', () => {
  const later = async () => wg.ones([1]);
  for (const run of [
    wg.scope,
    wg.detectAnomaly,
    (f) => new wg.Tape().run(f),
    (f) => wg.grad(f)(1),
    (f) => wg.checkpoint(f)(),
  ]) {
    assertFails(() => run(later), 'Argument', /promise/);
  }
});

tidyTest('so must a schedule and an activation', () => {
  const failing = async () => assert.fail('this rejection must not go unhandled');
  assertFails(() => wg.optim.warmupSchedule(failing, 2)(1), 'Argument', /promise/);
  const layer = new wg.nn.TransformerEncoderLayer(2, 1, { dimFeedforward: 2, activation: failing });
  assertFails(() => layer.forward(wg.ones([1, 2])), 'Argument', /promise/);
  layer.dispose();
});

tidyTest('memory() counts bytes once, and their peak', () => {
  const { bytes } = wg.memory();
  wg.resetPeakMemory();
  wg.scope(() => void wg.zeros([1000]).reshape([10, 100]).transpose(0, 1));
  const after = wg.memory();
  assert.equal(after.bytes, bytes);
  assert.ok(after.peakBytes - bytes >= 4000 && after.peakBytes - bytes < 4100);
});

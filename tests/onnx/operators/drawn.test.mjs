// Every operator against ONNX Runtime Web, on random attributes, shapes and opsets, and then under the transforms.
// WG_DRAWS sets how many calls of each are drawn.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { calls } from './calls.mjs';
import { assertSame, describeCall, modelOf, runInOrt, seed, tensorsOf, times } from './harness.mjs';

await wg.init();

const DRAWS = Number(process.env.WG_DRAWS ?? 4);
/** These have the most attributes. */
const RICH = /^(Conv|ConvTranspose|MaxPool|AveragePool|Resize|Slice|Pad|LSTM|GRU|Attention)$/;

const isFloat = ({ dtype }) => dtype.startsWith('float');

/** The slope along a random direction, in float64, by reverse mode and by differences. */
function checkGradient(f, inputs, what) {
  const directions = inputs.map((x) => isFloat(x) && wg.randn(x.shape, { dtype: 'float64' }));
  const loss = (t) =>
    f(...inputs.map((x, at) => (directions[at] ? x.to('float64').add(directions[at].mul(t)) : x)))
      .filter(isFloat)
      .reduce((sum, y) => sum.add(y.mul(wg.arange(y.size).cos().reshape(y.shape)).sum()), t);
  const { ok, maxError } = wg.gradcheck(loss, [0], { eps: 1e-8 });
  assert.ok(ok, `${what}: the gradient is off by ${maxError}`);
}

async function check(call) {
  const what = describeCall(call);
  const wanted = await runInOrt(call);
  const net = await wg.onnx.load(modelOf(call));
  const f = (...inputs) => [net.forward(...inputs)].flat();
  wg.scope(() => {
    const inputs = tensorsOf(call);
    assertSame(f(...inputs), wanted, what);
    if (call.isEager) return assert.throws(() => wg.jit(f)(...inputs), { kind: 'Trace' });
    assertSame(wg.jit(f)(...inputs), wanted, `${what} under jit`);
    if (!inputs.length) return;
    const batched = wg.vmap(f)(...inputs.map((x) => wg.stack([x, x])));
    assertSame(
      batched.map((y) => y.select(0, 1)),
      wanted,
      `${what} under vmap`,
    );
    if (!call.isFlat && wanted.some(isFloat)) checkGradient(f, inputs, what);
  });
  net.dispose();
}

for (const [op, draw] of Object.entries(calls)) {
  test(`${op} agrees with ONNX Runtime Web`, async () => {
    seed(op);
    wg.manualSeed(1);
    for (const call of times(RICH.test(op) ? 5 * DRAWS : DRAWS, draw)) await check({ op, ...call });
  });
}

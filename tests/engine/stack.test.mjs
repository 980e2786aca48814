// Calls that are made with the stack all but full.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, tidyTest } from './support.mjs';

/** Fills the stack, and tries `fn` at each depth on the way back, until it has worked. Gives that result and the errors. */
function fromTheBrink(fn) {
  const errors = [];
  const descend = () => {
    try {
      return descend();
    } catch {
      try {
        return fn();
      } catch (error) {
        errors.push(error);
        throw error;
      }
    }
  };
  return [descend(), errors];
}

/** JS throws its own error where there is no room left to make a WengertError. */
const isCaughtInJs = (error) =>
  (error.kind === 'Limit' || error instanceof RangeError) && !/wasm:\/\//.test(error.stack);

const square = wg.customOp({ forward: (x) => x.square(), backward: (g, [x]) => [g.mul(x).mul(2)] });
const attend = (x) =>
  wg
    .scaledDotProductAttention(x, x, wg.layerNorm(x, [2]))
    .square()
    .sum();

const CALLS = {
  'a composite op': (x) => wg.crossEntropy(x, x.softmax(1)),
  'a convolution': (x) => wg.conv2d(x.reshape([1, 1, 2, 2]), x.reshape([1, 1, 2, 2]), { padding: 1 }),
  'a Hessian': (x) => wg.hessian(attend)(x),
  'a custom rule in a checkpoint': (x) => wg.grad(wg.checkpoint((t) => square(t).sum()))(x),
  'a compilation': (x) => wg.jit(wg.grad(attend))(x),
};

for (const [name, call] of Object.entries(CALLS)) {
  tidyTest(`${name} never overflows the stack inside the engine`, () => {
    const x = wg.randn([2, 2]);
    const expected = call(x);
    const [result, errors] = fromTheBrink(() => call(x));
    assertClose(result, expected, 0);
    assert.ok(errors.length);
    for (const error of errors) assert.ok(isCaughtInJs(error), error);
    assertClose(call(x), expected, 0);
  });
}

tidyTest('a recursion without end is stopped outside the engine, and leaves nothing open', () => {
  const plain = (x) => plain(x.softmax(0));
  const scoped = (x) => wg.scope(() => scoped(x.add(1)));
  const nested = (x) => wg.grad(nested)(x);
  for (const recur of [plain, scoped, nested, wg.jit(plain), wg.vmap(plain)])
    assert.throws(() => recur(wg.ones([2, 2])), isCaughtInJs);
  assertClose(wg.jit(wg.grad(wg.square))(wg.tensor(3)), 6);
});

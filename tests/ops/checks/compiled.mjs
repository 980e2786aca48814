// An interpreted plan gives the very bits of the eager call, or the same error, at its first call and on other inputs.
// Generated code may add in another order.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { interpreted } from '../../../dist/compile/codegen.js';
import { assertSameTensors } from '../harness/compare.mjs';

/** The results, or the kind of error. */
function outcome(call, inputs, seed) {
  wg.manualSeed(seed);
  try {
    return call(...inputs);
  } catch (error) {
    if (error instanceof wg.WengertError) return error.kind;
    throw error;
  }
}

export function compiledAgainstEager({ f, draw }) {
  const [generated, plan] = [wg.jit(f), wg.jit(f)];
  const ways = [
    ['interpreted', (...inputs) => interpreted(() => plan(...inputs)), 0],
    ['generated', generated],
  ];
  for (const example of [0, 1]) {
    const inputs = draw(example);
    const expected = outcome(f, inputs, example);
    for (const [way, call, tolerance] of ways) {
      const actual = outcome(call, inputs, example);
      if (Array.isArray(actual) && Array.isArray(expected))
        assertSameTensors(actual, expected, `${way} call ${example}`, tolerance);
      else assert.equal(actual, expected);
    }
  }
}

/** An op whose shape depends on values has none to read under jit or vmap. A checkpoint has them. */
export function refusesTracing({ f, draw }) {
  const inputs = draw();
  assert.throws(() => wg.jit(f)(...inputs), { kind: 'Trace' });
  assert.throws(() => wg.vmap(f)(...inputs.map((input) => input.unsqueeze(0))), { kind: 'Trace' });
  assertSameTensors(wg.checkpoint(f)(...inputs), f(...inputs), 'under checkpoint', 0);
}

// The whole API with bad arguments. The outcome is a result or a WengertError, and the engine is none the worse.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { BAD_VALUES } from './bad-values.mjs';
import { EXAMPLES } from './examples.mjs';
import { sampling } from './sampling.mjs';
import { TARGETS } from './targets.mjs';
import { placesOf, trial } from './trial.mjs';

const anyOf = (items) => fc.noBias(fc.constantFrom(...items));

for (const [i, target] of TARGETS.entries()) {
  test(target.name, async () => {
    if (target.name in EXAMPLES) assert.ifError(await trial(target, []));
    const places = await placesOf(target);
    const change = fc.record({ path: anyOf(places), value: anyOf(BAD_VALUES) }, { noNullPrototype: true });
    const changes = fc.oneof(fc.tuple(change), fc.tuple(change), fc.tuple(change, change));
    const { numRuns, seed } = sampling(6 * places.length);
    const property = fc.asyncProperty(changes, async (given) => void (await trial(target, given)));
    await fc.assert(property, { numRuns, seed: seed + i });
  });
}

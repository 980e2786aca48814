// The manual's search finds the entries of the API reference. It is here because it needs the built site.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot, readText } from '../../scripts/lib/files.mjs';
import { makeManual } from '../../scripts/lib/manual/index.mjs';
import { importTypeScript } from '../typescript.mjs';

const { finder } = await importTypeScript('web/manual/find.ts');
const exported = JSON.parse(readText('build/site/api/exports.json'));
const find = finder(makeManual().sections, exported);
const bestFor = (query) =>
  find(query)
    .hits.slice(0, 4)
    .map(({ section }) => section.title);

const namesIn = (module) =>
  Object.entries(module).flatMap(([name, value]) =>
    value[Symbol.toStringTag] === 'Module' ? namesIn(value).map((inner) => `${name}.${inner}`) : name,
  );

test('every export is found by its name, and leads to its page of the reference', () => {
  const names = namesIn(wg);
  assert.ok(names.includes('nn.Linear'));
  assert.deepEqual(
    names.filter((name) => !bestFor(`wg.${name}`).includes(name)),
    [],
  );
  for (const { place } of exported)
    assert.ok(fs.existsSync(fromRoot(`build/site/manual/${place.split('#')[0]}`)), place);
});

test("an export is found by another library's name for it, and in spite of a slip", () => {
  for (const [name, ...queries] of [
    ['valueAndGrad', 'jax.value_and_grad', 'value and grad', 'valueAndGard'],
    ['nn.CrossEntropyLoss', 'torch.nn.CrossEntropyLoss()'],
    ['relu', 'F.relu', 'torch.nn.functional.relu'],
    ['scan', 'lax.scan'],
    ['linalg.solve', 'np.linalg.solve'],
    ['nn.Module.loadStateDict', 'module.load_state_dict'],
    ['Tensor.toArray', 'x.toArray()'],
    ['tensor', 'tesnor'],
    ['jit', 'jti'],
  ])
    for (const query of queries) assert.ok(bestFor(query).includes(name), `${query}: ${bestFor(query)}`);
});

// The generated interface says what the running module does.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { wasm } from '../../dist/engine/engine.js';
import { readText } from '../../scripts/lib/files.mjs';

await wg.init({ threads: 1 });

test('each function that the C exports is declared, with as many parameters as it takes', () => {
  const [, body] = readText('js/engine/interface.ts').match(/CoreExports = \{([^}]*)\}/);
  const declared = Array.from(body.matchAll(/(\w+)\((.*)\)/g), ([, name, params]) => [
    name,
    params.split(':').length - 1,
  ]);
  const exported = Object.entries(wasm)
    .filter(([name]) => !/^(_|emscripten_|imports_of_)/.test(name))
    .map(([name, fn]) => [name, fn.length]);
  assert.deepEqual(Object.fromEntries(declared), Object.fromEntries(exported));
});

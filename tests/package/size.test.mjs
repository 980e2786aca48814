// What a page downloads, if it uses every export.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';
import { fromRoot } from '../../scripts/lib/files.mjs';

const MOST_BYTES = 200_000;

test('the whole package, with either build, bundles with no warning into 200 KB gzipped', async (t) => {
  const warnings = [];
  const { output } = await build({
    configFile: false,
    logLevel: 'silent',
    build: {
      write: false,
      rolldownOptions: {
        input: fromRoot('dist/index.js'),
        preserveEntrySignatures: 'strict',
        onwarn: (warning) => warnings.push(warning.message),
      },
    },
  });
  assert.deepEqual(warnings, []);
  for (const [used, unused] of [
    ['plain', 'relaxed'],
    ['relaxed', 'plain'],
  ]) {
    const chunks = output.filter((chunk) => !chunk.name.startsWith(`${unused}-`));
    assert.ok(chunks.length < output.length && chunks.some((chunk) => chunk.name.startsWith(`${used}-`)));
    const bytes = chunks.reduce((sum, chunk) => sum + gzipSync(chunk.code).length, 0);
    t.diagnostic(`${used}: ${bytes} bytes`);
    assert.ok(bytes <= MOST_BYTES, `${bytes} bytes with the ${used} build`);
  }
});

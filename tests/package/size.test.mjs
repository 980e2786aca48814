// What the pages in sizes/ download, gzipped.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { CORES, FAMILIES } from '../../scripts/lib/wasm.mjs';
import { modulesIn } from './marks.mjs';

/** The most KB for each page, and the families that it needs. */
const PAGES = {
  gradient: [190, []],
  training: [220, ['codegen', 'tuned']],
  everything: [450, FAMILIES],
};

async function bundle(page) {
  const warnings = [];
  const { output } = await build({
    configFile: false,
    logLevel: 'silent',
    resolve: { alias: { wengert: fromRoot('dist/index.js') } },
    build: {
      write: false,
      rolldownOptions: {
        input: fromRoot(`tests/package/sizes/${page}.js`),
        onwarn: (warning) => warnings.push(warning.message),
      },
    },
  });
  assert.deepEqual(warnings, []);
  return output;
}

for (const [page, [most, families]] of Object.entries(PAGES)) {
  test(`the ${page} page downloads ${most} KB at most with either build, and no family that it does not use`, async (t) => {
    const chunks = await bundle(page);
    for (const core of CORES) {
      const isOfOther = ({ name }) => CORES.some((other) => other !== core && name === other);
      const scripts = chunks.filter((chunk) => !isOfOther(chunk)).map((chunk) => chunk.code);
      assert.deepEqual(modulesIn(scripts), [core, ...families]);
      assert.ok(!scripts.some((script) => script.includes('@example')), 'a doc comment is in the bundle');
      const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
      t.diagnostic(`${core}: ${bytes} bytes`);
      assert.ok(bytes <= 1000 * most, `${bytes} bytes with the ${core} build`);
    }
  });
}

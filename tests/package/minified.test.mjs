// clone() goes by the source of the functions in a module's fields, which a minifier rewrites.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { build } from 'vite';
import { fromRoot } from '../../scripts/lib/files.mjs';

test('once minified, the package clones its layers and ops, and still refuses what a transform gives', async (t) => {
  const outDir = fs.mkdtempSync(path.join(os.tmpdir(), 'wengert-'));
  t.after(() => fs.rmSync(outDir, { recursive: true }));
  await build({
    configFile: false,
    logLevel: 'silent',
    build: { ssr: fromRoot('dist/index.js'), minify: true, outDir },
  });
  fs.writeFileSync(path.join(outDir, 'package.json'), '{ "type": "module" }');
  const wg = await import(pathToFileURL(path.join(outDir, 'index.js')));
  await wg.init();
  const { nn } = wg;

  const encoder = new nn.TransformerEncoder(new nn.TransformerEncoderLayer(4, 2, { dimFeedforward: 4 }), 2);
  const model = new nn.Sequential(encoder, new nn.ReLU(), new nn.ReLU6(), new nn.Softmax(-1)).eval();
  const x = wg.randn([3, 4]);
  assert.deepEqual(model.clone().forward(x).data(), model.forward(x).data());

  const holding = (f) => Object.assign(new nn.Identity(), { f });
  for (const op of [wg.tanh, wg.gelu, wg.randnLike]) assert.equal(holding(op).clone().f, op);
  for (const transform of [wg.grad, wg.vmap, wg.jacrev, wg.checkpoint, wg.jit])
    assert.throws(() => holding(transform((x) => model.forward(x))).clone(), { message: /closure in f/ });
});

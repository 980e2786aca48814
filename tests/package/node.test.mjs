// The package in the oldest Node that it supports, and in the newest.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { findNode, NODE_VERSIONS } from '../../scripts/lib/nodes.mjs';
import { checkGradient, checkRefusal, newProject, runGenerated, runNode, skipWithout } from './project.mjs';

const project = await newProject('app');
const withoutEngine = await newProject('app');
fs.rmSync(path.join(withoutEngine, 'node_modules/wengert/dist/wasm/builds'), { recursive: true });
const { digests } = runGenerated({ threads: 1 });

for (const version of NODE_VERSIONS) {
  const node = findNode(version);
  const run = (args, folder = project) => JSON.parse(runNode(folder, args, node));

  describe(`Node ${version}`, { skip: skipWithout(node, `Node ${version}`) }, () => {
    test('an ES module imports it, and the process ends although it has threads', () => {
      assert.equal(run(['--print', 'parseInt(process.versions.node)']), version);
      checkGradient(run(['print.js']), 2);
    });

    test('CommonJS reaches it through import(), and through require()', () => {
      assert.deepEqual(run(['common.cjs']), { imported: 6, required: 6 });
    });

    test('a worker thread imports it', () => {
      checkGradient(run(['--eval', "new worker_threads.Worker('./print.js')"]), 2);
    });

    test('generated code agrees with the interpreter, and gives the same bits as elsewhere', () => {
      assert.deepEqual(runGenerated({ threads: 2, programs: 200 }, node), { threads: 2, faults: [], digests });
    });

    test('importing it changes nothing, starts nothing, and does not load the engine', () => {
      assert.deepEqual(run(['effects.js'], withoutEngine), []);
    });

    test('init says why, if there is no WebAssembly or no engine', () => {
      checkRefusal(
        run(['--import', 'data:text/javascript,delete globalThis.WebAssembly', 'print.js']),
        /no WebAssembly/,
      );
      checkRefusal(run(['print.js'], withoutEngine), /could not be fetched/);
    });

    test('a host that forbids compiling is not told to change a policy', () => {
      const forbid = 'WebAssembly.instantiate = () => Promise.reject(new WebAssembly.CompileError("disallowed"))';
      checkRefusal(run(['--import', `data:text/javascript,${forbid}`, 'print.js']), /such as Cloudflare Workers/);
    });
  });
}

// The declarations, in a strict project that checks its libraries too and has neither the DOM's types nor Node's.
import { test } from 'node:test';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { newProject, runNode } from './project.mjs';

const project = await newProject('consumer');

const NODE_NEXT = '--module nodenext';
const BUNDLER = '--module esnext --moduleResolution bundler --verbatimModuleSyntax';
const SETTINGS = {
  oldest: ['--module node16', BUNDLER, '--module esnext --moduleResolution node10'],
  newest: [NODE_NEXT, BUNDLER],
};

for (const [age, settings] of Object.entries(SETTINGS)) {
  const tsc = fromRoot(`tests/package/node_modules/typescript-${age}/bin/tsc`);
  for (const flags of settings) {
    test(`the ${age} TypeScript accepts them with ${flags}`, () => {
      runNode(project, [tsc, '--declaration', '--emitDeclarationOnly', '--outDir', 'types', ...flags.split(' ')]);
    });
  }
}

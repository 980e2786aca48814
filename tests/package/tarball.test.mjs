// The packed package, installed outside the checkout.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { publint } from 'publint';
import { FILES, FULL_SET, SHIPPED_SET } from '../../scripts/lib/fashion-mnist.mjs';
import { fromRoot, root } from '../../scripts/lib/files.mjs';
import { brokenLinks } from '../manual.mjs';
import { newProject, pack, runNode } from './project.mjs';

// On the shipped images, five seeds gave about 82% to 83%.
const { folder, description, least } = fs.existsSync(FULL_SET)
  ? { folder: FULL_SET, description: 'the full Fashion-MNIST', least: 0.84 }
  : { folder: SHIPPED_SET, description: 'the shipped 8,000 images (the full set is not installed)', least: 0.8 };

const readExamples = ({ images, labels }) => ({
  images: fs.readFileSync(path.join(folder, images)),
  labels: fs.readFileSync(path.join(folder, labels)),
});

const project = await newProject('consumer');

test('it holds the build, the manual and the licence, no sources, and brings no other package', () => {
  const list = (place) => fs.readdirSync(path.join(project, place)).filter((name) => !/^(\.|README)/.test(name));
  assert.deepEqual(list('node_modules'), ['wengert']);
  assert.deepEqual(list('node_modules/wengert').sort(), ['LICENSE', 'dist', 'docs', 'package.json']);
});

test('every link in its README and its manual leads to something that it holds', () => {
  assert.deepEqual(brokenLinks(path.join(project, 'node_modules/wengert')), []);
});

test('publint finds nothing to say', async () => {
  const tarball = new Uint8Array(fs.readFileSync(await pack())).buffer;
  assert.deepEqual((await publint({ pack: { tarball }, strict: true })).messages, []);
});

test('are-the-types-wrong finds no problem', async () => {
  runNode(root, [fromRoot('tests/package/node_modules/@arethetypeswrong/cli/dist/index.js'), await pack()]);
});

test(`compiled by tsc, a program trains the MLP to ${100 * least}% test accuracy in 3 epochs on ${description}`, async (t) => {
  runNode(project, [fromRoot('node_modules/typescript/bin/tsc')]);
  const { trainAndTest } = await import(pathToFileURL(path.join(project, 'train.js')));
  const accuracy = await trainAndTest(readExamples(FILES.train), readExamples(FILES.test), 3);
  t.diagnostic(`test accuracy ${accuracy}`);
  assert.ok(accuracy >= least, `the test accuracy is only ${accuracy}`);
});

// The examples run under plain node, learn, and exit by themselves.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot } from '../../scripts/lib/files.mjs';

await wg.init();

const run = (name, ...args) =>
  execFileSync(process.execPath, [fromRoot('demos/node', name), ...args], { encoding: 'utf8' });

test('the regression finds the sine through noise of 0.1', () => {
  const output = run('regression.mjs');
  assert.ok(Number(/sine: (.*)/.exec(output)[1]) < 0.06, output);
});

test('the character LSTM learns to spell numbers of several lengths', () => {
  const output = run('char-lstm.mjs');
  assert.ok(Number(/are numbers: (.*)%/.exec(output)[1]) > 80, output);
});

test('the CNN learns in one epoch, and saves its weights', (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'wengert-example-'));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, 'cnn.safetensors');
  const output = run('fashion-mnist.mjs', '--epochs', '1', '--save', file);
  assert.ok(Number(/test accuracy: (.*)%/.exec(output)[1]) > 75, output);
  assert.deepEqual(wg.io.loadSafetensors(fs.readFileSync(file)).tensors['conv2.weight'].shape, [32, 16, 3, 3]);
});

/** The last number that a program printed after these words. */
const figure = (output, words) => Number([...output.matchAll(new RegExp(`${words}:? (\\S+)`, 'g'))].at(-1)[1]);

test('the VAE uses its code, without which its loss would be 34.8', () => {
  const output = run('vae.mjs');
  assert.ok(figure(output, 'negative ELBO') < 15, output);
});

test('the diffusion model draws stripes, and not noise or a blank', () => {
  const output = run('diffusion.mjs');
  assert.ok(figure(output, 'downwards') > 0.9 && figure(output, 'sideways') < 0.7, output);
});

test('the Gaussian process finds the noise of 0.1, and its error bars hold the curve', () => {
  const output = run('gaussian-process.mjs');
  assert.ok(Math.abs(figure(output, 'noise') - 0.1) < 0.015, output);
  assert.ok(figure(output, 'from the curve') < 0.03 && figure(output, 'deviations') > 0.85, output);
});

test('the graph network finds the largest value nearby', () => {
  const output = run('graph.mjs');
  assert.ok(figure(output, 'unexplained variance') < 0.05, output);
});

test('after MAML, one step halves the loss on a new sine', () => {
  const output = run('maml.mjs');
  assert.ok(figure(output, 'after one step') < figure(output, 'before adapting') / 2, output);
});

test('the neural ODE follows a swing far longer than those that it was trained on', () => {
  const output = run('neural-ode.mjs');
  assert.ok(figure(output, 'after training') < figure(output, 'before training') / 20, output);
});

test('Hamiltonian Monte Carlo finds the posterior of the eight schools, and its chains agree', () => {
  const output = run('hmc.mjs');
  // By quadrature, the means are 4.40 and 3.60.
  assert.ok(Math.abs(figure(output, 'mean effect') - 4.4) < 0.2, output);
  assert.ok(Math.abs(figure(output, 'spread between schools') - 3.6) < 0.2, output);
  assert.ok(figure(output, 'R-hat') < 1.05 && figure(output, 'acceptance rate') > 0.7, output);
});

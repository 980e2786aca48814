// node demos/node/fashion-mnist.mjs [--epochs N] [--data FOLDER] [--save FILE]
// Trains a CNN on Fashion-MNIST with wg.fit. FOLDER has the four gzipped IDX files; by default, the part that ships
// with the site. Ctrl-C stops the training early, and what it has learnt is still tested and saved.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import * as wg from 'wengert';

const BATCH_SIZE = 64;
const BAR_WIDTH = 24;

class Classifier extends wg.nn.Module {
  conv1 = new wg.nn.Conv2d(1, 16, 3, { padding: 1 });
  conv2 = new wg.nn.Conv2d(16, 32, 3, { padding: 1 });
  fc = new wg.nn.Linear(32 * 7 * 7, 10);

  /** @param {wg.Tensor} images uint8, [batch, 28, 28] */
  forward(images) {
    let x = images.unsqueeze(1).div(255);
    x = this.conv1.forward(x).relu().maxPool2d(2);
    x = this.conv2.forward(x).relu().maxPool2d(2);
    return this.fc.forward(x.flatten(1));
  }
}

/**
 * @param {string} folder
 * @param {'train' | 't10k'} split
 */
function loadExamples(folder, split) {
  /** @param {string} name */
  const load = async (name) => wg.io.loadIdx(await readFile(path.join(folder, `${split}-${name}-ubyte.gz`)));
  return Promise.all([load('images-idx3'), load('labels-idx1')]);
}

/**
 * @param {Classifier} model
 * @param {[images: wg.Tensor, labels: wg.Tensor]} examples
 */
function accuracy(model, examples) {
  let right = 0;
  for (const [images, labels] of wg.data.batches(examples, { batchSize: BATCH_SIZE }))
    right += wg.scope(() => model.forward(images).argmax(1).eq(labels).sum().item());
  return right / examples[1].size;
}

/** Replaces a terminal's last line. A pipe gets nothing. @param {string} text */
function showStatus(text) {
  if (process.stdout.isTTY) process.stdout.write(`\r${text}\x1b[K`);
}

/** @param {wg.FitProgress} progress */
function showProgress({ step, steps, loss, stepsPerSecond, secondsLeft }) {
  const bar = '█'.repeat(Math.round((BAR_WIDTH * step) / steps)).padEnd(BAR_WIDTH, '░');
  const speed = Math.round(stepsPerSecond * BATCH_SIZE);
  showStatus(`${bar} loss ${loss.toFixed(3)}, ${speed} images/s, ${Math.ceil(secondsLeft)} s left`);
}

/** @param {wg.EpochResult} result */
function showEpoch({ epoch, loss, validationLoss }) {
  showStatus('');
  console.log(`epoch ${epoch}: loss ${loss.toFixed(3)}, test loss ${validationLoss?.toFixed(3)}`);
}

// A mistyped flag, a missing file or a damaged one needs its message, and no stack.
process.on('uncaughtException', (error) => {
  console.error(error.message);
  process.exit(1);
});

const { values: flags } = parseArgs({
  options: {
    epochs: { type: 'string', default: '8' },
    data: { type: 'string', default: fileURLToPath(new URL('../images/data', import.meta.url)) },
    save: { type: 'string' },
  },
});
const epochs = Number(flags.epochs);
if (!Number.isInteger(epochs) || epochs < 1)
  throw new Error(`--epochs must be a whole number above 0, not ${flags.epochs}`);

await wg.init();
wg.manualSeed(0);
const [train, test] = await Promise.all([loadExamples(flags.data, 'train'), loadExamples(flags.data, 't10k')]);
const model = new Classifier();
const stopper = new AbortController();
process.once('SIGINT', () => stopper.abort());

await wg.fit(model, train, {
  optimizer: new wg.optim.Adam(model.parameters()),
  schedule: wg.optim.cosineSchedule(5e-3, epochs * Math.ceil(train[1].size / BATCH_SIZE)),
  epochs,
  batchSize: BATCH_SIZE,
  validation: test,
  onProgress: showProgress,
  onEpoch: showEpoch,
  signal: stopper.signal,
});

showStatus('');
console.log(`test accuracy: ${(100 * accuracy(model.eval(), test)).toFixed(1)}%`);
if (flags.save) await writeFile(flags.save, wg.io.saveSafetensors(model.stateDict()));

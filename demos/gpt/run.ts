import * as wg from 'wengert';
import type { Run } from '../../web/training/demo';
import { warmCosine } from '../../web/training/schedule';
import { bigramLoss } from './bigram';
import { type Corpus, WINDOW, windowsAt } from './corpus';
import type { TinyGpt } from './demo';
import { gradientsByLayer } from './gradients';
import { Gpt } from './model';
import { Stepper } from './step';
import { Writer } from './writer';

/** In windows. */
const MICRO_BATCH = 6;
const SCORED_AT_ONCE = 8;
const SAMPLE = { prompt: '', length: 200, temperature: 0.8 };

const toTensor = (windows: Int32Array) => wg.tensor(windows, { shape: [windows.length / WINDOW, WINDOW] });

export function begin(corpus: Corpus, settings: TinyGpt['settings']): Run<TinyGpt> {
  const { alphabet, train, scored } = corpus;
  const baseline = { label: 'Bigram model', loss: bigramLoss(corpus) };
  const model = new Gpt(alphabet.size, settings.width, settings.depth);
  const optimizer = new wg.optim.AdamW(model.parameters(), { betas: [0.9, 0.99] });
  const stepper = new Stepper();
  const writer = new Writer(model, alphabet);
  const lossOn = wg.jit((windows: wg.Tensor) => model.loss(windows));
  const parameters = Object.values(model.parameters()).reduce((sum, { size }) => sum + size, 0);

  function drawBatch(): wg.Tensor {
    const starts = wg.randint(0, train.length - WINDOW + 1, [settings.microBatches * MICRO_BATCH]);
    return toTensor(windowsAt(train, starts.data()));
  }

  function heldOutLoss(): number {
    const parts = toTensor(scored).split(SCORED_AT_ONCE);
    return parts.reduce((sum, windows) => sum + lossOn(windows).item() * windows.size, 0) / scored.length;
  }

  return {
    model,
    optimizer,
    premises: { alphabet: alphabet.characters.join('') },
    heldOut: () => scored,
    schedule: warmCosine(settings),
    step() {
      try {
        return stepper.step(model, optimizer, drawBatch().split(MICRO_BATCH));
      } catch (error) {
        // The checkpointer refuses a gradient that is not finite, and a loss that is not is how a run says it diverged.
        if (error instanceof wg.WengertError && error.kind === 'NonFinite') return NaN;
        throw error;
      }
    },
    // All the micro-batches at once have the mean of their losses, and so of their gradients.
    forward: () => ({ loss: model.loss(drawBatch()) }),
    view: (step) => ({
      ...{ step, baseline, parameters, text: corpus.facts },
      heldOutLoss: heldOutLoss(),
      sample: writer.write({ ...SAMPLE, seed: settings.seed + step }),
      gradients: gradientsByLayer(stepper.book),
    }),
    queries: {
      write: (request) => ({ text: writer.write(request), unknown: writer.unknownIn(request.prompt) }),
      attend: (text) => writer.attend(text),
    },
    dispose() {
      for (const held of [stepper.book, stepper.differentiate, writer, lossOn]) held.dispose();
    },
  };
}

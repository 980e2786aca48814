import * as wg from 'wengert';
import type { Run, Settings } from '../../web/training/demo';
import { warmCosine } from '../../web/training/schedule';
import { decode } from './alphabet';
import { countErrors } from './compare';
import type { Dataset } from './dataset';
import type { Handwriting, HandwritingView } from './demo';
import { framesOf, isSamePicture, type Picture } from './line';
import { compile, lossOf, Tuned, top } from './model';

const BATCH_SIZE = 4;

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
const textOf = (logits: wg.Tensor) => decode(logits.argmax(-1).data());

export function begin(dataset: Dataset, settings: Settings): Run<Handwriting> {
  const { recogniser, training, heldOut } = dataset;
  const model = new Tuned(recogniser.pretrained);
  const optimizer = new wg.optim.Adam(model.parameters());
  const learn = compile(model, optimizer);
  const readBefore = (picture: Picture) =>
    wg.scope(() => textOf(top(model.pretrained, recogniser.featuresOf(picture))));
  const firstReadings = heldOut.map(({ picture }) => readBefore(picture));
  /** Every batch is as wide as the widest line, so that the step is compiled once. */
  const width = Math.max(...training.map(({ picture }) => framesOf(picture)));
  /** The page asks about one picture again with each view, and each time it arrives as a copy. */
  let asked: Picture | undefined;

  function drawBatch() {
    const picks = wg.randint(0, training.length, [BATCH_SIZE]).data();
    return dataset.batchOf(
      Array.from(picks, (i) => training[i]),
      width,
    );
  }

  function view(): HandwritingView {
    const readings = heldOut.map((line, i) =>
      wg.scope(() => {
        const batch = dataset.batchOf([line], framesOf(line.picture));
        const logits = model.forward(batch.features);
        return { text: line.text, before: firstReadings[i], now: textOf(logits), loss: lossOf(logits, batch).item() };
      }),
    );
    const errorsOf = (when: 'before' | 'now') => sum(readings.map((line) => countErrors(line[when], line.text)));
    return {
      readings,
      errors: { before: errorsOf('before'), now: errorsOf('now') },
      characterCount: sum(heldOut.map(({ text }) => [...text].length)),
      heldOutLoss: sum(readings.map(({ loss }) => loss)) / readings.length,
    };
  }

  return {
    model,
    optimizer,
    heldOut: () => heldOut.map(({ picture }) => picture.pixels),
    schedule: warmCosine(settings),
    step: () => learn(drawBatch()).item(),
    forward() {
      const batch = drawBatch();
      const logits = model.forward(batch.features);
      return { ...batch, logits, loss: lossOf(logits, batch) };
    },
    view,
    queries: {
      read(picture) {
        if (!asked || !isSamePicture(asked, picture)) asked = picture;
        return { before: readBefore(asked), now: textOf(model.forward(recogniser.featuresOf(asked))) };
      },
    },
    toOnnx: () => recogniser.toOnnx(model.stateDict()),
    dispose: () => learn.dispose(),
  };
}

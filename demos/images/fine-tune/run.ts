import * as wg from 'wengert';
import type { Run, Settings } from '../../../web/training/demo';
import { warmCosine } from '../../../web/training/schedule';
import { toOnnx } from '../onnx';
import { score } from '../score';
import type { Dataset } from './dataset';
import type { FineTune } from './demo';
import { compile, Head } from './model';

const BATCH_SIZES = { features: 32, pictures: 8 };

export function begin(dataset: Dataset, settings: Settings): Run<FineTune> {
  const { height, width, classes, labels, train, heldOut, rows, thumbnails, trainsBody, mean, deviation } = dataset;
  const body = trainsBody ? dataset.body.clone().unfreeze() : dataset.body;
  const head = wg.scope(() => new Head(wg.tensor(mean), wg.full([], deviation), classes.length));
  const model = new wg.nn.Sequential(...(trainsBody ? [body, head] : [head]));
  const optimizer = new wg.optim.Adam(model.parameters());
  const learn = compile(model, optimizer);
  const logitsOf = wg.jit((x: wg.Tensor) => model.forward(x));
  const classify = (pictures: wg.Tensor) => head.forward(body.forward(pictures));
  const picture = [height, width, 3];
  const [shape, batchSize] = trainsBody ? [picture, BATCH_SIZES.pictures] : [[mean.length], BATCH_SIZES.features];
  const trainedCount = Object.values(model.parameters()).reduce((sum, { size }) => sum + size, 0);
  const facts = { height, width, classes, heldOut, trainCount: train.length, featureCount: mean.length, trainedCount };

  const inputsOf = (picks: number[]) => wg.stack(picks.map((i) => wg.tensor(rows[i], { shape })));
  const labelsOf = (picks: number[]) => wg.tensor(Int32Array.from(picks, (i) => labels[i]));

  function drawBatch() {
    const picks = Array.from(wg.randint(0, train.length, [batchSize]).data(), (k) => train[k]);
    return { x: inputsOf(picks), labels: labelsOf(picks) };
  }

  function view() {
    const chunks = Array.from({ length: Math.ceil(heldOut.length / batchSize) }, (_, k) =>
      wg.scope(() => logitsOf(inputsOf(heldOut.slice(k * batchSize, (k + 1) * batchSize)))),
    );
    return { ...facts, ...score(wg.cat(chunks, 0), labelsOf(heldOut), (k) => thumbnails[k]) };
  }

  return {
    model,
    optimizer,
    heldOut: () => thumbnails,
    schedule: warmCosine(settings),
    premises: {
      'list of classes': JSON.stringify(classes),
      'choice of features': body.net.outputs[0].name,
      normalisation: body.normalisation,
    },
    step() {
      const { x, labels } = drawBatch();
      return learn(x, labels).item();
    },
    forward() {
      const batch = drawBatch();
      const logits = model.forward(batch.x);
      return { ...batch, logits, loss: wg.crossEntropy(logits, batch.labels) };
    },
    view,
    queries: {
      classify: (pixels) =>
        classify(wg.tensor(pixels, { shape: [1, ...picture] }))
          .softmax(1)
          .data() as Float32Array,
    },
    toOnnx: () => toOnnx(classify, picture),
    dispose() {
      learn.dispose();
      logitsOf.dispose();
    },
  };
}

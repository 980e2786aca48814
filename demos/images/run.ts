import * as wg from 'wengert';
import type { Run } from '../../web/training/demo';
import { warmCosine } from '../../web/training/schedule';
import { type Dataset, pick } from './dataset';
import type { Images, Pixels } from './demo';
import { examine, filtersOf } from './insides';
import { cnn, compile, mlp, toInput } from './model';
import { toOnnx } from './onnx';
import { score } from './score';

const BATCH_SIZE = 64;
/** The test images go through the model this many at a time, which bounds the memory. */
const CHUNK = 100;

export function begin({ train, test, classes }: Dataset, settings: Images['settings']): Run<Images> {
  const [trainCount, height, width] = train.images.shape;
  const model = (settings.network === 'mlp' ? mlp : cnn)(height, width, classes.length);
  const optimizer = new wg.optim.Adam(model.parameters());
  const learn = compile(model, optimizer);
  const logitsOf = wg.jit((images: wg.Tensor) => model.forward(toInput(images)));
  const drawBatch = () => pick(train, wg.randint(0, trainCount, [BATCH_SIZE]));
  const facts = { height, width, classes, trainCount, testCount: test.labels.size };

  return {
    model,
    optimizer,
    heldOut: () => test.images.data(),
    schedule: warmCosine(settings),
    step() {
      const { images, labels } = drawBatch();
      return learn(images, labels).item();
    },
    forward() {
      const { images, labels } = drawBatch();
      const input = toInput(images);
      const logits = model.forward(input);
      return { images: input, labels, logits, loss: wg.crossEntropy(logits, labels) };
    },
    view() {
      const chunks = test.images.split(CHUNK, 0).map((chunk) => logitsOf(chunk));
      const scores = score(wg.cat(chunks, 0), test.labels, (i) => test.images.select(0, i).data() as Pixels);
      return { ...facts, ...scores, filters: filtersOf(model, width) };
    },
    queries: { examine: (pixels) => examine(model, wg.tensor(pixels, { shape: [1, height, width] })) },
    toOnnx: () => toOnnx((pixels) => model.forward(toInput(pixels)), [height, width]),
    dispose() {
      learn.dispose();
      logitsOf.dispose();
    },
  };
}

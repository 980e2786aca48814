import * as wg from 'wengert';
import { readTable } from '../../web/files/csv/table';
import type { Run } from '../../web/training/demo';
import type { Own, Playground } from './demo';
import { type Examples, type Part, toDataset } from './examples';
import { compileStep, lossOf, Network } from './model';
import { toOnnx } from './onnx';
import { Plane } from './plane';
import { checkPlayground, isShape, type PlaygroundSettings, type Selection } from './settings';
import { shapeExamples } from './shapes';
import { Sheet } from './sheet';

/** Steps a second. At full speed a run is over before the eye can follow it. */
const PACES = { slow: 25, steady: 200, full: undefined };
const SCORED_ROWS = 20_000;
const NO_SCORE: { loss?: number; score: number } = { score: NaN };

const PENGUINS: Selection = {
  features: ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g'],
  target: 'species',
  task: 'classification',
};

const OPTIMIZERS = {
  Adam: (network, options) => new wg.optim.Adam(network.parameters(), options),
  RMSprop: (network, options) => new wg.optim.RMSprop(network.parameters(), options),
  momentum: (network, options) => new wg.optim.SGD(network.parameters(), { ...options, momentum: 0.9 }),
  SGD: (network, options) => new wg.optim.SGD(network.parameters(), options),
} satisfies Record<string, (network: Network, options: { weightDecay: number }) => wg.optim.Optimizer>;

export interface Sheets {
  /** `null` until a run needs them. */
  penguins: Sheet | null;
  own: Sheet | null;
}

export const readPenguins = (bytes: Uint8Array) => new Sheet(readTable(bytes), PENGUINS);

export const readSheets = (penguins: Uint8Array | null, own: Own | null): Sheets => ({
  penguins: penguins && readPenguins(penguins),
  own: own && new Sheet(readTable(own.bytes, own.options)),
});

function examplesOf(sheets: Sheets, { source, noise, points, selection }: PlaygroundSettings): Examples {
  if (isShape(source)) return shapeExamples(source, noise, points);
  const sheet = sheets[source];
  if (!sheet) throw new Error('There is no CSV file to train on. Choose one below.');
  return sheet.examples(selection);
}

/** The loss on some rows, and the accuracy or R². */
function score(network: Network, part: Part): typeof NO_SCORE {
  if (part.rows.length === 0) return NO_SCORE;
  const [x, y] = [part.x, part.y].map((all) => all.slice(0, 0, SCORED_ROWS));
  const output = network.forward(x);
  const loss = lossOf(output, y).item();
  if (y.dtype === 'int32') return { loss, score: output.argmax(1).eq(y).sum().item() / y.size };
  return { loss, score: 1 - loss / (y.sub(y.mean()).square().mean().item() || NaN) };
}

/** The square of the standardised number that lies farthest out. Classes are not such numbers. */
function largestSquare({ x, y }: Part): number {
  const amounts = [x, y].filter(({ dtype }) => dtype === 'float32');
  return wg.scope(() => Math.max(...amounts.map((values) => values.square().max().item())));
}

export function begin(sheets: Sheets, settings: PlaygroundSettings): Run<Playground> {
  checkPlayground(settings);
  const { source, layers, activation, batchSize, weightDecay } = settings;
  const dataset = toDataset(examplesOf(sheets, settings));
  const { inputs, target, classes, train, heldOut, targetScale } = dataset;
  const plane = new Plane(dataset, settings.axes);
  const model = new Network([inputs.length, ...layers, classes?.length ?? 1], activation);
  const optimizer = OPTIMIZERS[settings.optimizer](model, { weightDecay });
  const learn = compileStep(model, optimizer);
  const facts = {
    inputNames: inputs.map(({ name }) => name),
    targetName: target.name,
    classes,
    trainCount: train.rows.length,
    heldOutCount: heldOut.rows.length,
  };

  function drawBatch() {
    const rows = wg.randint(0, train.rows.length, [batchSize]);
    return { x: train.x.indexSelect(0, rows), y: train.y.indexSelect(0, rows) };
  }

  return {
    model,
    optimizer,
    outlierLoss: largestSquare(train) / batchSize,
    premises: { activation },
    heldOut: heldOut.rows.length ? () => [heldOut.x.data(), heldOut.y.data()] : undefined,
    splitsBySeed: true,
    pace: PACES[settings.speed],
    step() {
      const { x, y } = drawBatch();
      return learn(x, y).item();
    },
    forward() {
      const { x, y } = drawBatch();
      const hidden: wg.Tensor[] = [];
      const output = model.forward(x, hidden);
      const named = Object.fromEntries(hidden.map((values, i) => [`hidden${i + 1}`, values]));
      return { x, y, ...named, output, loss: lossOf(output, y) };
    },
    view(_, withholdsScore) {
      const { loss: heldOutLoss, score: heldOutScore } = withholdsScore ? NO_SCORE : score(model, heldOut);
      const typicalError = classes ? undefined : Math.sqrt(heldOutLoss ?? NaN) * targetScale.deviation;
      const scores = { heldOutLoss, heldOutScore, typicalError, trainScore: score(model, train).score };
      return { ...facts, ...scores, ...plane.view(model) };
    },
    queries: {
      report: () => (isShape(source) ? null : (sheets[source]?.report(settings.selection) ?? null)),
    },
    toOnnx: () => toOnnx(model, dataset),
    dispose() {
      for (const held of [learn, train.x, train.y, heldOut.x, heldOut.y]) held.dispose();
    },
  };
}

// Real architectures, each described once as a list of layers. The other files here build them for one engine each.

const conv = (from, to, size, stride = 1, groups = 1) => [
  { kind: 'conv', from, to, size, stride, groups },
  { kind: 'batchNorm', width: to },
];
const [relu, relu6] = [{ kind: 'relu' }, { kind: 'relu6' }];
const residual = (body, skip = []) => ({ kind: 'residual', body, skip });
const head = (dims, from) => [
  { kind: 'mean', dims },
  { kind: 'linear', from, to: CLASSES },
];

export const CLASSES = 10;
/** How many of its words a model is given. */
export const WORDS = 65;

function mobilenet() {
  const layers = [...conv(3, 32, 3, 2), relu6];
  // The growth, width, number of blocks and first stride of each stage.
  const stages = [
    [1, 16, 1, 1],
    [6, 24, 2, 2],
    [6, 32, 3, 2],
    [6, 64, 4, 2],
    [6, 96, 3, 1],
    [6, 160, 3, 2],
    [6, 320, 1, 1],
  ];
  let from = 32;
  for (const [growth, to, count, stride] of stages) {
    for (let i = 0; i < count; i++, from = to) {
      const wide = from * growth;
      const widening = growth > 1 ? [...conv(from, wide, 1), relu6] : [];
      const body = [...widening, ...conv(wide, wide, 3, i ? 1 : stride, wide), relu6, ...conv(wide, to, 1)];
      layers.push(...(i ? [residual(body)] : body));
    }
  }
  return [...layers, ...conv(320, 1280, 1), relu6, ...head([2, 3], 1280)];
}

function resnet() {
  const blocks = [64, 64, 128, 128, 256, 256, 512, 512].flatMap((to, i, widths) => {
    const from = widths[i - 1] ?? to;
    const body = [...conv(from, to, 3, to / from), relu, ...conv(to, to, 3)];
    return [residual(body, to > from ? conv(from, to, 1, 2) : []), relu];
  });
  return [...conv(3, 64, 7, 2), relu, { kind: 'maxPool', size: 3, stride: 2 }, ...blocks, ...head([2, 3], 512)];
}

const minilm = () => [
  { kind: 'embedding', count: 30522, width: 384 },
  { kind: 'positions', count: 512, width: 384 },
  { kind: 'layerNorm', width: 384 },
  ...Array(6).fill({ kind: 'encoder', width: 384, heads: 12, hidden: 1536 }),
  ...head([1], 384),
];

const lstm = () => [
  { kind: 'embedding', count: WORDS, width: 64 },
  { kind: 'lstm', from: 64, to: 128 },
  ...head([1], 128),
];

/** `infer` and `train` are the shapes of the input: four dims for pictures, and two for tokens. */
export const NETWORKS = {
  mobilenet: { layers: mobilenet(), infer: [1, 3, 224, 224], train: [8, 3, 96, 96] },
  resnet: { layers: resnet(), infer: [1, 3, 224, 224], train: [8, 3, 96, 96] },
  minilm: { layers: minilm(), infer: [1, 128], train: [8, 32] },
  lstm: { layers: lstm(), infer: [1, 64], train: [32, 64] },
};

/** Small enough that rounding does not lead two builds apart within five steps. It does not change a step's work. */
export const LEARNING_RATE = 1e-6;

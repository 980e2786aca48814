// One of everything that the API takes. Each is made when a call first asks for it.
import * as wg from 'wengert';
import './engine.mjs';

const { nn, optim } = wg;

export const PROGRAM =
  'input x: [2, 3]\ninput ids: [2] int\nh = tanh(x @ transpose(x, 0, 1))\nloss = crossEntropy(h, ids)';

function recorded(w) {
  const tape = new wg.Tape();
  return { tape, y: tape.run(() => w.leaf.sin().sum()) };
}

function filled(w) {
  const book = new wg.GradientCheckpointer();
  for (let i = 0; i < 3; i++) {
    book.accumulate({ weight: w.x });
    if (i < 2) book.flush();
  }
  return book;
}

const MAKERS = {
  x: () => wg.randn([2, 3]),
  sequence: () => wg.randn([2, 2, 4]),
  image: () => wg.randn([1, 2, 4, 4]),
  ids: () => wg.tensor([0, 1], { dtype: 'int32' }),
  leaf: (w) => wg.tensor(w.x, { requiresGrad: true }),
  parameter: (w) => wg.parameter(w.x),
  model: () => new nn.Sequential(new nn.Linear(3, 2), new nn.BatchNorm1d(2), new nn.Dropout(0.2)),
  loss: (w) => {
    const { model, x, ids } = w;
    return () => wg.crossEntropy(model.forward(x), ids);
  },
  optimizer: (w) => new optim.Adam(w.model.parameters()),
  training: ({ model, optimizer }) => ({ model, optimizer }),
  gradients: (w) => wg.tree.map(wg.onesLike, w.model),
  recorded,
  tape: (w) => w.recorded.tape,
  y: (w) => w.recorded.y,
  gradientMap: (w) => w.tape.backward(w.y),
  book: filled,
  normal: (w) => new wg.distributions.Normal(w.x, 2),
  program: () => wg.parseProgram(PROGRAM),
  file: (w) => wg.io.saveSafetensors({ x: w.x }),
};

export const PARTS = Object.keys(MAKERS);

export class World {
  made = new Map();

  static {
    for (const [name, make] of Object.entries(MAKERS)) {
      Object.defineProperty(World.prototype, name, {
        get() {
          if (!this.made.has(name)) this.made.set(name, make(this));
          return this.made.get(name);
        },
      });
    }
  }
}

/** The values of all the state among `things`, but for what has been disposed of. */
export function stateOf(things) {
  const values = (thing) => {
    if (thing instanceof wg.GradientCheckpointer) return thing.save();
    const tensors = thing instanceof wg.State ? [thing] : Object.values(thing.stateDict());
    return [thing.lr, ...tensors.map((tensor) => tensor.data())];
  };
  const kinds = [wg.State, nn.Module, optim.Optimizer, wg.GradientCheckpointer];
  return things
    .filter((thing) => kinds.some((Kind) => thing instanceof Kind))
    .map((thing) => {
      try {
        return wg.scope(() => values(thing));
      } catch (error) {
        if (error.kind === 'Disposed') return null;
        throw error;
      }
    });
}

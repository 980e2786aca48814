// A user's code that touches what differs between engines: threads on a growing heap, text and `using`.
import * as wg from 'wengert';

const NAME = 'größe 🙂';

/** The first steps grow the heap, under workers that copy into it. */
function trainOnImages() {
  const model = new wg.nn.Sequential(new wg.nn.Conv2d(3, 16, 3, { padding: 1 }), new wg.nn.BatchNorm2d(16));
  const sgd = new wg.optim.SGD(model.parameters(), { lr: 0.1 });
  return [16, 32, 64, 64, 96, 128].map((batch) => {
    const images = wg.randn([batch, 3, 32, 32]);
    return sgd.minimize(() => wg.maxPool2d(model.forward(images), 3).square().mean()).item();
  });
}

/** `fit` yields to the event loop, and a training file has a checksum of its text. */
async function fitAndReload() {
  const model = new wg.nn.Linear(1, 1);
  const optimizer = new wg.optim.Adam(model.parameters());
  const data = [wg.ones([4, 1]), wg.ones([4, 1])];
  const { history } = await wg.fit(model, data, { optimizer, loss: wg.mseLoss, epochs: 2 });
  const bytes = wg.io.saveTraining({ model, optimizer, step: history.at(-1).step });
  return wg.io.loadTraining(bytes, { model, optimizer }).step;
}

function errorOf(fn) {
  try {
    fn();
  } catch (error) {
    return error.kind;
  }
}

/** What each kind of thing throws when it is used after a `using`, as compilers lower that. */
function useAfterDisposal() {
  const [x, w] = [wg.ones([2]), wg.parameter(1)];
  const sum = (x) => x.sum();
  const things = {
    tensor: [wg.ones([2]), (tensor) => tensor.sum()],
    module: [new wg.nn.Linear(2, 1), (linear) => linear.forward(x)],
    optimizer: [new wg.optim.Adam([w]), (adam) => adam.minimize(() => w.square())],
    tape: [new wg.Tape(), (tape) => tape.run(() => x.sum())],
    checkpointer: [new wg.GradientCheckpointer(), (checkpointer) => checkpointer.accumulate({ x })],
    compiled: [wg.jit(sum), (compiled) => compiled(x)],
    pullback: [wg.vjp(sum, x)[1], (pullback) => pullback(wg.tensor(1))],
  };
  const errors = {};
  for (const [name, [thing, use]] of Object.entries(things)) {
    thing[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
    errors[name] = errorOf(() => use(thing)) ?? null;
  }
  return errors;
}

export async function tour(threads) {
  await wg.init({ threads, relaxedSimd: false }); // the build that every engine has
  wg.manualSeed(1);
  return {
    threads: wg.info().threads,
    losses: trainOnImages(),
    names: Object.keys(wg.io.loadSafetensors(wg.io.saveSafetensors({ [NAME]: wg.ones([2]) })).tensors),
    step: await fitAndReload(),
    error: errorOf(() => wg.ones([2]).add(wg.ones([3]))),
    disposed: useAfterDisposal(),
  };
}

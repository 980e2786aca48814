// A user's program. The test compiles and runs it outside the checkout, against the packed package.
import * as wg from 'wengert';

/** The content of two IDX files. */
interface Examples {
  images: Uint8Array;
  labels: Uint8Array;
}

const BATCH_SIZE = 64;

class Net extends wg.nn.Module {
  fc1 = new wg.nn.Linear(784, 256);
  fc2 = new wg.nn.Linear(256, 128);
  fc3 = new wg.nn.Linear(128, 10);

  forward(images: wg.Tensor): wg.Tensor {
    const hidden = this.fc1.forward(images.flatten(1).div(255)).relu();
    return this.fc3.forward(this.fc2.forward(hidden).relu());
  }
}

const load = ({ images, labels }: Examples) => Promise.all([wg.io.loadIdx(images), wg.io.loadIdx(labels)]);

/** Trains the network, and gives its accuracy on the test images. */
export async function trainAndTest(train: Examples, test: Examples, epochs: number): Promise<number> {
  await wg.init();
  wg.manualSeed(0);
  const net = new Net();
  const adam = new wg.optim.Adam(net.parameters(), { lr: 1e-3 });
  const batches = wg.data.batches(await load(train), { batchSize: BATCH_SIZE, shuffle: true });
  for (let epoch = 0; epoch < epochs; epoch++) {
    for (const [x, y] of batches) adam.minimize(() => wg.crossEntropy(net.forward(x), y));
  }
  const [images, labels] = await load(test);
  return net.forward(images).argmax(1).eq(labels).to('float32').mean().item();
}

/** Never called: it shows that the declarations reject what they should. */
export function mistakes(x: wg.Tensor): void {
  // @ts-expect-error there is no such dtype
  x.to('float16');
  // @ts-expect-error there is no such option
  wg.tensor(1, { requiresGradient: true });
  // @ts-expect-error a scope gives what its function gives
  wg.scope(() => x.sum()).toUpperCase();
}

/** Two inputs, groups, a stream and a stand-in for the weights. */
export async function fineTune(body: wg.nn.Linear, a: wg.Tensor, b: wg.Tensor, labels: wg.Tensor): Promise<wg.Tensor> {
  class Pair extends wg.nn.Module {
    body = body.clone().to('float32');
    head = new wg.nn.Linear(body.outFeatures, 2);
    forward(left: wg.Tensor, right: wg.Tensor) {
      return this.head.forward(this.body.forward(left.sub(right)));
    }
  }
  const pair = new Pair();
  const optimizer = new wg.optim.Adam([{ params: pair.body, lr: 1e-5 }, { params: { head: pair.head } }]);
  for (const group of optimizer.groups) group.lr /= 2;
  await wg.fit(pair, [[a, b], labels], { optimizer, metrics: { right: 'accuracy', size: (output) => output.norm() } });
  await wg.fit(body, () => wg.data.batches([a, labels]), { optimizer, loss: wg.crossEntropy, compile: true });
  return wg.nn.functionalCall(pair, pair.stateDict(), a, b);
}

import * as wg from 'wengert';

const { Conv2d, Dropout, Flatten, Linear, MaxPool2d, ReLU } = wg.nn;

export function cnn(height: number, width: number, classes: number) {
  const cells = Math.floor(height / 4) * Math.floor(width / 4);
  return new wg.nn.Sequential(
    new Conv2d(1, 8, 5, { padding: 2 }),
    new MaxPool2d(2),
    new ReLU(),
    new Conv2d(8, 16, 3, { padding: 1 }),
    new MaxPool2d(2),
    new ReLU(),
    new Flatten(),
    new Linear(16 * cells, 64),
    new ReLU(),
    new Linear(64, classes),
  );
}

export function mlp(height: number, width: number, classes: number) {
  return new wg.nn.Sequential(
    new Flatten(),
    new Linear(height * width, 256),
    new ReLU(),
    new Dropout(0.25),
    new Linear(256, classes),
  );
}

// From bytes, [n, height, width], to one channel near zero.
export function toInput(images: wg.Tensor) {
  return images.unsqueeze(1).div(127.5).sub(0.5);
}

// Forward, backward and update, compiled into one call.
export function compile(net: wg.nn.Sequential, adam: wg.optim.Adam) {
  return wg.jit((images: wg.Tensor, labels: wg.Tensor) =>
    adam.minimize(() => {
      const logits = net.forward(toInput(images));
      return wg.crossEntropy(logits, labels);
    }),
  );
}

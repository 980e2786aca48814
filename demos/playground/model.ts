import * as wg from 'wengert';

export const ACTIVATIONS = {
  tanh: wg.tanh,
  ReLU: wg.relu,
  GELU: wg.gelu,
  sigmoid: wg.sigmoid,
  sin: wg.sin,
  none: (x: wg.Tensor) => x,
};

export class Network extends wg.nn.Module {
  layers: wg.nn.Linear[];

  // The sizes are those of the input, each hidden layer and the output.
  constructor(
    sizes: number[],
    readonly activation: keyof typeof ACTIVATIONS,
  ) {
    super();
    this.layers = sizes.slice(1).map((size, i) => {
      const layer = new wg.nn.Linear(sizes[i], size);
      wg.nn.init.kaimingNormal(layer.weight);
      return layer;
    });
  }

  // It adds each hidden layer's values to a list, if it is given one.
  forward(x: wg.Tensor, hidden?: wg.Tensor[]) {
    for (const layer of this.layers.slice(0, -1)) {
      x = ACTIVATIONS[this.activation](layer.forward(x));
      hidden?.push(x);
    }
    return this.layers[this.layers.length - 1].forward(x);
  }
}

// Whole numbers are classes, and floats are amounts.
export function lossOf(output: wg.Tensor, y: wg.Tensor) {
  if (y.dtype === 'int32') return wg.crossEntropy(output, y);
  return wg.mseLoss(output.squeeze(1), y);
}

// Forward, backward and update, compiled into one call.
export function compileStep(net: Network, optimizer: wg.optim.Optimizer) {
  return wg.jit((x: wg.Tensor, y: wg.Tensor) =>
    optimizer.minimize(() => lossOf(net.forward(x), y)),
  );
}

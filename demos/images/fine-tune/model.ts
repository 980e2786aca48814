import * as wg from 'wengert';
import type { Choices, Input } from './demo';
import { pool } from './pool';

// The mean and the deviation of red, green and blue.
export const NORMALISATIONS = {
  ImageNet: [
    [123.675, 116.28, 103.53],
    [58.395, 57.12, 57.375],
  ],
  '0 to 1': [[0], [255]],
  '−1 to 1': [[127.5], [127.5]],
  '0 to 255': [[0], [1]],
};

// From pixels, [height, width, 3], to what the model takes.
export function toInput(
  pixels: wg.Tensor,
  { batch, channels, isChannelsLast, takesBytes }: Input,
  normalisation: Choices['normalisation'],
) {
  const [mean, deviation] = NORMALISATIONS[normalisation];
  let x = pixels.sub(wg.tensor(mean)).div(wg.tensor(deviation));
  if (channels === 1)
    x = x.matmul(wg.tensor([[0.299], [0.587], [0.114]]));
  if (!isChannelsLast) x = x.permute([2, 0, 1]);
  if (takesBytes) x = x.round().to('uint8');
  return x.expand([batch, ...x.shape]);
}

// Your model, cut at its features. It is written for one
// picture, so vmap frees it from a batch that the file fixes.
export class Body extends wg.nn.Module {
  constructor(
    readonly net: wg.onnx.Network,
    readonly input: Input,
    readonly normalisation: Choices['normalisation'],
  ) {
    super();
  }

  // Small batches would spoil its batch norms' statistics.
  override train() {
    return super.train(false);
  }

  forward(pictures: wg.Tensor) {
    const { net, input, normalisation } = this;
    const featuresOf = (pixels: wg.Tensor) =>
      pool(net.forward(toInput(pixels, input, normalisation)), input);
    return wg.vmap(featuresOf)(pictures);
  }
}

// The new head. It centres and scales the features, so that
// one learning rate suits any model.
export class Head extends wg.nn.Module {
  mean: wg.Tensor;
  deviation: wg.Tensor;
  linear: wg.nn.Linear;

  constructor(mean: wg.Tensor, deviation: wg.Tensor, classes: number) {
    super();
    this.mean = wg.buffer(mean);
    this.deviation = wg.buffer(deviation);
    this.linear = new wg.nn.Linear(mean.size, classes);
    for (const weights of Object.values(this.parameters()))
      wg.nn.init.zeros(weights);
  }

  forward(features: wg.Tensor) {
    return this.linear.forward(
      features.sub(this.mean).div(this.deviation),
    );
  }
}

// Forward, backward and update, compiled into one call. It
// trains the head on features, or both parts on pictures.
export function compile(net: wg.nn.Sequential, adam: wg.optim.Adam) {
  return wg.jit((x: wg.Tensor, labels: wg.Tensor) =>
    adam.minimize(() => wg.crossEntropy(net.forward(x), labels)),
  );
}

// What goes on inside a model: its filters, its activations, and its gradient with respect to the pixels.
import * as wg from 'wengert';
import type { Examination, Maps } from './demo';
import { toInput } from './model';

const SHOWN_FILTERS = 16;
/** A dense layer's activations are drawn in rows of this many. */
const UNITS_A_ROW = 32;

const mapsOf = (tensor: wg.Tensor, count: number, columns: number): Maps => ({
  values: tensor.data() as Float32Array,
  count,
  columns,
});

/** A convolution's kernels, or else a dense layer's rows, each of which is as large as an image. */
export function filtersOf(model: wg.nn.Sequential, width: number): Maps {
  const weights = Object.values(model.parameters())[0].slice(0, 0, SHOWN_FILTERS);
  return mapsOf(weights, weights.shape[0], weights.shape[3] ?? width);
}

/** `image` is [1, height, width]. */
export function examine(model: wg.nn.Sequential, image: wg.Tensor): Examination {
  const activations: Examination['activations'] = [];
  let signal = toInput(image);
  for (const layer of model) {
    signal = layer.forward(signal) as wg.Tensor;
    if (!(layer instanceof wg.nn.ReLU)) continue;
    const shape = signal.shape.slice(1);
    const maps = shape.length === 3 ? mapsOf(signal, shape[0], shape[2]) : mapsOf(signal, 1, UNITS_A_ROW);
    activations.push({ shape, maps });
  }

  // The log-odds keep their slope where the model is sure, and the probability is flat.
  const guess = signal.argmax(1).item();
  const isGuess = wg.arange(signal.size).eq(guess);
  const logOdds = (pixels: wg.Tensor) => {
    const logits = model.forward(toInput(pixels)).select(0, 0);
    return logits.select(0, guess).sub(logits.maskedFill(isGuess, -Infinity).logsumexp(0));
  };
  const gradient = mapsOf(wg.grad(logOdds)(image.to('float32')), 1, image.shape[2]);
  return { probabilities: signal.softmax(1).data() as Float32Array, gradient, activations };
}

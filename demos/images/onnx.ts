import * as wg from 'wengert';

/** A classifier as an ONNX file, from pixels of 0 to 255 to probabilities. `shape` is that of one picture. */
export const toOnnx = (logitsOf: (pixels: wg.Tensor) => wg.Tensor, shape: number[]): Uint8Array =>
  wg.onnx.save((pixels: wg.Tensor) => logitsOf(pixels).softmax(1), [wg.zeros([1, ...shape])], {
    inputNames: ['pixels'],
    outputNames: ['probabilities'],
    dynamicBatch: true,
  });

// The network as an ONNX file, which takes and gives values in the data's own units.
import * as wg from 'wengert';
import { quote } from '../../web/files/problem';
import { type Dataset, FARTHEST, type Scale } from './examples';
import type { Network } from './model';

function checkFits(name: string, { mean, deviation }: Scale): void {
  if (Math.abs(mean) > 1e37 || deviation > 1e37 || deviation < 1e-37)
    throw new Error(`The values of ${quote(name)} do not fit the file’s float32. Give that column another unit.`);
}

export function toOnnx(network: Network, { inputs, inputScales, target, targetScale, classes }: Dataset): Uint8Array {
  for (const [i, { name }] of inputs.entries()) checkFits(name, inputScales[i]);
  checkFits(target.name, targetScale);
  const means = wg.tensor(Float32Array.from(inputScales, ({ mean }) => mean));
  const deviations = wg.tensor(Float32Array.from(inputScales, ({ deviation }) => deviation));

  function predict(values: wg.Tensor) {
    const output = network.forward(values.sub(means).div(deviations).clamp(-FARTHEST, FARTHEST));
    return classes ? output.softmax(1) : output.mul(targetScale.deviation).add(targetScale.mean);
  }

  return wg.onnx.save(predict, [wg.zeros([1, inputs.length])], {
    inputNames: ['values'],
    outputNames: [classes ? 'probabilities' : 'prediction'],
    dynamicBatch: true,
  });
}

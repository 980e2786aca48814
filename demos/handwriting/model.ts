import * as wg from 'wengert';

type Weights = Record<string, wg.Tensor>;

// The recogniser, cut before its last three layers. This
// part is frozen, so it needs to see each picture only once.
export async function loadBody(file: Uint8Array) {
  const outputs = ['p2o.Concat.8'];
  return (await wg.onnx.load(file, { outputs })).freeze();
}

// Those three layers, from features [lines, 960, 1, frames]
// to logits [frames, lines, 6625].
export function top(w: Weights, features: wg.Tensor) {
  function layer(x: wg.Tensor, conv: string, norm: string, pad = 0) {
    const y = wg.conv2d(x, w[`${conv}.w_0`], { padding: [0, pad] });
    const [mean, variance] = [w[`${norm}.w_1`], w[`${norm}.w_2`]];
    const affine = { weight: w[`${norm}.w_0`], bias: w[`${norm}.b_0`] };
    return wg.silu(wg.batchNorm(y, mean, variance, affine));
  }
  let x = layer(features, 'conv2d_145', 'batch_norm2d_151', 1);
  x = layer(x, 'conv2d_146', 'batch_norm2d_152');
  x = x.squeeze(2).permute([2, 0, 1]);
  return x.matmul(w['linear_85.w_0']).add(w['linear_85.b_0']);
}

// The first two of them are trained, under the file's names.
const TRAINED = /^(conv2d_14[56]|batch_norm2d_15[12])\.[wb]_0$/;

export class Tuned extends wg.nn.Module {
  constructor(readonly pretrained: Weights) {
    super();
    for (const [name, weight] of Object.entries(pretrained))
      if (TRAINED.test(name))
        Object.assign(this, { [name]: wg.parameter(weight) });
  }

  forward(features: wg.Tensor) {
    return top({ ...this.pretrained, ...this.parameters() }, features);
  }
}

export type Batch = Record<
  'features' | 'frames' | 'labels' | 'lengths',
  wg.Tensor
>;

// CTC sums over every way to place a text on a line's frames.
export function lossOf(logits: wg.Tensor, batch: Batch) {
  const { labels, frames, lengths } = batch;
  return wg.ctcLoss(logits.logSoftmax(-1), labels, frames, lengths);
}

// Forward, backward and update, compiled into one call.
export function compile(model: Tuned, adam: wg.optim.Adam) {
  return wg.jit((batch: Batch) =>
    adam.minimize(() => lossOf(model.forward(batch.features), batch)),
  );
}

import type * as wg from 'wengert';
import type { Input } from './demo';

/** A value with more numbers than this is averaged over its positions. */
const MOST_FLATTENED = 4096;

/** A value of the model, for a batch of copies of one picture, as that picture's vector of features. */
export function pool(value: wg.Tensor, { batch, height, width }: Input): wg.Tensor {
  const batchDim = value.shape.indexOf(batch);
  const own = batchDim < 0 ? value : value.select(batchDim, 0);
  if (own.size <= MOST_FLATTENED) return own.reshape([-1]);
  // A model may change its layout inside, so the positions are the two dims that are shaped most like the picture.
  const misfit = (dim: number) => Math.abs(Math.log((own.shape[dim] * width) / (own.shape[dim + 1] * height)));
  if (own.ndim === 3 && misfit(1) <= misfit(0)) return own.mean([1, 2]);
  return own.reshape([-1, own.shape[own.ndim - 1]]).mean(0);
}

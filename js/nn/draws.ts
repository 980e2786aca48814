// Random tensors for weights to start from. Call these inside a scope.
import type { DType } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { cat, rand, randn, zeros } from '../ops/all.js';
import type { Shape } from '../ops/types.js';
import type { Tensor } from '../tensor/tensor.js';

export const uniformIn = (shape: Shape, low: number, high: number, dtype: DType): Tensor =>
  rand(shape, { dtype })
    .mul(high - low)
    .add(low);

export const normalAround = (shape: Shape, mean: number, std: number, dtype: DType): Tensor =>
  randn(shape, { dtype }).mul(std).add(mean);

/** Winitzki's approximation, which is good to 2e-3, polished by Newton's method. */
function inverseErf(y: Tensor): Tensor {
  const a = 0.147;
  const log = y.square().neg().log1p();
  const middle = log.div(2).add(2 / (Math.PI * a));
  let x = middle.square().sub(log.div(a)).sqrt().sub(middle).abs().sqrt().mul(y.sign());
  for (let i = 0; i < 2; i++) {
    const slope = x
      .square()
      .neg()
      .exp()
      .mul(2 / Math.sqrt(Math.PI));
    x = x.sub(x.erf().sub(y).div(slope));
  }
  return x;
}

/** Standard normal numbers between two bounds, in float64: uniform ones through the inverse distribution function. */
export function normalBetween(shape: Shape, low: number, high: number): Tensor {
  const [from, to] = [low, high].map((bound) =>
    zeros([], { dtype: 'float64' })
      .add(bound / Math.SQRT2)
      .erf(),
  );
  const almostOne = 1 - Number.EPSILON;
  const y = rand(shape, { dtype: 'float64' }).mul(to.sub(from)).add(from).clamp(-almostOne, almostOne);
  return inverseErf(y).mul(Math.SQRT2);
}

/** `count` random orthonormal rows, in float64, by Gram and Schmidt's method. */
export function orthonormalRows(count: number, length: number): Tensor {
  let rows = zeros([0, length], { dtype: 'float64' });
  for (let i = 0; i < count; i++) {
    const earlier = rows;
    rows = within('orthogonal', () => {
      let row = randn([1, length], { dtype: 'float64' });
      // The second pass removes what rounding left after the first.
      for (let pass = 0; pass < 2; pass++) row = row.sub(row.linear(earlier).matmul(earlier));
      return cat([earlier, row.normalize(1)]);
    });
    earlier.dispose();
  }
  return rows;
}

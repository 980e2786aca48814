// A library that exports what Wengert gives it. Its own declarations must be able to name each inferred type.
import * as wg from 'wengert';

const square = (x: wg.Tensor) => x.mul(x);

export const slope = wg.grad(square);
export const valueAndSlope = wg.valueAndGrad(square);
export const curvature = wg.hessian(square);
export const squares = wg.vmap(square);
export const compiled = wg.jit(square);
export const saved = wg.checkpoint(square);
export const pull = () => wg.vjp(square, 3);
export const push = () => wg.linearize(square, 3);
export const batches = (x: wg.Tensor) => wg.data.batches([x], { batchSize: 2 });
export const parts = (model: wg.nn.Module) => [model.parameters(), model.stateDict()] as const;
export const run = (text: string) => wg.parseProgram(text).backward().run({ x: 3 });
export const { relu, add, sum, conv2d, mseLoss, crossEntropy, zeros, sort } = wg;
export const everything = { ...wg };

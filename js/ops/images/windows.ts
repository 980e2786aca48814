// Convolutions and pools in other than two dims, and adaptive pools.
import { isTensor, type Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { AvgPool, Conv, ConvTransposeOptions, MaxPool } from '../windows.js';
import { link } from './link.js';

/** Convolves x[batch, in, depth, height, width] with w[out, in / groups, layers, rows, columns]. */
export const conv3d: Conv = op('conv3d', link);

/** The transpose of `conv1d`, with w[in, out / groups, taps]. */
export const convTranspose1d: Conv<ConvTransposeOptions> = op('convTranspose1d', link);

/** The transpose of `conv3d`, with w[in, out / groups, layers, rows, columns]. */
export const convTranspose3d: Conv<ConvTransposeOptions> = op('convTranspose3d', link);

/** `maxPool2d` over the last dim. */
export const maxPool1d: MaxPool = op('maxPool1d', link);

/** `maxPool2d` over the last three dims. */
export const maxPool3d: MaxPool = op('maxPool3d', link);

/** `avgPool2d` over the last dim. */
export const avgPool1d: AvgPool = op('avgPool1d', link);

/** `avgPool2d` over the last three dims. */
export const avgPool3d: AvgPool = op('avgPool3d', link);

/** The extents that an adaptive pool gives: one for all its dims, or one for each. `null` keeps a dim as it is. */
export type OutputSize = number | readonly (number | null)[];

/** @inline */
type AdaptiveAvgPool = (x: Tensor, outputSize: OutputSize) => Tensor;
/** @inline */
type AdaptiveMaxPool = MaxPool<OutputSize, unknown>;

function adaptive<F>(name: string): F {
  const pool = op(name, link);
  return ((x: unknown, size: unknown, ...rest: unknown[]) => {
    const isOpen = isTensor(x) && Array.isArray(size) && size.includes(null);
    return pool(x, isOpen ? size.map((extent, d) => extent ?? x.shape.at(d - size.length)) : size, ...rest);
  }) as F;
}

/** The means of as many windows as the size says, which cover the last dim evenly. */
export const adaptiveAvgPool1d: AdaptiveAvgPool = /* @__PURE__ */ adaptive('adaptiveAvgPool1d');

/** The means of as many windows as the size says, which cover the last two dims evenly. */
export const adaptiveAvgPool2d: AdaptiveAvgPool = /* @__PURE__ */ adaptive('adaptiveAvgPool2d');

/** The means of as many windows as the size says, which cover the last three dims evenly. */
export const adaptiveAvgPool3d: AdaptiveAvgPool = /* @__PURE__ */ adaptive('adaptiveAvgPool3d');

/** The largest values of as many windows as the size says, which cover the last dim evenly. */
export const adaptiveMaxPool1d: AdaptiveMaxPool = /* @__PURE__ */ adaptive('adaptiveMaxPool1d');

/** The largest values of as many windows as the size says, which cover the last two dims evenly. */
export const adaptiveMaxPool2d: AdaptiveMaxPool = /* @__PURE__ */ adaptive('adaptiveMaxPool2d');

/** The largest values of as many windows as the size says, which cover the last three dims evenly. */
export const adaptiveMaxPool3d: AdaptiveMaxPool = /* @__PURE__ */ adaptive('adaptiveMaxPool3d');

// The layers that move the pixels of an image.
import { checkWhole } from '../../base/checks.js';
import { readCall } from '../../base/options.js';
import { op } from '../../ops/call.js';
import { type FoldOptions, fold, pixelShuffle, pixelUnshuffle } from '../../ops/images/index.js';
import { link } from '../../ops/images/link.js';
import type { Dims } from '../../ops/types.js';
import { checkCall, Stateless } from '../applying.js';
import { checkExtents, extents } from '../building.js';

/** `pixelShuffle` as a module. */
export class PixelShuffle extends Stateless {
  constructor(upscaleFactor: number, ...surplus: never[]) {
    checkCall('PixelShuffle', { upscaleFactor }, surplus);
    checkWhole('PixelShuffle', 'upscaleFactor', upscaleFactor, 1);
    super('PixelShuffle', (x) => pixelShuffle(x, upscaleFactor));
  }
}

/** `pixelUnshuffle` as a module. */
export class PixelUnshuffle extends Stateless {
  constructor(downscaleFactor: number, ...surplus: never[]) {
    checkCall('PixelUnshuffle', { downscaleFactor }, surplus);
    checkWhole('PixelUnshuffle', 'downscaleFactor', downscaleFactor, 1);
    super('PixelUnshuffle', (x) => pixelUnshuffle(x, downscaleFactor));
  }
}

const unfoldImage = /* @__PURE__ */ op('unfoldImage', link);
const foldTable = () => ({ dilation: extents(2, 1, 1), padding: extents(2, 0, 0), stride: extents(2, 1, 1) });

/** Lays out the windows of x[batch, channels, height, width] as the columns of [batch, channels * taps, places]. */
export class Unfold extends Stateless {
  constructor(kernelSize: Dims, options?: FoldOptions, ...surplus: never[]) {
    const settings = readCall('Unfold', { kernelSize }, options, surplus, foldTable());
    const taps = checkExtents('Unfold', 'kernelSize', kernelSize, 2, 1);
    super('Unfold', (x) => unfoldImage(x, taps, settings));
  }
}

/** `fold` as a module. */
export class Fold extends Stateless {
  constructor(outputSize: Dims, kernelSize: Dims, options?: FoldOptions, ...surplus: never[]) {
    const settings = readCall('Fold', { outputSize, kernelSize }, options, surplus, foldTable());
    const size = checkExtents('Fold', 'outputSize', outputSize, 2, 1);
    const taps = checkExtents('Fold', 'kernelSize', kernelSize, 2, 1);
    super('Fold', (x) => fold(x, size, taps, settings));
  }
}

// Images to and from tensors. A canvas has rows of RGBA bytes, and a tensor has a plane for each channel.
import { checkNoMore, checkWhole, describe, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { option, readOptions } from '../base/options.js';
import { isFloat } from '../engine/dtype.js';
import { checkLimits, empty } from '../tensor/from-data.js';
import { addressOf, checkTensor, elementsAt, read, type Tensor } from '../tensor/tensor.js';
import { allocate } from './bytes.js';

/** An image, as `ImageData` holds one. */
export interface Pixels {
  /** Red, green, blue and alpha for each pixel, row by row. */
  data: Uint8ClampedArray<ArrayBuffer>;
  /** The pixels in a row. */
  width: number;
  /** The number of rows. */
  height: number;
}

const FROM = 'fromPixels';
const SOURCES = 'ImageData, { data, width, height }, or an image, a video or a canvas';

const isChannels = (count: unknown): count is 1 | 3 | 4 => count === 1 || count === 3 || count === 4;

// By tag, because `instanceof` fails on an array from another realm.
const isBytes = (value: unknown): boolean =>
  ArrayBuffer.isView(value) && /^\[object Uint8(Clamped)?Array]$/.test(Object.prototype.toString.call(value));

function checkPixels({ data, width, height }: Pixels): Pixels {
  if (!isBytes(data)) reject(FROM, 'data', 'a Uint8ClampedArray or a Uint8Array', data);
  const length = 4 * checkWhole(FROM, 'width', width, 0) * checkWhole(FROM, 'height', height, 0);
  if (data.length !== length)
    fail('Shape', FROM, `${width} by ${height} pixels of RGBA take ${length} bytes, but data has ${data.length}`);
  return { data, width, height };
}

/** An element's own size, and not the one that it is shown at. */
function extentOf(source: Record<string, unknown>, side: 'Width' | 'Height'): unknown {
  const names = [`natural${side}`, `video${side}`, `display${side}`, side.toLowerCase()];
  const extent = names.map((name) => source[name]).find((value) => value !== undefined);
  return (extent as SVGAnimatedLength | undefined)?.baseVal?.value ?? extent;
}

function newCanvas(width: number, height: number): OffscreenCanvas | HTMLCanvasElement | undefined {
  if (typeof OffscreenCanvas !== 'undefined') return new OffscreenCanvas(width, height);
  return typeof document === 'undefined'
    ? undefined
    : Object.assign(document.createElement('canvas'), { width, height });
}

function draw(source: Record<string, unknown>): Pixels {
  const [width, height] = [extentOf(source, 'Width'), extentOf(source, 'Height')];
  if (typeof width !== 'number' || typeof height !== 'number') reject(FROM, 'the source', SOURCES, source);
  // A canvas draws nothing, with no error, for an image or a video that has not loaded.
  if (!(width >= 1 && height >= 1) || source.complete === false || (source.readyState as number) < 2)
    fail('Argument', FROM, "the source has no pixels. Await an image's decode(), or a video's loadeddata event");
  checkLimits(FROM, [height, width], 4);
  const canvas =
    newCanvas(width, height) ??
    reject(FROM, 'the source, where there is no canvas,', '{ data, width, height }', source);
  try {
    const context = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
    context.drawImage(source as never, 0, 0, width, height);
    return context.getImageData(0, 0, canvas.width, canvas.height) as Pixels;
  } catch (error) {
    if ((error as Error).name === 'SecurityError')
      fail(
        'Argument',
        FROM,
        "the source is from another origin. Serve it with CORS, and set crossOrigin = 'anonymous'",
      );
    return fail('Argument', FROM, `a canvas cannot draw ${describe(source)}: ${(error as Error).message}`);
  }
}

/** Gives uint8 `[channels, height, width]` from anything shaped like `ImageData`, or anything that a canvas can draw. */
export function fromPixels(
  source: object,
  options?: {
    /** 3 for RGB, which is the default; 4 for RGBA; or 1 for the brightness, by the weights of ITU-R 601. */
    channels?: 1 | 3 | 4;
  },
  ...surplus: never[]
): Tensor {
  const { channels } = readOptions(FROM, options, surplus, {
    channels: option(3, (op, name, given) => (isChannels(given) ? given : reject(op, name, '1, 3 or 4', given))),
  });
  if (typeof source !== 'object' || source === null) reject(FROM, 'the source', SOURCES, source);
  const { data, width, height } = 'data' in source ? checkPixels(source as Pixels) : draw(source as never);
  checkLimits(FROM, [channels, height, width]);
  const tensor = empty(FROM, [channels, height, width], 'uint8');
  const planes = elementsAt(addressOf(FROM, tensor));
  const area = width * height;
  if (channels === 1) {
    for (let i = 0; i < area; i++)
      planes[i] = (299 * data[4 * i] + 587 * data[4 * i + 1] + 114 * data[4 * i + 2] + 500) / 1000;
  } else {
    for (let c = 0; c < channels; c++) for (let i = 0; i < area; i++) planes[c * area + i] = data[4 * i + c];
  }
  return tensor;
}

/**
 * Gives the pixels of `[height, width]`, or of `[channels, height, width]` with 1, 3 or 4 channels. It takes uint8, or floats
 * from 0 to 1, which it clamps. To draw them, use `new ImageData(data, width, height)`.
 */
export function toPixels(x: Tensor, ...surplus: never[]): Pixels {
  const op = 'toPixels';
  checkNoMore(op, surplus);
  const { shape, dtype } = checkTensor(op, 'x', x);
  const [channels, height, width] = shape.length === 2 ? [1, ...shape] : shape;
  if (shape.length < 2 || shape.length > 3 || !isChannels(channels))
    fail(
      'Shape',
      op,
      `x must be [height, width], or [channels, height, width] with 1, 3 or 4 channels, but is ${showShape(shape)}`,
    );
  if (dtype !== 'uint8' && !isFloat(dtype))
    fail('DType', op, `x must be uint8, or floats from 0 to 1, but is ${dtype}. Convert it with to()`);
  const area = width * height;
  const scale = dtype === 'uint8' ? 1 : 255;
  const data = new Uint8ClampedArray(allocate(op, 4 * area).buffer).fill(255);
  read(op, x, (planes) => {
    for (let c = 0; c < Math.max(channels, 3); c++) {
      const plane = channels === 1 ? 0 : c * area;
      for (let i = 0; i < area; i++) data[4 * i + c] = scale * planes[plane + i];
    }
  });
  return { data, width, height };
}

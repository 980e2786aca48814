// A picture file's pixels, as the browser decodes them.
import { FileProblem } from '../../web/files/problem';
import { formatCount } from '../../web/ui/format';
import type { Sheet } from './scan';

const [MAX_PIXELS, MAX_SIDE] = [50e6, 16_000];
/** A larger picture is shrunk to this many pixels. */
const WORKING_PIXELS = 2e6;

/** An image element knows its size before it is decoded, which a huge picture must not be. */
function openImage(bytes: Uint8Array<ArrayBuffer>): Promise<HTMLImageElement> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(new Blob([bytes])) });
  return new Promise<HTMLImageElement>((resolve, reject) => {
    image.onload = () => resolve(image);
    image.onerror = () =>
      reject(
        new FileProblem(
          'This is not a picture that the browser can read, or is far too large. Choose a PNG, a JPEG or a WebP.',
        ),
      );
  }).finally(() => URL.revokeObjectURL(image.src));
}

/** From 0 for black to 255 for white. What is transparent is white. */
export async function readGreys(bytes: Uint8Array<ArrayBuffer>): Promise<Sheet> {
  const image = await openImage(bytes);
  const sides = [image.naturalWidth, image.naturalHeight];
  const area = sides[0] * sides[1];
  if (area > MAX_PIXELS || Math.max(...sides) > MAX_SIDE) {
    const limit = `${MAX_PIXELS / 1e6} million in all and ${formatCount(MAX_SIDE)} a side`;
    throw new FileProblem(
      `The picture is too large: it has ${sides.map(formatCount).join(' × ')} pixels, and the limit is ${limit}. Crop it to the writing.`,
    );
  }
  const [width, height] = sides.map((side) => Math.ceil(side * Math.min(1, Math.sqrt(WORKING_PIXELS / area))));
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const context = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' }).fillRect(0, 0, width, height);
  context.drawImage(image, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  const values = new Float32Array(width * height).map((_, i) => (data[4 * i] + data[4 * i + 1] + data[4 * i + 2]) / 3);
  return { values, width, height };
}

// Pictures as the data sets have them: ink on a background of 0.
import type { Pixels } from './demo';

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

const INK = 220;
/** A photograph is cropped at this size, before it shrinks to the model's. */
const WORKING_SIDE = 256;
/** What differs from the background by less than this share of the most that anything does is background. */
const FAINT = 0.12;

/** A copy of `pixels` with a soft-edged line drawn on it, or rubbed out of it. */
export function stroke(pixels: Pixels, width: number, from: Point, to: Point, radius: number, erases: boolean): Pixels {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const clamp = (value: number) => Math.max(0, Math.min(value, 1));
  return pixels.map((ink, i) => {
    const [x, y] = [(i % width) + 0.5 - from.x, Math.floor(i / width) + 0.5 - from.y];
    const along = clamp((x * dx + y * dy) / (dx * dx + dy * dy || 1));
    const cover = clamp(radius + 0.5 - Math.hypot(x - along * dx, y - along * dy));
    return erases ? Math.min(ink, 255 * (1 - cover)) : Math.max(ink, INK * cover);
  });
}

/** Black on a clear ground. */
export function toImage(pixels: ArrayLike<number>, width: number): ImageData {
  const image = new ImageData(width, pixels.length / width);
  for (let i = 0; i < pixels.length; i++) image.data[4 * i + 3] = pixels[i];
  return image;
}

/** The pixels of a picture file, shrunk to the working size. */
async function decode(bytes: Uint8Array<ArrayBuffer>): Promise<ImageData> {
  const bitmap = await createImageBitmap(new Blob([bytes])).catch(() => {
    throw new Error('This is not a picture that the browser can read. Choose a PNG, a JPEG or a WebP.');
  });
  const shrink = Math.min(1, WORKING_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * shrink));
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const context = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

/** How far each pixel is from the background, which is the middle colour of the border, light, dark or clear. */
function contrastOf({ data, width, height }: ImageData): Float32Array {
  const channel = (i: number, c: number) => (c === 3 ? data[4 * i + 3] : (data[4 * i + c] * data[4 * i + 3]) / 255);
  const places = Array.from({ length: width * height }, (_, i) => i);
  const border = places.filter((i) => (i + 1) % width < 2 || i < width || i >= width * (height - 1));
  const ground = [0, 1, 2, 3].map((c) => border.map((i) => channel(i, c)).sort((a, b) => a - b)[border.length >> 1]);
  return Float32Array.from(places, (i) => Math.hypot(...ground.map((level, c) => channel(i, c) - level)));
}

/** The middle and the length of the stretch that some pixels' columns, or rows, cover. */
function extentOf(places: number[]): [middle: number, length: number] {
  const [first, last] = [Math.min, Math.max].map((extreme) => places.reduce((a, b) => extreme(a, b)));
  return [(first + last + 1) / 2, last + 1 - first];
}

/** Centres the ink in a frame, as large as fits. It averages by itself, since Firefox's canvas only picks pixels. */
function fit(ink: Float32Array, columns: number, { width, height }: Size): Pixels {
  const inked = [...ink.keys()].filter((i) => ink[i] > 0);
  const [middleX, across] = extentOf(inked.map((i) => i % columns));
  const [middleY, down] = extentOf(inked.map((i) => Math.floor(i / columns)));
  const scale = Math.max(across / width, down / height);
  const offsets = Array.from({ length: Math.ceil(scale) }, (_, i) => (i + 0.5) / Math.ceil(scale));
  const inkAt = (x: number, y: number) => {
    const [column, row] = [middleX + (x - width / 2) * scale, middleY + (y - height / 2) * scale].map(Math.floor);
    return column >= 0 && column < columns ? (ink[row * columns + column] ?? 0) : 0;
  };
  return Uint8Array.from({ length: width * height }, (_, i) => {
    const samples = offsets.flatMap((dy) => offsets.map((dx) => inkAt((i % width) + dx, Math.floor(i / width) + dy)));
    return samples.reduce((a, b) => a + b) / samples.length;
  });
}

/** Makes a picture file look like the data: its subject alone, as ink, centred and filling the frame. */
export async function readPicture(bytes: Uint8Array<ArrayBuffer>, size: Size): Promise<Pixels> {
  const image = await decode(bytes);
  const contrast = contrastOf(image);
  const most = contrast.reduce((a, b) => Math.max(a, b));
  if (most < 4) throw new Error('The picture is all one colour.');
  const ink = contrast.map((value) => (value < FAINT * most ? 0 : (INK * value) / most));
  return fit(ink, image.width, size);
}

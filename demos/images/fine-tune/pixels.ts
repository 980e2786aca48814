// From a picture's file to its pixels, on the page or in a worker.
import { checkRange } from '../../../web/training/settings';
import type { Size } from './demo';

export const SIDES = { min: 4, max: 1024 };

export function checkSize({ height, width }: Size): void {
  checkRange('pictures’ height', height, SIDES.min, SIDES.max, { whole: true });
  checkRange('pictures’ width', width, SIDES.min, SIDES.max, { whole: true });
}

/** Stretches a picture over a white canvas. */
export function draw(bitmap: ImageBitmap, { height, width }: Size): OffscreenCanvasRenderingContext2D {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  return context;
}

/** [height, width, 3] */
export async function toPixels(bytes: Uint8Array<ArrayBuffer>, size: Size): Promise<Uint8Array> {
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const { data } = draw(bitmap, size).getImageData(0, 0, size.width, size.height);
  bitmap.close();
  const pixels = new Uint8Array(3 * size.height * size.width);
  for (let from = 0, to = 0; to < pixels.length; from++) if (from % 4 < 3) pixels[to++] = data[from];
  return pixels;
}

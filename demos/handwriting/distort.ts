// A line as it might have come out another time, so that a few lines go further.
import { HEIGHT, interpolate, type Picture } from './line';
import { generator } from './random';

/** Shifts, stretches, slants and bends a picture a little. It is never narrower than it was, so its text still fits. */
export function distort({ pixels, width }: Picture, seed: number): Picture {
  const between = generator(seed);
  const [shift, wide, tall, slant] = [between(2, 10), between(0.88, 1.2), between(0.85, 1.05), between(-0.2, 0.2)];
  const [swell, phase] = [between(0, 2.5), between(0, 2 * Math.PI)];
  const newWidth = Math.max(width, Math.ceil(wide * width + 2 * shift));
  const distorted = new Uint8Array(newWidth * HEIGHT).map((_, i) => {
    const [column, belowMiddle] = [i % newWidth, Math.floor(i / newWidth) - HEIGHT / 2];
    const x = (column - shift + slant * belowMiddle) / wide;
    const y = HEIGHT / 2 + belowMiddle / tall + swell * Math.sin(phase + column / 25);
    return interpolate(pixels, width, x, y);
  });
  return { pixels: distorted, width: newWidth };
}

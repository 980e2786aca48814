// Strokes of a pen, made into a line's picture. It needs no canvas, so every browser draws the same pixels.
import { clamp, HEIGHT, MARGIN, type Picture } from './line';

export type Point = [x: number, y: number];
export type Stroke = Point[];

function drawSegment({ pixels, width }: Picture, [x0, y0]: Point, [x1, y1]: Point, radius: number): void {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const first = (a: number, b: number) => Math.max(0, Math.floor(Math.min(a, b) - radius - 1));
  const end = (a: number, b: number, size: number) => Math.min(size, Math.max(a, b) + radius + 1);
  for (let row = first(y0, y1); row < end(y0, y1, HEIGHT); row++) {
    for (let column = first(x0, x1); column < end(x0, x1, width); column++) {
      const [x, y] = [column + 0.5 - x0, row + 0.5 - y0];
      const along = clamp((x * dx + y * dy) / (dx * dx + dy * dy || 1));
      const ink = 255 * clamp(radius + 0.5 - Math.hypot(x - along * dx, y - along * dy));
      pixels[row * width + column] = Math.max(pixels[row * width + column], ink);
    }
  }
}

/** Scales strokes to fill the line's height, or as if they were `leastHeight` high, so that a dash stays a dash. */
export function drawStrokes(strokes: Stroke[], leastHeight: number, penRadius = 1): Picture {
  const points = strokes.flat();
  const extent = (axis: number) =>
    [Math.min, Math.max].map((f) => points.map((p) => p[axis]).reduce((a, b) => f(a, b)));
  const [[left, right], [top, bottom]] = [extent(0), extent(1)];
  const scale = (HEIGHT - 2 * MARGIN) / Math.max(bottom - top, leastHeight);
  const place = ([x, y]: Point): Point => [MARGIN + (x - left) * scale, HEIGHT / 2 + (y - (top + bottom) / 2) * scale];
  const width = Math.ceil((right - left) * scale) + 2 * MARGIN;
  const picture = { pixels: new Uint8Array(width * HEIGHT), width };
  for (const stroke of strokes) {
    const path = stroke.map(place);
    for (const [i, point] of path.entries()) drawSegment(picture, path[i - 1] ?? point, point, penRadius);
  }
  return picture;
}

// A line of writing, as the recogniser takes it.

/** Row-major, from 0 for the paper to 255 for ink, and `HEIGHT` high. */
export interface Picture {
  pixels: Uint8Array;
  width: number;
}

export interface Line {
  picture: Picture;
  text: string;
  isHeldOut: boolean;
}

export const HEIGHT = 48;
/** The paper that is left around the ink. */
export const MARGIN = 4;
/** The recogniser gives one class, a character or a blank, for each frame of this many columns. */
export const FRAME_WIDTH = 8;

export const framesOf = ({ width }: Picture): number => Math.ceil(width / FRAME_WIDTH);

export const isSamePicture = (a: Picture, b: Picture): boolean =>
  a.width === b.width && a.pixels.every((ink, i) => ink === b.pixels[i]);

export const clamp = (value: number, low = 0, high = 1): number => Math.max(low, Math.min(value, high));

/** The value between the cells of a row-major grid, which is 0 beyond its edges. */
export function interpolate(grid: ArrayLike<number>, width: number, x: number, y: number): number {
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const at = (column: number, row: number) => (column >= 0 && column < width ? (grid[row * width + column] ?? 0) : 0);
  const across = (row: number) => at(left, row) + (x - left) * (at(left + 1, row) - at(left, row));
  return across(top) + (y - top) * (across(top + 1) - across(top));
}

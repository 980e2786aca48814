// The site's scale for signed values: blue below zero and orange above, which stay apart in every common kind of colour
// blindness. Size is opacity, so zero is whatever lies behind, and one scale serves the light and the dark theme.

const NEGATIVE = [40, 125, 235];
const POSITIVE = [232, 118, 16];
const NOT_A_NUMBER = [128, 128, 128];

/** At most this opaque, the scale leaves the theme's text on it a contrast of 4.5. */
export const BEHIND_TEXT = 0.6;

/** The largest finite size among the values, or 1 if there is none: the end of a scale that fits them. */
export function limitOf(values: ArrayLike<number>): number {
  let limit = 0;
  for (let i = 0; i < values.length; i++) if (Number.isFinite(values[i])) limit = Math.max(limit, Math.abs(values[i]));
  return limit || 1;
}

const hueOf = (value: number) => (Number.isNaN(value) ? NOT_A_NUMBER : value < 0 ? NEGATIVE : POSITIVE);
const opacityOf = (value: number, limit: number) => (Number.isNaN(value) ? 1 : Math.min(Math.abs(value) / limit, 1));

/** The CSS colour of a value, on a scale from -limit to limit. */
export const signedColor = (value: number, limit: number, strength = 1): string =>
  `rgb(${hueOf(value).join(' ')} / ${(strength * opacityOf(value, limit)).toFixed(3)})`;

/** Row-major values as an image for a canvas, one pixel each. */
export function signedPixels(values: ArrayLike<number>, width: number, limit: number, strength = 1): ImageData {
  const image = new ImageData(width, values.length / width);
  for (let i = 0; i < values.length; i++) {
    image.data.set(hueOf(values[i]), 4 * i);
    image.data[4 * i + 3] = 255 * strength * opacityOf(values[i], limit);
  }
  return image;
}

// Finds the lines of writing in a photograph or a scan.
import { FileProblem } from '../../web/files/problem';
import { clamp, HEIGHT, interpolate, MARGIN, type Picture } from './line';

/** Row-major values. */
export interface Sheet {
  values: Float32Array;
  width: number;
  height: number;
}

/** From the first row or column up to, but not including, the last. */
type Span = [start: number, end: number];

/** The light is taken to be even over a patch, of which this many span the longer side. */
const PATCHES = 8;
/** Ink differs from its paper by at least this many of 255 levels, and by this many times the paper's usual grain. */
const [LEAST_CONTRAST, GRAINS] = [24, 8];
/** A row with less than this share of the fullest row's ink may lie between two lines, whose tails cross it. */
const SPARSE = 0.04;
const LEAST_HEIGHT = 7;
const MAX_WIDTH = 1280;

const sizeOf = ([start, end]: Span) => end - start;

/** Judged from a thousand of the values, at most. */
function quantile(values: ArrayLike<number>, share: number): number {
  const length = Math.min(values.length, 997);
  const sample = Float32Array.from({ length }, (_, i) => values[Math.floor((i * values.length) / length)]);
  return sample.sort()[Math.floor(share * length)];
}

/** How much darker than the paper around it each pixel is. The paper is the median of each patch. */
function contrastOf({ values, width, height }: Sheet): Float32Array {
  const side = Math.max(width / PATCHES, height / PATCHES, HEIGHT);
  const [across, down] = [width, height].map((size) => Math.ceil(size / side));
  const [column, row] = [
    (i: number) => ((i % width) * across) / width,
    (i: number) => (Math.floor(i / width) * down) / height,
  ];
  const patches = Array.from({ length: across * down }, (): number[] => []);
  for (let i = 0; i < values.length; i++) patches[Math.floor(row(i)) * across + Math.floor(column(i))].push(values[i]);
  const paper = patches.map((patch) => quantile(patch, 0.5));
  return values.map(
    (grey, i) =>
      interpolate(paper, across, clamp(column(i) - 0.5, 0, across - 1), clamp(row(i) - 0.5, 0, down - 1)) - grey,
  );
}

/** From 0 for the paper to 1 for ink, whether that is darker or lighter. */
function inkOf(sheet: Sheet): Sheet {
  const contrast = contrastOf(sheet);
  const sign = Math.sign(contrast.reduce((sum, value) => sum + value ** 3, 0));
  const least = Math.max(LEAST_CONTRAST, GRAINS * quantile(contrast.map(Math.abs), 0.5));
  const full =
    sign *
    quantile(
      contrast.filter((value) => sign * value > least),
      0.5 + 0.4 * sign,
    );
  const faint = Math.max(0.25 * full, 0.75 * least);
  return { ...sheet, values: contrast.map((value) => clamp((sign * value - faint) / (full - faint)) || 0) };
}

/** The runs of amounts above a level. */
function spansAbove(amounts: number[], level: number): Span[] {
  const spans: Span[] = [];
  for (const [i, amount] of amounts.entries()) {
    if (amount <= level) continue;
    if (amounts[i - 1] > level) spans[spans.length - 1][1]++;
    else spans.push([i, i + 1]);
  }
  return spans;
}

/** The rows of each line, by the amount of ink in each row. */
function findLines(amounts: number[]): Span[] {
  const bands = spansAbove(amounts, SPARSE * Math.max(...amounts));
  const tallest = Math.max(...bands.map(sizeOf));
  // A thin band, such as the dots over some letters, joins the neighbour that it is close to. The closest pair goes first.
  for (;;) {
    const gaps = bands
      .slice(1)
      .map((band, i) => (Math.min(sizeOf(band), sizeOf(bands[i])) < 0.4 * tallest ? band[0] - bands[i][1] : Infinity));
    const i = gaps.indexOf(Math.min(...gaps));
    if (!(gaps[i] < 0.5 * tallest)) break;
    bands.splice(i, 2, [bands[i][0], bands[i + 1][1]]);
  }
  const lines = bands.filter((band) => sizeOf(band) >= Math.max(LEAST_HEIGHT, 0.15 * tallest));
  // Each takes in its sparse rows, up to halfway to the next.
  return lines.map(([start, end], i) => {
    const [above, below] = [
      (start + (lines[i - 1]?.[1] ?? -Infinity)) / 2,
      (end + (lines[i + 1]?.[0] ?? Infinity)) / 2,
    ];
    while (start > above && amounts[start - 1] > 0) start--;
    while (end < below && amounts[end] > 0) end++;
    return [start, end];
  });
}

/** Some rows, cropped to their ink and scaled to the recogniser's height. */
function cutLine({ values, width }: Sheet, rows: Span): Picture {
  const strip = values.subarray(rows[0] * width, rows[1] * width);
  const amounts: number[] = Array(width).fill(0);
  for (let i = 0; i < strip.length; i++) amounts[i % width] += strip[i];
  const [left, right] = [amounts.findIndex(Boolean), width - [...amounts].reverse().findIndex(Boolean)];
  const scale = sizeOf(rows) / (HEIGHT - 2 * MARGIN);
  const newWidth = Math.ceil((right - left) / scale) + 2 * MARGIN;
  if (newWidth > MAX_WIDTH) {
    const ratio = MAX_WIDTH / (HEIGHT - 2 * MARGIN);
    throw new FileProblem(`A line in it is over ${ratio} times as long as it is high. Crop it to fewer words.`);
  }
  const offsets = Array.from({ length: Math.ceil(scale) }, (_, i) => (i + 0.5) / Math.ceil(scale) - MARGIN);
  const sums = new Float32Array(newWidth * HEIGHT).map((_, i) => {
    const [x, y] = [i % newWidth, Math.floor(i / newWidth)];
    let sum = 0;
    for (const dy of offsets)
      for (const dx of offsets) sum += interpolate(strip, width, left + (x + dx) * scale - 0.5, (y + dy) * scale - 0.5);
    return sum;
  });
  // A line in the shade, or from a fine pen, comes out as black as any other.
  const black = 0.8 * sums.reduce((a, b) => Math.max(a, b));
  return { pixels: Uint8Array.from(sums, (sum) => 255 * clamp(sum / black)), width: newWidth };
}

/** The lines on a sheet of greys from 0 to 255, from the top down. */
export function scan(greys: Sheet): Picture[] {
  const ink = inkOf(greys);
  const { values, width, height } = ink;
  const amounts = Array.from({ length: height }, (_, y) =>
    values.subarray(y * width, (y + 1) * width).reduce((a, b) => a + b),
  );
  if (!amounts.some(Boolean)) throw new FileProblem('The picture is blank, or its writing is too faint.');
  const lines = findLines(amounts);
  if (lines.length === 0) throw new FileProblem(`It has no writing that is at least ${LEAST_HEIGHT} pixels high.`);
  return lines.map((rows) => cutLine(ink, rows));
}

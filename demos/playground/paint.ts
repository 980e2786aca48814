// Draws the plane: the network's answers behind, and the examples in front.
import { signedColor, signedPixels } from '../../web/ui/scale';
import { themeColor } from '../../web/ui/theme';
import type { Axis, PlaygroundView, Square } from './demo';

/** The first six stay apart in the common kinds of colour blindness. Further classes repeat them in other shapes. */
const CLASS_COLORS = [
  [40, 125, 235],
  [232, 118, 16],
  [0, 158, 115],
  [204, 101, 167],
  [190, 170, 20],
  [128, 128, 140],
  [86, 190, 233],
];
/** A class's marker is a polygon with this many corners. Their count shares no factor with the colours'. */
const CORNERS = [24, 24, 3, 4, 5, 3, 4, 6];
const BACKGROUND_STRENGTH = 0.4;
/** A regression's colours run to this many standard deviations from the mean. */
export const TARGET_LIMIT = 2;

const rgbOf = (label: number) => CLASS_COLORS[label % CLASS_COLORS.length];
export const classColor = (label: number) => `rgb(${rgbOf(label).join(' ')})`;

/** The outline of a class's marker, around the origin. */
export function markerPath(label: number, radius: number): string {
  const corners = CORNERS[label % CORNERS.length];
  const reach = radius * (1 + 3 / corners ** 2);
  const angles = Array.from({ length: corners }, (_, i) => (2 * Math.PI * i) / corners);
  return `M${angles.map((angle) => `${reach * Math.sin(angle)} ${-reach * Math.cos(angle)}`).join('L')}Z`;
}

function backgroundOf({ answers, margins }: PlaygroundView, neuron?: Square): ImageData {
  if (neuron) return signedPixels(neuron, Math.sqrt(neuron.length), Math.max(...neuron.map(Math.abs)) || 1, 0.7);
  const side = Math.sqrt(answers.length);
  if (!margins) return signedPixels(answers, side, TARGET_LIMIT, 2 * BACKGROUND_STRENGTH);
  const image = new ImageData(side, side);
  answers.forEach((label, i) => {
    image.data.set(rgbOf(label), 4 * i);
    image.data[4 * i + 3] = 255 * BACKGROUND_STRENGTH * Math.sqrt(margins[i]);
  });
  return image;
}

const shareOf = (value: number, { min, max }: Axis) => (value - min) / (max - min);

/** @param neuron a map to show in place of the answers */
export function paint(canvas: HTMLCanvasElement, view: PlaygroundView, neuron?: Square): void {
  const { axes, points, classes, curve } = view;
  const side = canvas.clientWidth;
  canvas.width = canvas.height = Math.round(side * devicePixelRatio);
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const [surface, ink] = [themeColor('surface'), themeColor('text')];
  const heightOf = (y: number) => side * (1 - shareOf(y, axes[1]));
  pen.scale(devicePixelRatio, devicePixelRatio);

  if (neuron || !curve) {
    const image = backgroundOf(view, neuron);
    const small = new OffscreenCanvas(image.width, image.height);
    small.getContext('2d')?.putImageData(image, 0, 0);
    pen.drawImage(small, 0, 0, side, side);
  }

  const radius = Math.max(2.2, side / (points.length > 400 ? 170 : 125));
  const markers = (classes ?? ['']).map((_, label) => new Path2D(markerPath(label, radius)));
  for (const { x, y, value, isHeldOut } of points) {
    const marker = markers[classes ? value : 0];
    pen.save();
    pen.translate(side * shareOf(x, axes[0]), heightOf(y));
    for (const color of classes ? [classColor(value)] : [surface, signedColor(value, TARGET_LIMIT)]) {
      pen.fillStyle = color;
      pen.fill(marker);
    }
    pen.strokeStyle = isHeldOut ? ink : classes ? surface : 'gray';
    pen.lineWidth = isHeldOut ? 1.3 : 0.6;
    pen.stroke(marker);
    pen.restore();
  }

  if (!curve) return;
  for (const [i, y] of curve.entries()) pen.lineTo((side * (i + 0.5)) / curve.length, heightOf(y));
  pen.strokeStyle = themeColor('good');
  pen.lineWidth = 2.5;
  pen.stroke();
}

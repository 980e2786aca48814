// An invented hand: joined up, slanted and a little old-fashioned.
import type { Picture } from './line';
import { generator } from './random';
import { drawStrokes, type Point, type Stroke } from './strokes';

/**
 * The points that the pen passes, with the baseline at 0 and the small letters 10 high. It turns sharply at a point
 * that comes twice. The first stroke joins the letter to its neighbours, and any others follow a bar.
 */
const LETTERS: Record<string, string> = {
  a: '3,8 7,9 7,9 3,9 0,4 2,0 5,3 7,9 7,9 7,2 9,0',
  b: '3,10 5,18 3,20 1,14 1,3 3,0 6,3 6,9 5,9 8,7',
  c: '3,8 6,9 6,9 3,9 0,5 2,0 6,1',
  d: '3,8 6,9 6,9 2,9 0,4 2,0 6,3 7,11 4,19 1,19 3,14 9,8',
  e: '2,8 5,10 5,10 1,9 1,6 4,5 4,5 0,3 2,0 7,1',
  f: '3,10 5,18 3,20 2,12 2,-4 3,-9 5,-5 2,2 2,2 7,3',
  g: '3,8 7,9 7,9 3,9 0,4 2,0 5,3 7,9 7,9 6,-4 3,-9 1,-6 8,1',
  h: '3,10 5,18 3,20 1,13 1,0 1,0 3,6 6,8 7,0 5,-7 3,-5 9,2',
  i: '2,9 2,9 2,2 4,0|3,14 4,15',
  j: '3,9 3,9 3,-3 0,-9 -2,-6 5,1|4,14 5,15',
  k: '3,10 5,18 3,20 1,13 1,0 1,0 3,7 7,9 6,6 3,5 3,5 6,1 9,0',
  l: '3,9 5,17 3,20 1,14 2,3 5,0',
  m: '2,9 2,9 2,1 4,1 7,9 7,9 7,1 9,1 12,9 12,9 12,2 14,0',
  n: '2,9 2,9 2,0 2,0 5,6 7,9 7,9 7,2 9,0',
  o: '2,8 5,10 5,10 1,8 0,3 3,0 6,4 5,9 4,8 8,8',
  p: '2,12 2,12 1,-9 1,-9 2,3 5,9 7,7 7,2 9,0',
  q: '3,8 7,9 7,9 3,9 0,4 2,0 5,3 7,9 7,9 6,-9 6,-9 7,-2 10,1',
  r: '2,9 2,9 2,0 0,2 3,5 5,10 5,8 8,8',
  s: '3,8 4,12 4,12 6,4 4,0 1,1 1,1 7,1',
  t: '3,17 3,17 2,0 2,0 0,4 3,5 7,5',
  u: '2,9 2,9 2,1 4,1 7,9 7,9 7,2 9,0|3,15 5,13 8,15',
  v: '1,9 2,7 3,0 6,4 7,10 6,9 9,8',
  w: '1,9 1,9 1,1 3,1 6,8 6,8 6,1 9,1 11,9 10,9 13,8',
  x: '1,9 4,7 4,3 1,0 1,0 4,4 8,10 8,10 5,6 5,2 9,0',
  y: '1,9 1,9 1,2 3,1 7,9 7,9 6,-4 3,-9 1,-6 8,1',
  z: '1,8 4,10 5,6 2,2 2,2 5,1 5,-5 2,-9 0,-6 8,1',
};

const STEPS_PER_SPAN = 6;
/** From the foot of a g to the top of an l. */
const FULL_HEIGHT = 29;

const strokesOf = (letter: string): Stroke[] =>
  LETTERS[letter].split('|').map((stroke) => stroke.split(' ').map((point) => point.split(',').map(Number) as Point));

/** A Catmull-Rom curve through the points. */
function smooth(points: Stroke): Stroke {
  const at = (i: number) => points[Math.max(0, Math.min(i, points.length - 1))];
  return Array.from({ length: (points.length - 1) * STEPS_PER_SPAN + 1 }, (_, step) => {
    const [i, t] = [Math.floor(step / STEPS_PER_SPAN), (step % STEPS_PER_SPAN) / STEPS_PER_SPAN];
    return [0, 1].map((axis) => {
      const [a, b, c, d] = [i - 1, i, i + 1, i + 2].map((j) => at(j)[axis]);
      return b + (t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))) / 2;
    }) as Point;
  });
}

/** Writes small letters and spaces. No two letters come out quite alike. */
export function write(text: string, seed: number): Picture {
  const between = generator(seed);
  const slant = between(0.3, 0.5);
  const strokes: Stroke[] = [];
  let left = 0;
  for (const word of text.split(' ')) {
    const joined: Stroke = [[left - 2, -2]];
    for (const letter of word) {
      const [wide, tall, rise] = [between(0.95, 1.25), between(0.88, 1.12), between(-0.7, 0.7)];
      const lean = slant + between(-0.07, 0.07);
      const place = ([x, y]: Point): Point => [left + wide * x + lean * y, -(rise + tall * y)];
      const [main, ...marks] = strokesOf(letter);
      joined.push(...main.map(place));
      strokes.push(...marks.map((mark) => mark.map(place)));
      left += wide * main[main.length - 1][0] + between(1.5, 3);
    }
    strokes.push(joined);
    left += between(9, 12);
  }
  return drawStrokes(strokes.map(smooth), FULL_HEIGHT, between(0.8, 1.1));
}

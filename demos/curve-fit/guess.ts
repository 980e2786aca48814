// Guesses at a parameter whose meaning is not known: it may be a place, a width, a rate, a frequency or a pure number.
import { type Points, rangeOf, sizeOf, sumOf } from './points';

const MOST_FREQUENCIES = 6000;
const FREQUENCIES_A_CYCLE = 4;
const WAVES = 3;

/** The middle gap between different values of an ascending x. */
export function gapOf(x: Float64Array): number {
  const gaps = x.map((value, i) => value - x[i - 1]).filter((gap) => gap > 0);
  return gaps.sort()[gaps.length >> 1] ?? sizeOf(x);
}

/** What is left of y when its straight line is taken off, with x in [0, 1]. */
function detrended({ x, y }: Points, span: number): Points {
  const centred = (values: Float64Array, mean = sumOf(values) / values.length) => values.map((value) => value - mean);
  const size = sizeOf(y);
  const [u, v] = [centred(x.map((value) => (value - x[0]) / span)), centred(y.map((value) => value / size))];
  const slope = sumOf(u.map((value, i) => value * v[i])) / sumOf(u.map((value) => value ** 2));
  return { x: u, y: v.map((value, i) => value - slope * u[i]) };
}

/** The angular frequencies of the highest peaks of the periodogram, up to half a cycle a gap. */
function wavesOf(points: Points, span: number, gap: number): number[] {
  const { x, y } = detrended(points, span);
  const step = (2 * Math.PI) / FREQUENCIES_A_CYCLE;
  const count = Math.min(Math.ceil((Math.PI * span) / gap / step), MOST_FREQUENCIES);
  const [real, imaginary] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0; i < x.length; i++) {
    const [cos, sin] = [Math.cos(step * x[i]), Math.sin(step * x[i])];
    for (let k = 0, a = y[i], b = 0; k < count; k++) {
      real[k] += a;
      imaginary[k] += b;
      const turned = a * cos - b * sin;
      b = a * sin + b * cos;
      a = turned;
    }
  }
  const power = real.map((value, k) => Math.hypot(value, imaginary[k]));
  const peaks = [...power.keys()].filter((k) => power[k] > power[k - 1] && !(power[k] < power[k + 1]));
  const highest = peaks.sort((j, k) => power[k] - power[j]).slice(0, WAVES);
  return (highest.length > 0 ? highest : [1]).map((k) => (k * step) / span);
}

/** Draws from the scales of some points, which are in the order of x, or from the guesses at the `others`. */
export function guesser(points: Points, random: () => number): (others: number[]) => number {
  const { x, y } = points;
  const [first, last] = rangeOf(x);
  const [span, gap, size] = [last - first || sizeOf(x), gapOf(x), sizeOf(y)];
  const waves = wavesOf(points, span, gap);
  const level = y.slice().sort()[y.length >> 1];

  const oneOf = <T>(choices: ArrayLike<T>): T => choices[Math.floor(random() * choices.length)];
  const between = (low: number, high: number) => low * (high / low) ** random();
  const sign = () => (random() < 0.7 ? 1 : -1);
  const length = () => (random() < 0.8 ? between(gap / 2, 3 * span) : sizeOf(x.subarray(-1)) * between(0.01, 30));
  const wave = () => waves[Math.floor(random() ** 2 * waves.length)] + (random() - 0.5) / span;
  /** Where y stands out most, among a few points or among many. */
  function peak(): number {
    const places = Array.from({ length: between(2, 100) }, () => Math.floor(random() * x.length));
    return x[places.reduce((i, j) => (Math.abs(y[j] - level) > Math.abs(y[i] - level) ? j : i))];
  }

  const kinds: ((other: number) => number)[] = [
    () => sign() * (oneOf(x) + gap * (random() - 0.5)),
    () => peak() + gap * (random() - 0.5),
    () => sign() * oneOf([first - length(), last + length()]),
    () => length(),
    () => sign() * length(),
    () => sign() / length(),
    () => sign() / length(),
    () => sign() * length() ** oneOf([2, -2, -2, -3]),
    () => wave() / oneOf([1, 1, Math.PI, 2 * Math.PI]),
    () => oneOf([1, Math.PI, 2 * Math.PI, 2 * Math.PI]) / wave(),
    () => 8 * random() - 4,
    () => sign() * between(0.1, 10),
    () => Math.exp(oneOf([1, -1]) / length()),
    // What offsets a rate at some x, as a does in a + bx and in a e^(bx).
    (other) => oneOf([1, -1]) * other * oneOf(x),
    (other) => Math.exp(oneOf([1, -1]) * other * oneOf(x)),
    () => sign() * (size * between(0.1, 10)) ** oneOf([1, 1, -1]) * length() ** oneOf([0, 0, 1, -1]),
    () => sign() * between(1e-6, 1e6) ** oneOf([1, 1, 4]),
  ];
  return function guess(others): number {
    const value = oneOf(kinds)(oneOf(others));
    return Math.abs(Math.log(Math.abs(value))) < 600 ? value : guess(others);
  };
}

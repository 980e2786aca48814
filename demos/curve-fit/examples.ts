// Formulas with data to try them on: a known curve, and normal noise.
import { counted } from '../../web/files/problem';
import { type Range, seeded, spaced } from './points';
import type { Work } from './work';

function example(
  name: string,
  formula: string,
  x: Range,
  y: Range,
  count: number,
  noise: number,
  f: (x: number) => number,
) {
  const random = seeded(count);
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const short = (value: number) => Number(value.toPrecision(5));
  const xs = Array.from(spaced(x, count), short);
  const ys = xs.map((at) => short(f(at) + noise * normal()));
  const work: Work = { formula, starts: [], data: { kind: 'drawing', x: xs, y: ys, frame: { x, y }, example: name } };
  return { name, work };
}

export const EXAMPLES = [
  example('Decay', 'a e^(-bx) + c', [0, 10], [0, 7], 26, 0.13, (x) => 5 * Math.exp(-0.6 * x) + 1),
  example('Line', 'mx + c', [0, 20], [0, 50], 11, 1.5, (x) => 2 * x + 5),
  example('Wave', 'A sin(ωx + φ)', [0, 12], [-3, 3], 61, 0.25, (x) => 2 * Math.sin(1.7 * x + 0.8)),
  example(
    'Peak',
    'A e^(-(x - μ)²/(2σ²)) + c',
    [450, 550],
    [0, 1000],
    51,
    20,
    (x) => 800 * Math.exp(-((x - 505) ** 2) / 128) + 100,
  ),
  example(
    'Growth',
    'L / (1 + e^(-k(x - x0)))',
    [1990, 2025],
    [0, 100],
    36,
    1.5,
    (x) => 90 / (1 + Math.exp(-0.22 * (x - 2004))),
  ),
  example('Enzyme', 'Vmax x / (Km + x)', [0, 40], [0, 12], 17, 0.25, (x) => (12 * x) / (6 + x)),
];

/** The visitor's own data in words, or `null` if they have none. */
export function ownData({ data }: Work): string | null {
  if (data.kind === 'file') return `your file ${data.name}`;
  return data.example || data.x.length === 0 ? null : `your ${counted(data.x.length, 'point')}`;
}

/** All that an example would replace, in words, or `null` if none of it is the visitor's own. */
export function ownWork(work: Work): string | null {
  const isOwnFormula = work.formula.trim() !== '' && !EXAMPLES.some((example) => example.work.formula === work.formula);
  const parts = [isOwnFormula ? 'your formula' : work.starts.length > 0 && 'your starting values', ownData(work)];
  return parts.filter(Boolean).join(' and ') || null;
}

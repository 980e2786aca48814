// A fit in words and in files.
import { counted } from '../../web/files/problem';
import { formatCount, formatNumber } from '../../web/ui/format';
import type { Plotted } from './columns';
import type { Answer, Fit } from './fit';
import { nameIn } from './names';
import { rangeOf, sizeOf } from './points';

export interface Remark {
  tone?: 'good' | 'warning' | 'error';
  text: string;
}

const LISTED_POINTS = 5;
const NO_ERRORS = 'There are no standard errors.';

const listOf = (names: string[]) => names.join(', ').replace(/, (?=[^,]*$)/, ' and ');

/** The error to two digits, and the value to the same place: 5.020 and 0.041, or 1.2030e−9 and 0.0041e−9. */
export function roundByError(value: number, error: number): [value: string, error: string] {
  const exponentOf = (number: number, digits: number) => Number(number.toExponential(digits - 1).split('e')[1]);
  const last = exponentOf(error, 2) - 1;
  const first = exponentOf(Math.max(Math.abs(value), error), 15);
  const power = first >= -3 && first < 6 && last <= 0 ? 0 : first;
  const write = (number: number) => {
    const [mantissa, exponent] = number.toExponential().split('e');
    const digits = Number(`${mantissa}e${Number(exponent) - power}`).toFixed(Math.min(Math.max(power - last, 0), 20));
    return `${digits.replace(/^-(?=[0.]*$)/, '')}${power ? `e${power}` : ''}`.replaceAll('-', '−');
  };
  return [write(value), write(error)];
}

/** With enough digits to show how far it is from 1. */
export const formatExplained = (share: number): string =>
  formatNumber(share, Math.min(Math.max(4, 2 - Math.floor(Math.log10(1 - share))), 12));

export const isSound = ({ verdict }: Fit): boolean => verdict.kind === 'converged' || verdict.kind === 'exact';

const otherStarts = (hasStarts: boolean) =>
  hasStarts ? 'Try other starting values, or clear them' : 'Try starting values of your own';

const placeOf = ({ points, lines }: Plotted, variable: string, i: number) =>
  `${variable} = ${formatNumber(points.x[i], 10)}${lines ? ` (line ${lines.used[i]})` : ''}`;

function verdictOf({ verdict, residuals }: Fit, names: string[], hasStarts: boolean): Remark {
  switch (verdict.kind) {
    case 'converged':
      return { tone: 'good', text: hasStarts ? 'The fit converged from your starting values.' : 'The fit converged.' };
    case 'exact':
      return {
        tone: 'good',
        text: 'The fit converged, and the curve passes through every point. With no scatter, there are no standard errors.',
      };
    case 'tooFew':
      return {
        tone: 'warning',
        text:
          `Too few points: ${counted(residuals.x.length, 'point')} for ${counted(names.length, 'parameter')}. ` +
          `A fit needs more points than parameters. ${NO_ERRORS}`,
      };
    case 'undetermined': {
      const which = listOf(verdict.places.map((i) => names[i]));
      const cause =
        verdict.places.length > 1
          ? `the parameters ${which} cannot be told apart. Other values of them give the same curve at these points`
          : `the data do not determine ${which}. Other values of it give the same curve at these points`;
      return {
        tone: 'warning',
        text: `The fit is not identifiable: ${cause}. ${NO_ERRORS} Use fewer parameters, or more varied points.`,
      };
    }
    case 'unconverged':
      return {
        tone: 'error',
        text:
          `The fit did not converge. The values below are only where it stopped. ${NO_ERRORS} ` +
          `${otherStarts(hasStarts)}. If a parameter runs away, the formula may not suit the data.`,
      };
  }
}

/** Reasons to distrust a fit that converged. */
function cautionsOf(
  { verdict, values, explained, hasPattern, outlier }: Fit,
  { names, variable, isLinear, wasHurried }: Answer,
  plotted: Plotted,
  hasStarts: boolean,
): string[] {
  if (verdict.kind !== 'converged') return [];
  const loose = names.filter((_, i) => verdict.errors[i] > Math.abs(values[i]));
  const isPoor = explained !== null && explained < 0.01;
  return [
    isPoor && 'The curve fits little or no better than a level line.',
    hasPattern &&
      'The residuals follow a pattern, so the curve misses something, and the standard errors may be too small.',
    outlier !== undefined &&
      `The point at ${placeOf(plotted, variable, outlier)} is much further from the curve than the others, and may pull the fit.`,
    (isPoor || hasPattern || wasHurried) && !isLinear && `This may be only a local minimum. ${otherStarts(hasStarts)}.`,
    loose.length > 0 && `For ${listOf(loose)}, the standard error is larger than the value.`,
  ].filter((text) => typeof text === 'string');
}

function roundingOf({ verdict }: Fit, names: string[]): Remark[] {
  if (verdict.kind !== 'converged') return [];
  const tied = names.filter((_, i) => verdict.correlations[i].some((r, j) => j !== i && Math.abs(r) > 0.9999));
  const text = `${listOf(tied)} are so closely correlated that rounded values may not give this curve. Copy the results for all their digits.`;
  return tied.length > 0 ? [{ text }] : [];
}

/** Far from 0, the parameters of a polynomial or an exponential need more digits than a number has. */
function originOf({ verdict, residuals: { x } }: Fit, variable: string): Remark[] {
  const [low, high] = rangeOf(x);
  const isFar = high > low && high - low < 0.1 * sizeOf(x);
  const shifted = `(${variable} ${low < 0 ? '+' : '-'} ${Math.abs(low)})`;
  const text = `The values of ${variable} are far from 0, which may be the cause. Try ${shifted} in place of ${variable}.`;
  return isFar && (verdict.kind === 'undetermined' || verdict.kind === 'unconverged') ? [{ text }] : [];
}

/** A formula cannot draw on a second column, though it may look as if it did. */
function namesakesOf(names: string[], { headings = [] }: Plotted): Remark[] {
  return names
    .filter((name) => headings.some((heading) => nameIn(heading) === name))
    .map((name) => ({
      tone: 'warning',
      text: `${name} is a parameter here. It does not stand for the file’s column.`,
    }));
}

const HURRIED: Remark = {
  tone: 'warning',
  text: 'The fit ran out of time on this device, and a faster one may get another result. Starting values save time.',
};

function gapsOf({ names, variable, gaps }: Answer, plotted: Plotted, hasStarts: boolean): string {
  const { places = [], values = [] } = gaps ?? {};
  const listed = places.slice(0, LISTED_POINTS).map((i) => placeOf(plotted, variable, i));
  const more = places.length > listed.length ? ` and ${formatCount(places.length - listed.length)} more` : '';
  const tried = hasStarts
    ? `It started from ${names.map((name, i) => `${name} = ${formatNumber(values[i])}`).join(', ')}.`
    : 'None of the starting values that were tried gives it one everywhere.';
  return (
    `No fit: the formula has no finite value at ${formatCount(places.length)} of ${counted(plotted.points.x.length, 'point')}: ` +
    `${listed.join(', ')}${more}. ${tried} Change the formula or the starting values, or remove those points.`
  );
}

/** What is to be said of an answer. The verdict comes first. */
export function remarksOn(answer: Answer, plotted: Plotted, hasStarts: boolean): Remark[] {
  const { names, variable, fit, gaps, wasHurried } = answer;
  const notes = [...(wasHurried ? [HURRIED] : []), ...namesakesOf(names, plotted)];
  if (gaps) return [{ tone: 'error', text: gapsOf(answer, plotted, hasStarts) }, ...notes];
  if (!fit) return [{ text: 'There are no points to fit yet.' }];
  const cautions = cautionsOf(fit, answer, plotted, hasStarts);
  const verdict = verdictOf(fit, names, hasStarts);
  // A fit that is in doubt is never shown in green.
  const doubted: Remark = { tone: 'warning', text: ['The fit converged, but take care.', ...cautions].join(' ') };
  return [cautions.length > 0 ? doubted : verdict, ...notes, ...roundingOf(fit, names), ...originOf(fit, variable)];
}

type Row = (string | number)[];

/** The results with all their digits. */
export function summaryOf({ names, text, variable }: Answer, fit: Fit, { labels }: Plotted, remarks: Remark[]): Row[] {
  const { verdict, values, residuals, deviation, explained, freedom } = fit;
  const figures: Row[] = [
    ['residual standard deviation', deviation ?? ''],
    ['R squared', explained ?? ''],
    ['degrees of freedom', freedom],
  ];
  return [
    ['name', 'value', 'standard error'],
    ...names.map((name, i) => [name, values[i], verdict.kind === 'converged' ? verdict.errors[i] : '']),
    ...(isSound(fit) ? figures : []),
    ['points', residuals.x.length],
    ['formula', `y = ${text}`],
    ['axes', `${variable} is ${labels.x}; y is ${labels.y}`],
    ['outcome', remarks.map((remark) => remark.text).join(' ')],
  ];
}

export const residualRows = ({ residuals }: Fit, { points: { x, y } }: Plotted): Row[] => [
  ['x', 'y', 'fitted', 'residual'],
  ...Array.from(x, (at, i) => [at, y[i], y[i] - residuals.y[i], residuals.y[i]]),
];

export function tableOf(rows: Row[], delimiter: string): string {
  const cellOf = (cell: string | number) =>
    typeof cell === 'string' && (cell.includes(delimiter) || cell.includes('"'))
      ? `"${cell.replaceAll('"', '""')}"`
      : cell;
  return rows.map((row) => `${rows[0].map((_, i) => cellOf(row[i] ?? '')).join(delimiter)}\n`).join('');
}

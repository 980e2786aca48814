// Targets, and the units that they and their figures are written in.
export const ABSENT = '–';

export const PLAIN = (value) => (value < 100 ? value.toPrecision(3) : value.toFixed(0));
export const MS = (ms) => (ms === undefined ? ABSENT : `${PLAIN(ms)} ms`);
export const TIMES = (ratio) => `${PLAIN(ratio)}×`;
export const PERCENT = (share) => `${PLAIN(100 * share)}%`;
export function BYTES(bytes) {
  if (bytes < 2 ** 10) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${PLAIN(bytes / 2 ** 10)} KiB` : `${PLAIN(bytes / 2 ** 20)} MiB`;
}

/** Without a bound, a figure is shown and not judged. */
const comparing = (sign, holds) => (bound, show) =>
  bound === undefined
    ? { text: ABSENT, show }
    : {
        text: `${sign} ${show(bound).replace(/[\d.]+/, Number)}`, // without trailing zeros
        isMetBy: (figure) => holds(figure, bound),
        show,
      };

export const atLeast = comparing('≥', (figure, bound) => figure >= bound);
export const atMost = comparing('≤', (figure, bound) => figure <= bound);
export const under = comparing('<', (figure, bound) => figure < bound);

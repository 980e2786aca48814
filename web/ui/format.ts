// How numbers are written on the site, and read back.

/** A number to `digits` significant digits, with no trailing zeros: 0.1235, −12, 1.5e−7, ∞, NaN. */
export function formatNumber(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return 'NaN';
  if (size === Infinity) return value > 0 ? '∞' : '−∞';
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
  const text = isPlain
    ? String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)))
    : value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  return text.replaceAll('-', '−');
}

/** All the digits of a number that a person may have typed. One that was computed has too many, and gets six. */
export const formatTyped = (value: number): string =>
  formatNumber(value, Number(value.toPrecision(15)) === value ? 15 : 6);

/** A decimal number as a person types it or `formatNumber` writes it, or `null` if the text is not one. */
export function parseNumber(text: string): number | null {
  const plain = text.trim().replaceAll('−', '-');
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
  return Number.isFinite(value) ? value : null;
}

/** 12,345. It asks nothing of `Intl`, which some browsers' locales break. */
export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/** 512 B, 1.5 kB, 23.1 MB */
export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB'];
  const power = Math.min(
    Math.floor(Math.log10(Math.max(Math.abs(Number(bytes.toPrecision(3))), 1)) / 3),
    units.length - 1,
  );
  return `${formatNumber(bytes / 1000 ** power, 3)} ${units[power]}`;
}

/** [2, 3], and [] for a scalar. */
export const formatShape = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

/** What went wrong, as a sentence. */
export const messageOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).replace(/(?<![.?!])$/, '.');

export const subscript = (n: number): string => String(n).replace(/\d/g, (digit) => '₀₁₂₃₄₅₆₇₈₉'[Number(digit)]);

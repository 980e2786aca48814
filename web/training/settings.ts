import type { Settings } from './demo';

export const MAX_SEED = 999_999;
export const MAX_STEPS = 1_000_000_000;

/** Throws unless a setting is a number within bounds. */
export function checkRange(name: string, value: unknown, min: number, max: number, { whole = false } = {}): void {
  if (typeof value === 'number' && value >= min && value <= max && (!whole || Number.isInteger(value))) return;
  const [from, to] = [min, max].map((bound) => bound.toLocaleString('en', { maximumFractionDigits: 9 }));
  throw new Error(`The ${name} must be a ${whole ? 'whole ' : ''}number from ${from} to ${to}.`);
}

export function checkSettings({ seed, lr, steps }: Settings): void {
  checkRange('seed', seed, 0, MAX_SEED, { whole: true });
  checkRange('learning rate', lr, 1e-9, 1e9);
  checkRange('number of steps', steps, 1, MAX_STEPS, { whole: true });
}

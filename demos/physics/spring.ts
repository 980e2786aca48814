// A mass on a damped spring: m x'' + c x' + k x = 0.

export interface Constants {
  m: number;
  c: number;
  k: number;
  x0: number;
  v0: number;
}

export const CONSTANTS: Record<keyof Constants, { name: string; min: number; max: number; step: number }> = {
  m: { name: 'Mass', min: 0.5, max: 2, step: 0.05 },
  c: { name: 'Damping', min: 0, max: 12, step: 0.1 },
  k: { name: 'Stiffness', min: 1, max: 40, step: 0.5 },
  x0: { name: 'First position', min: -1, max: 1, step: 0.05 },
  v0: { name: 'First velocity', min: -5, max: 5, step: 0.25 },
};

/** The constants, and the scales that bring a network's numbers near 1. The scales need no solution. */
export interface Spring extends Constants {
  duration: number;
  /** The highest frequency to expect. */
  pitch: number;
  /** How fast the motion can change. */
  rate: number;
  /** Of the motion, roughly. */
  size: number;
  /** Of the terms of the equation, roughly. */
  force: number;
}

export function springOf({ m, c, k, x0, v0 }: Constants): Spring {
  const frequency = Math.sqrt(k / m);
  const rate = frequency + c / m;
  const size = Math.hypot(x0, v0 / rate);
  return { m, c, k, x0, v0, duration: 5, pitch: frequency + 1, rate, size, force: (size || 1) * (k + c) };
}

/** Below 1 the mass swings, and from 1 on it creeps back. */
export const dampingRatio = ({ m, c, k }: Constants): number => c / (2 * Math.sqrt(m * k));

/** The exact position at a time. */
export function position({ m, c, k, x0, v0 }: Constants, t: number): number {
  const decay = c / (2 * m);
  const excess = decay ** 2 - k / m;
  const root = Math.sqrt(Math.abs(excess));
  const [even, odd] = excess < 0 ? [Math.cos, Math.sin] : [Math.cosh, Math.sinh];
  return Math.exp(-decay * t) * (x0 * even(root * t) + (v0 + decay * x0) * (root ? odd(root * t) / root : t));
}

/** The derivative of a solution solves the same equation, from these starting values. */
export function derivative(constants: Constants): Constants {
  const { m, c, k, x0, v0 } = constants;
  return { m, c, k, x0: v0, v0: -(c * v0 + k * x0) / m };
}

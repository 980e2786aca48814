// What the page and the worker agree on.

/** The map shows x and y from -REACH to REACH. */
export const REACH = 3;
export const GRID = 301;
export const STEPS = 100;

export const RACERS = ['SGD', 'Momentum', 'Adam', 'Newton'] as const;
export type Racer = (typeof RACERS)[number];

export type Point = [x: number, y: number];

export interface Run {
  /** From the start, and shorter than the race if it had to stop. */
  path: Point[];
  losses: number[];
  stopped?: 'diverged' | 'not finite' | 'no curvature';
}

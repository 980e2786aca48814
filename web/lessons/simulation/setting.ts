// What the page and the worker agree on.

export type Point = [x: number, y: number];

/** The field that is drawn, in metres. The ball leaves from (0, 0). */
export const FIELD = { width: 50, height: 30 };
/** In metres a second. */
export const TOP_SPEED = 35;
/** A throw that ends within this many metres of the target has hit it. */
export const NEAR = 0.25;
export const MOST_STEPS = 40;

export interface Throw {
  launch: Point;
  path: Point[];
  miss: number;
}

export type Ending = 'hit' | 'out of reach' | 'too high' | 'too low';

/** The logistic map's start, the growth rate that is shown for comparison, and the finite difference's step. */
export const START = 0.3;
export const CALM = 2.8;
export const NUDGE = 1e-9;

// What the page and its worker agree on.
import type { Demo, Settings, View } from '../../web/training/demo';
import type { Constants } from './spring';

/** One quantity at each of the view's times. */
export interface Curves {
  network: number[];
  exact: number[];
}

export interface PhysicsView extends View {
  times: number[];
  x: Curves;
  v: Curves;
  a: Curves;
  residual: number[];
  /** The L2 distance of the network's position from the exact one, as a share of the exact one's norm. */
  error: number;
}

export interface Physics extends Demo {
  settings: Settings & Constants;
  own: never;
  view: PhysicsView;
  queries: Record<string, never>;
}

export const DEFAULTS: Physics['settings'] = { m: 1, c: 0.8, k: 20, x0: 1, v0: 0, seed: 0, lr: 0.01, steps: 2000 };

// Changes to a drawing. Each gives a new one, which is the visitor's own.
import { around } from './axes';
import type { Range } from './points';
import type { Drawing, Frame } from './work';

export const BLANK: Drawing = { kind: 'drawing', x: [], y: [], frame: { x: [0, 10], y: [0, 10] } };

const holding = (range: Range, values: number[]) => around([...range, ...values]);

/** The axes that were chosen, widened for any points beyond them. */
export const frameOf = ({ frame, x, y }: Drawing): Frame => ({ x: holding(frame.x, x), y: holding(frame.y, y) });

export const withPoint = ({ kind, frame, x, y }: Drawing, at: { x: number; y: number }): Drawing => ({
  ...{ kind, frame },
  x: [...x, at.x],
  y: [...y, at.y],
});

export const withoutPoint = ({ kind, frame, x, y }: Drawing, place: number): Drawing => ({
  ...{ kind, frame },
  x: x.filter((_, i) => i !== place),
  y: y.filter((_, i) => i !== place),
});

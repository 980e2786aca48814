// A run's losses, in bounded memory however long it goes on.

export const MAX_POINTS = 400;

/** Each point is the mean of up to `stride` samples. When the points grow too many, neighbours are merged. */
export interface Curve {
  stride: number;
  points: { step: number; loss: number; samples: number }[];
}

export interface History {
  training: Curve;
  heldOut: Curve;
}

type Point = Curve['points'][number];

export const emptyHistory = (): History => ({
  training: { stride: 1, points: [] },
  heldOut: { stride: 1, points: [] },
});

/** A point is never changed, so copies share them. */
export const copyHistory = ({ training, heldOut }: History): History => ({
  training: { ...training, points: [...training.points] },
  heldOut: { ...heldOut, points: [...heldOut.points] },
});

function merge(earlier: Point, later: Point): Point {
  const samples = earlier.samples + later.samples;
  const loss = (earlier.loss * earlier.samples + later.loss * later.samples) / samples;
  return { step: later.step, loss, samples };
}

export function extend(curve: Curve, step: number, loss: number): void {
  const { points, stride } = curve;
  const last = points.at(-1);
  const point = { step, loss, samples: 1 };
  if (last?.step === step || !Number.isFinite(loss)) return;
  if (last && last.samples < stride) points[points.length - 1] = merge(last, point);
  else if (points.length < MAX_POINTS) points.push(point);
  else {
    const halved = Array.from({ length: MAX_POINTS / 2 }, (_, i) => merge(points[2 * i], points[2 * i + 1]));
    curve.points = [...halved, point];
    curve.stride *= 2;
  }
}

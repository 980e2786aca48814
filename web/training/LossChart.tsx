import { formatCount } from '../ui/format';
import { Plot, type Series } from '../ui/Plot';
import type { Demo } from './demo';
import { type Curve, emptyHistory } from './history';
import { useTraining } from './hooks';
import type { Training } from './training';

interface Props<D extends Demo> {
  training: Training<D>;
  heldOutLabel: string;
  log: boolean;
}

/** A curve's loss at each of some ascending steps: on the line between its points, and `null` beyond its ends. */
function sample({ points }: Curve, steps: number[]): (number | null)[] {
  let next = 0;
  return steps.map((step) => {
    while (points[next]?.step < step) next++;
    const [before, after] = [points[next - 1], points[next]];
    if (after?.step === step) return after.loss;
    if (!before || !after) return null;
    return before.loss + ((after.loss - before.loss) * (step - before.step)) / (after.step - before.step);
  });
}

export function LossChart<D extends Demo>({ training, heldOutLabel, log }: Props<D>) {
  const {
    history = emptyHistory(),
    step = 0,
    steps = training.defaults.steps,
  } = useTraining(training, 'progress') ?? {};
  const baseline = useTraining(training, 'view')?.baseline;
  const points = [...history.training.points, ...history.heldOut.points];
  const x = [...new Set(points.map((point) => point.step))].sort((a, b) => a - b);
  const series: Series[] = [{ label: 'Training loss', values: sample(history.training, x), width: 1.25 }];
  if (history.heldOut.points.length) series.push({ label: heldOutLabel, values: sample(history.heldOut, x) });
  if (baseline)
    series.push({ label: baseline.label, values: x.map(() => baseline.loss), color: 'muted', dashed: true });
  // The axis shows the whole run, unless that would squeeze what there is into a corner.
  const max = Math.max(step, Math.min(steps, Math.max(training.defaults.steps, 2 * step)));
  return (
    <Plot
      label="The loss, by step"
      x={x}
      series={series}
      xAxis={{ label: 'Step', min: 0, max: 1.02 * max, whole: true, format: formatCount }}
      yAxis={log ? { log } : { min: 0 }}
      height={310}
    />
  );
}

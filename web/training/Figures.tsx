import { formatBytes, formatCount, formatNumber } from '../ui/format';
import { Notice } from '../ui/Notice';
import type { Demo } from './demo';
import { useTraining } from './hooks';
import type { Training } from './training';

interface Props<D extends Demo> {
  training: Training<D>;
  figures(view: D['view']): Record<string, string>;
}

export const formatPercent = (share: number, decimals = 1): string => `${(100 * share).toFixed(decimals)}%`;

/** Stands by a held-out score, and says so if that cannot be trusted. */
function ScoreWarning<D extends Demo>({ training }: Pick<Props<D>, 'training'>) {
  const { scoring = 'sound' } = useTraining(training, 'progress') ?? {};
  const score = () => training.attempt(() => training.request('scoreAnyway'));
  if (scoring === 'sound') return null;
  return (
    <Notice tone="warning">
      <div class="row">
        The held-out score cannot be trusted{scoring === 'withheld' && ', so it is not shown'}. The uploaded weights may
        have trained on the data that is held out here: their file names other data, or does not say.
        {scoring === 'withheld' && (
          <button type="button" class="button small" onClick={score}>
            Show it anyway
          </button>
        )}
      </div>
    </Notice>
  );
}

/** The run in a few numbers. */
export function Figures<D extends Demo>({ training, figures }: Props<D>) {
  const view = useTraining(training, 'view');
  const { loss, stepsPerSecond: speed, memory } = useTraining(training, 'progress') ?? {};
  const all = {
    ...(view && figures(view)),
    'Training loss': typeof loss === 'number' && formatNumber(loss, 3),
    'Steps/s': speed && (speed < 10 ? speed.toFixed(1) : formatCount(speed)),
    Memory: memory && formatBytes(memory.bytes),
  };
  return (
    <>
      <dl class="figures" data-heap-bytes={memory?.heapBytes}>
        {Object.entries(all).map(([label, text]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{text || '–'}</dd>
          </div>
        ))}
      </dl>
      <ScoreWarning training={training} />
    </>
  );
}

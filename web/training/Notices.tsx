import { formatCount, formatNumber } from '../ui/format';
import { Notice } from '../ui/Notice';
import type { Demo } from './demo';
import { useTraining } from './hooks';
import type { Progress } from './protocol';
import type { Training } from './training';

function Divergence<D extends Demo>({ training, progress }: { training: Training<D>; progress: Progress }) {
  const lr = Math.min(Number((useTraining(training, 'settings').lr / 10).toPrecision(2)), training.defaults.lr);

  async function retry(): Promise<void> {
    await training.change({ settings: { lr } as Partial<D['settings']>, carryOn: true });
    await training.request('start');
  }

  return (
    <Notice tone="error">
      <div class="row">
        The run diverged at step {formatCount(progress.step)}, with a loss of {formatNumber(progress.loss ?? NaN, 3)}.
        Its learning rate is probably too high.
        <button type="button" class="button small" onClick={() => training.attempt(retry)}>
          {progress.goodStep ? `Go on from step ${formatCount(progress.goodStep)}` : 'Start again'} at{' '}
          {formatNumber(lr)}
        </button>
      </div>
    </Notice>
  );
}

/** Whatever has gone wrong. */
export function Notices<D extends Demo>({ training }: { training: Training<D> }) {
  const failure = useTraining(training, 'failure');
  const problem = useTraining(training, 'problem');
  const progress = useTraining(training, 'progress');
  const retry = () => (failure?.canRetry ? training.open() : location.reload());
  return (
    <>
      {failure && (
        <Notice tone="error">
          <div class="row">
            {failure.message}
            <button type="button" class="button small" onClick={retry}>
              Try again
            </button>
          </div>
        </Notice>
      )}
      {problem && problem !== failure?.message && <Notice tone="error">{problem}</Notice>}
      {!failure && progress?.phase === 'diverged' && <Divergence training={training} progress={progress} />}
    </>
  );
}

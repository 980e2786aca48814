import { formatCount } from '../ui/format';
import type { Demo } from './demo';
import { formatPercent } from './Figures';
import { useTraining } from './hooks';
import { Inspector } from './Inspector';
import type { Phase } from './protocol';
import type { Training } from './training';

const WORDS: Record<Phase, { status: string; action: string }> = {
  ready: { status: 'Ready', action: 'Start' },
  running: { status: 'Training', action: 'Pause' },
  paused: { status: 'Paused', action: 'Resume' },
  finished: { status: 'Finished', action: 'Train more' },
  diverged: { status: 'Diverged', action: 'Resume' },
};

/** The buttons, the status and the progress bar. */
export function Controls<D extends Demo>({ training }: { training: Training<D> }) {
  const failure = useTraining(training, 'failure');
  const progress = useTraining(training, 'progress');
  const isBusy = useTraining(training, 'isBusy');
  const loading = useTraining(training, 'loading') ?? { status: 'Loading the engine and the data…', share: 0 };
  const { phase = 'ready', step = 0, steps = 1, seconds = 0 } = progress ?? {};
  const isOff = !progress || failure !== null;
  const ask = (method: 'step' | 'reset') => () => training.attempt(() => training.request(method));

  async function act(): Promise<void> {
    const settings = { steps: step + training.defaults.steps } as Partial<D['settings']>;
    if (phase === 'finished') await training.change({ settings, carryOn: true });
    await training.request(phase === 'running' ? 'pause' : 'start');
  }

  return (
    <section class="controls" aria-label="Training" aria-busy={isBusy}>
      <div class="row">
        <button
          type="button"
          class="button primary"
          disabled={isOff || phase === 'diverged'}
          onClick={() => training.attempt(act)}
        >
          {WORDS[phase].action}
        </button>
        <button
          type="button"
          class="button"
          disabled={isOff || phase === 'diverged' || phase === 'finished'}
          onClick={ask('step')}
        >
          Step
        </button>
        <button type="button" class="button" disabled={isOff} onClick={ask('reset')}>
          Reset
        </button>
        <Inspector training={training} disabled={isOff} />
      </div>
      <div class="state">
        <span id="status" role="status">
          {failure ? 'Stopped' : progress ? WORDS[phase].status : loading.status}
        </span>
        {progress ? (
          <>
            <span>
              step <span id="step">{formatCount(step)}</span> of {formatCount(Math.max(step, steps))} ·{' '}
              {formatCount(seconds)} s
            </span>
            <progress value={step} max={steps} aria-label="Training done" />
          </>
        ) : (
          <>
            {loading.share > 0 && <span>{formatPercent(loading.share, 0)}</span>}
            <progress value={loading.share} aria-label="Loading done" />
          </>
        )}
      </div>
    </section>
  );
}

import { useId, useState } from 'preact/hooks';
import { counted } from '../files/problem';
import { Confirm } from '../ui/Confirm';
import { Notice } from '../ui/Notice';
import { FULL } from './database';
import type { Demo } from './demo';
import { useTraining } from './hooks';
import { showModal } from './Inspector';
import type { Entry } from './record';
import type { Training } from './training';

interface Props<D extends Demo> {
  training: Training<D>;
}

function lengthOf({ step, upload }: Entry): string {
  if (step === null) return 'A run that cannot be read';
  if (step) return `A run of ${counted(step, 'step')}`;
  return upload ? 'An uploaded model' : 'An untrained run';
}

const describe = (run: Entry) => (run.title ? `${lengthOf(run)}: ${run.title}` : lengthOf(run));
const formatTime = (time: number) => new Date(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });

function Shelf<D extends Demo>({ training, onClose }: Props<D> & { onClose(): void }) {
  const { runs } = useTraining(training, 'kept');
  const heading = useId();
  const discard = (runs: Entry[]) => training.attempt(() => training.request('discard', runs));

  function open({ key }: Entry): void {
    onClose();
    training.reopen(key);
  }

  return (
    <dialog class="inspector shelf" ref={showModal} aria-labelledby={heading} onClose={onClose}>
      <form method="dialog">
        <h2 id={heading}>Kept runs</h2>
        <button type="submit" class="button">
          Close
        </button>
      </form>
      <p class="note">Each stays in this browser, with its data, until you discard it.</p>
      <ul>
        {runs.map((run) => (
          <li key={run.key} class="row">
            <span>
              {describe(run)}
              {run.savedAt && <small>{formatTime(run.savedAt)}</small>}
            </span>
            <button type="button" class="button small" onClick={() => open(run)}>
              Open
            </button>
            <Confirm
              class="button small"
              question="Delete this run for good, with any data that no other run has?"
              yes="Delete it"
              onConfirm={() => discard([run])}
            >
              Discard
            </Confirm>
          </li>
        ))}
      </ul>
      <div class="row">
        {runs.length === 0 && 'There are none.'}
        {runs.length > 1 && (
          <Confirm
            class="button small"
            question={`Delete these ${runs.length} runs for good, with any data that the present run does not have?`}
            yes="Delete them"
            no="Keep them"
            onConfirm={() => discard(runs)}
          >
            Discard all
          </Confirm>
        )}
      </div>
    </dialog>
  );
}

/** The way back to the run before, and to the list of all. It is one line high whatever it says, so nothing jumps. */
export function KeptRuns<D extends Demo>({ training }: Props<D>) {
  const { runs, main } = useTraining(training, 'kept');
  const [isListing, setListing] = useState(false);
  const isStored = !useTraining(training, 'progress')?.storageNote;
  const last = main ?? runs[0];

  function list(): void {
    setListing(true);
    training.attempt(() => training.request('refresh'));
  }

  return (
    <div class="kept">
      <span id="kept" role="status">
        {last ? `${lengthOf(last)} is kept` : isStored && 'If you begin a new run, a trained one is kept.'}
        {last?.title && <span class="wide-only">: {last.title}</span>}
      </span>
      {last && (
        <>
          <button type="button" class="button small" onClick={() => training.reopen(last.key)}>
            Go back<span class="wide-only"> to it</span>
          </button>
          <button type="button" class="button small" onClick={list}>
            Kept<span class="wide-only"> runs</span> ({runs.length})
          </button>
        </>
      )}
      {isListing && <Shelf training={training} onClose={() => setListing(false)} />}
    </div>
  );
}

/** Says so if the run on the page is not the one that the next visit opens. */
export function StorageNotice<D extends Demo>({ training }: Props<D>) {
  const { main, runs } = useTraining(training, 'kept');
  const progress = useTraining(training, 'progress');
  const note = progress?.storageNote;
  const advice = note?.endsWith(FULL) && runs.length > 0 && ' Discard some kept runs to make room.';
  if (note)
    return (
      <Notice tone="warning">
        {note}
        {advice}
      </Notice>
    );
  if (!main || !progress) return null;
  return (
    <Notice tone="warning">
      <div class="row">
        A link or another tab has left you two runs. The stored one is untouched, and your next visit opens it. What you
        train here is kept beside it.
        <button type="button" class="button small" onClick={() => training.attempt(() => training.request('claim'))}>
          Open this one next time
        </button>
      </div>
    </Notice>
  );
}

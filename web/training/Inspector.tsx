import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { formatCount, formatNumber } from '../ui/format';
import type { Demo } from './demo';
import type { Training } from './training';

interface Inspection {
  step: number;
  loss: number;
  tape: VNode;
}

export function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

/** A button that pauses the run and opens the tape of the step that it stands at. */
export function Inspector<D extends Demo>({ training, disabled }: { training: Training<D>; disabled: boolean }) {
  const [inspection, setInspection] = useState<Inspection | null>(null);
  const heading = useId();

  async function inspect(): Promise<void> {
    if (training.state.progress?.phase === 'running') await training.request('pause');
    // The view is a large download, which most visits do without.
    const [{ step, loss, snapshot }, { TapeView }] = await Promise.all([
      training.request('inspect'),
      import('../tape/TapeView'),
    ]);
    setInspection({ step, loss, tape: <TapeView snapshot={snapshot} /> });
  }

  return (
    <>
      <button type="button" class="button" disabled={disabled} onClick={() => training.attempt(inspect)}>
        Inspect<span class="wide-only"> this step</span>
      </button>
      {inspection && (
        <dialog class="inspector" ref={showModal} aria-labelledby={heading} onClose={() => setInspection(null)}>
          <form method="dialog">
            <h2 id={heading}>The tape of step {formatCount(inspection.step)}</h2>
            <button type="submit" class="button">
              Close
            </button>
          </form>
          <p class="note">
            This is the step that the run takes next, on its own batch and the present weights. Its loss is{' '}
            <span id="inspected-loss">{formatNumber(inspection.loss, 3)}</span>. Looking changes nothing.
          </p>
          {inspection.tape}
        </dialog>
      )}
    </>
  );
}

import { Confirm } from '../../web/ui/Confirm';
import { Notice } from '../../web/ui/Notice';
import type { Obstacle } from './store';

interface Props {
  obstacle: Obstacle;
  /** Stores the work of this tab in place of what is there. */
  onReplace(): void;
  /** Shows what is stored in place of the work of this tab. */
  onOpen(): void;
}

const CAUSES = {
  newer: 'Work from a newer release of this page is stored in this browser, and is left as it is.',
  damaged: 'The work that is stored in this browser is damaged, and could not be opened.',
  otherTab: 'Another tab has stored other work since this one was opened.',
};

/** Says why the work is not stored, and offers the ways out. */
export function StorageNotice({ obstacle, onReplace, onOpen }: Props) {
  const { kind } = obstacle;
  return (
    <Notice tone="warning">
      {obstacle.kind === 'failed' ? obstacle.why : CAUSES[obstacle.kind]} What you do in this tab is not saved, and a
      reload would lose it.
      <div class="row">
        {(kind === 'otherTab' || kind === 'damaged') && (
          <Confirm
            class="button small"
            question="Replace the stored work with this tab’s?"
            yes="Replace it"
            onConfirm={onReplace}
          >
            Save this tab’s work
          </Confirm>
        )}
        {kind === 'otherTab' && (
          <Confirm
            class="button small"
            question="Replace the work in this tab with the stored work?"
            yes="Replace it"
            onConfirm={onOpen}
          >
            Open the other tab’s work
          </Confirm>
        )}
      </div>
    </Notice>
  );
}

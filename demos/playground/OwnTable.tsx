import { useEffect, useState } from 'preact/hooks';
import { MAX_TABLE_BYTES } from '../../web/files/csv/limits';
import { isOpen, type Review, RULES, type TableOptions } from '../../web/files/csv/options';
import { TableReview } from '../../web/files/csv/TableReview';
import { reviewTable } from '../../web/files/csv/table';
import { FilePicker } from '../../web/files/FilePicker';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import type { Own, Playground, TableReport } from './demo';
import { Report } from './Report';
import { DEFAULTS, FRESH_DATA } from './settings';

/** A file that cannot be learned from, unless the visitor answers or overrules something. */
interface Waiting {
  file: Own;
  review: Review;
  refusal: string;
}

/** The report on the table in use, renewed when the worker has taken a change. */
function useReport(training: Training<Playground>): TableReport | null {
  const [report, setReport] = useState<TableReport | null>(null);
  const isBusy = useTraining(training, 'isBusy');
  useEffect(() => {
    if (!isBusy && !training.state.failure) training.ask('report', null).then(setReport);
  }, [training, isBusy]);
  return report;
}

/** The picker for a CSV file, and what was read from it or from the penguins. */
export function OwnTable({ training }: { training: Training<Playground> }) {
  const own = useTraining(training, 'own');
  const { source } = useTraining(training, 'settings');
  const isFileKept = useTraining(training, 'kept').runs.some(({ ownId }) => ownId);
  const report = useReport(training);
  const [waiting, setWaiting] = useState<Waiting | null>(null);
  const inUse = source === 'own' ? own : null;

  async function open(file: Own): Promise<void> {
    await training.change({ own: file, settings: { source: 'own', ...FRESH_DATA } });
    // The stored run names its columns, so that it does not depend on how a later release would choose them.
    const selection = (await training.ask('report', null))?.selection ?? null;
    await training.change({ settings: { selection }, carryOn: true });
  }

  async function openOrAsk(file: Own): Promise<void> {
    try {
      await open(file);
      setWaiting(null);
    } catch (error) {
      const review = reviewTable(file.bytes, file.options);
      const canHelp = review && review.questions.length + review.lines.length + review.columns.length > 0;
      setWaiting(canHelp ? { file, review, refusal: messageOf(error) } : null);
      if (!canHelp) throw error;
    }
  }

  /** The choice of columns stays, unless other rules have made it impossible. */
  async function overrule(file: Own, options: TableOptions): Promise<void> {
    const selection = training.state.settings.selection ?? report?.selection;
    try {
      await training.change({ own: { ...file, options }, settings: { selection } });
    } catch (error) {
      if (options.rules === file.options.rules) throw error;
      await openOrAsk({ ...file, options });
    }
  }

  function forget(): void {
    const settings = source === 'own' ? { source: DEFAULTS.source, ...FRESH_DATA } : {};
    training.attempt(() => training.change({ own: null, settings, carryOn: source !== 'own' }));
  }

  return (
    <section>
      <h2>Learn from a table</h2>
      <p class="note">Your file is read here and kept in this browser. It is sent nowhere.</p>
      <div class="card padded stack">
        <FilePicker
          label="Choose a CSV file"
          hint="One example on each row, as any spreadsheet saves it."
          maxBytes={MAX_TABLE_BYTES}
          onFiles={([file]) => {
            setWaiting(null);
            return openOrAsk({ ...file, options: { rules: RULES } });
          }}
        />
        {waiting && (
          <div class="stack" id="waiting">
            {waiting.review.questions.some(isOpen) ? (
              <p>
                <strong>{waiting.file.name}</strong> waits for your answer.
              </p>
            ) : (
              <Notice tone="error">
                {waiting.file.name}: {waiting.refusal}
              </Notice>
            )}
            <TableReview
              review={waiting.review}
              options={waiting.file.options}
              onChange={(options) => openOrAsk({ ...waiting.file, options })}
            />
            <div class="row">
              <button type="button" class="button small" onClick={() => setWaiting(null)}>
                Do not use this file
              </button>
            </div>
          </div>
        )}
        {report && (
          <Report training={training} report={report} name={inUse?.name ?? 'penguins.csv'}>
            {inUse && (
              <TableReview
                key={inUse.name}
                review={report.review}
                options={inUse.options}
                onChange={(options) => overrule(inUse, options)}
              />
            )}
          </Report>
        )}
        {own && (
          <div class="row">
            {inUse && report && (
              <label class="check">
                <input
                  type="checkbox"
                  checked={report.hasHeader}
                  onChange={() =>
                    training.attempt(() =>
                      openOrAsk({ ...own, options: { ...own.options, hasHeader: !report.hasHeader } }),
                    )
                  }
                />
                The first row names the columns
              </label>
            )}
            <button type="button" class="button small" onClick={forget}>
              Forget my file
            </button>
          </div>
        )}
        {!own && isFileKept && (
          <Notice>A kept run still has a file of yours. To delete it, discard that run at the top of the page.</Notice>
        )}
      </div>
    </section>
  );
}

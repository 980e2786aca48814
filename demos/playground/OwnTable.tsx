import { useEffect, useState } from 'preact/hooks';
import { MAX_TABLE_BYTES } from '../../web/files/csv/limits';
import { FilePicker } from '../../web/files/FilePicker';
import { quote } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatNumber } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import type { Doubt, Own, Playground, TableReport } from './demo';
import { Report } from './Report';
import { DEFAULTS, FRESH_DATA } from './settings';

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
  const report = useReport(training);
  const [waiting, setWaiting] = useState<{ file: Own; doubt: Doubt } | null>(null);

  async function open(file: Own): Promise<void> {
    setWaiting(null);
    try {
      await training.change({ own: file, settings: { source: 'own', ...FRESH_DATA } });
      // The stored run names its columns, so that it does not depend on how a later release would choose them.
      const selection = (await training.ask('report', null))?.selection ?? null;
      await training.change({ settings: { selection }, carryOn: true });
    } catch (error) {
      const doubt = await training.ask('findDoubt', file);
      if (!doubt) throw error;
      setWaiting({ file, doubt });
    }
  }

  const reopen = (file: Own, options: Own['options']) =>
    training.attempt(() => open({ ...file, options: { ...file.options, ...options } }));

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
          onFiles={([file]) => open({ ...file, options: {} })}
        />
        {waiting && (
          <Notice tone="warning">
            {waiting.file.name}: {waiting.doubt.message}
            <div class="row answers">
              {(['.', ','] as const).map((decimal) => (
                <button
                  key={decimal}
                  type="button"
                  class="button small"
                  onClick={() => reopen(waiting.file, { decimal })}
                >
                  {quote(waiting.doubt.cell)} is {formatNumber(waiting.doubt.values[decimal], 6)}
                </button>
              ))}
            </div>
          </Notice>
        )}
        {report && (
          <Report training={training} report={report} name={source === 'own' && own ? own.name : 'penguins.csv'} />
        )}
        {own && (
          <div class="row">
            {source === 'own' && report && (
              <label class="check">
                <input
                  type="checkbox"
                  checked={report.hasHeader}
                  onChange={() => reopen(own, { hasHeader: !report.hasHeader })}
                />
                The first row names the columns
              </label>
            )}
            <button type="button" class="button small" onClick={forget}>
              Forget my file
            </button>
          </div>
        )}
      </div>
    </section>
  );
}

import type { ComponentChildren } from 'preact';
import { countAndLines } from '../../web/files/csv/Fold';
import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatCount, messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { useProblem } from '../../web/ui/problem';
import { Select } from '../../web/ui/Select';
import type { ColumnFacts, Omission, Playground, TableReport } from './demo';
import { figures } from './figures';
import { FRESH_DATA, type Selection, TASKS } from './settings';

const DELIMITERS: Record<string, string> = { ',': 'commas', ';': 'semicolons', '\t': 'tabs', ' ': 'spaces' };
const LISTED = 8;

interface Props {
  training: Training<Playground>;
  report: TableReport;
  name: string;
  /** The visitor's say on how it was read. */
  children: ComponentChildren;
}

const total = (omissions: Omission[]) => omissions.reduce((sum, { count }) => sum + count, 0);

function Remarks({ heading, remarks }: { heading: string; remarks: string[] }) {
  if (remarks.length === 0) return null;
  return (
    <Notice>
      {heading}
      <ul class="remarks">
        {remarks.slice(0, LISTED).map((remark) => (
          <li key={remark}>{remark}</li>
        ))}
        {remarks.length > LISTED && <li>and {remarks.length - LISTED} more</li>}
      </ul>
    </Notice>
  );
}

/** The scores again, since the picture and the chart may be out of sight. */
function Scores({ training }: Pick<Props, 'training'>) {
  const view = useTraining(training, 'view');
  const { scoring = 'sound' } = useTraining(training, 'progress') ?? {};
  if (!view) return null;
  return (
    <p class="note">
      It trains on {counted(view.trainCount, 'row')}, by which its numbers are standardised, and holds out{' '}
      {formatCount(view.heldOutCount)}.
      {Object.entries(figures(view)).map(([label, text]) => (
        <span key={label}>
          {' '}
          {label}: <span class="reading">{text || '–'}</span>.
        </span>
      ))}
      {scoring !== 'sound' && <strong> The uploaded weights may have trained on the held-out rows.</strong>}
    </p>
  );
}

/** What was read, what was left out and why, and the choice of features and target. */
export function Report({ training, report, name, children }: Props) {
  const { columns, rowCount, incompleteRows, warnings, notes, delimiter, encoding } = report;
  const selection = useTraining(training, 'settings').selection ?? report.selection;
  const { features, target, task } = selection;
  const [problem, setProblem] = useProblem();
  const select = (change: Partial<Selection>) =>
    training
      .change({ settings: { ...FRESH_DATA, selection: { ...selection, ...change } } })
      .catch((error) => setProblem(messageOf(error)));
  const usable = columns.filter(({ isUsable }) => isUsable);
  const describe = ({ why, lines, count }: Omission) => `${why}: ${countAndLines(lines, count)}`;

  function aimAt(name: string): void {
    const others = features.filter((feature) => feature !== name);
    select({
      target: name,
      task: usable.find((column) => column.name === name)?.task,
      features: others.length ? others : [target],
    });
  }

  function toggle({ name }: ColumnFacts): void {
    const chosen = usable.filter((column) => features.includes(column.name) !== (column.name === name));
    select({ features: chosen.map((column) => column.name) });
  }

  return (
    <div class="stack" id="report">
      <p>
        <strong>{name}</strong> has {counted(rowCount, 'row')} and {counted(columns.length, 'column')}, in {encoding},
        with {DELIMITERS[delimiter] ?? `“${delimiter}”`} between the cells. The run uses{' '}
        {counted(rowCount - total(incompleteRows), 'row')}.
      </p>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      <Remarks
        heading={`${counted(total(incompleteRows), 'row')} left out, for a missing value`}
        remarks={incompleteRows.map(describe)}
      />
      <Remarks heading="Worth a look" remarks={notes} />
      {children}
      <div class="fields">
        <Select label="Target" value={target} options={usable.map(({ name }) => name)} onChange={aimAt} />
        <Select label="Task" value={task} options={TASKS} onChange={(task) => select({ task })} />
      </div>
      {problem && <Notice tone="error">{problem}</Notice>}
      <Scores training={training} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="column-list" tabIndex={0} aria-label="Columns">
        <table class="table">
          <thead>
            <tr>
              <th scope="col">Features</th>
              <th scope="col">Holds</th>
              <th scope="col" colSpan={columns[0].preview.length}>
                First rows
              </th>
            </tr>
          </thead>
          <tbody>
            {columns.map((column) => (
              <tr key={column.name}>
                <th scope="row">
                  <label class="check">
                    <input
                      type="checkbox"
                      checked={features.includes(column.name)}
                      disabled={!column.isUsable || column.name === target}
                      onChange={() => toggle(column)}
                    />
                    <span>{column.name}</span>
                  </label>
                </th>
                <td>{column.name === target ? <strong>the target: {column.summary}</strong> : column.summary}</td>
                {column.preview.map((value, row) => (
                  <td key={row} class={value === null ? 'missing' : undefined}>
                    {value ?? 'missing'}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </div>
  );
}

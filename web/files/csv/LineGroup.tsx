import { formatCount } from '../../ui/format';
import { countAndLines, Fold } from './Fold';
import type { DoubtfulLine, TableOptions } from './options';
import { Paged } from './Paged';

type Overrules = NonNullable<TableOptions['lines']>;

interface Props {
  /** They are doubtful for one reason. */
  lines: DoubtfulLine[];
  overrules: Overrules;
  onChange(overrules: Overrules): void;
}

/** Lets the visitor say which of some lines are rows. */
export function LineGroup({ lines, overrules, onChange }: Props) {
  const [{ why, isRow }] = lines;
  const overruled = lines.filter(({ line }) => line in overrules).length;

  function set(some: DoubtfulLine[], areRows: boolean): void {
    const next = { ...overrules };
    for (const { line } of some) {
      if (areRows === isRow) delete next[line];
      else next[line] = areRows;
    }
    onChange(next);
  }

  const count = countAndLines(lines.map(({ line }) => line));
  const yours = overruled ? `. You ${isRow ? 'left out' : 'kept'} ${formatCount(overruled)}.` : '';
  return (
    <Fold summary={`${isRow ? 'Kept, though' : 'Left out as'} ${why}: ${count}${yours}`}>
      {lines.length > 1 && (
        <div class="row">
          <button type="button" class="button small" onClick={() => set(lines, true)}>
            Keep all
          </button>
          <button type="button" class="button small" onClick={() => set(lines, false)}>
            Leave all out
          </button>
        </div>
      )}
      <Paged items={lines} textOf={({ line, text }) => `line ${line} ${text}`}>
        {(doubt) => (
          <li key={doubt.line}>
            <label>
              <input
                type="checkbox"
                checked={overrules[doubt.line] ?? isRow}
                onChange={({ currentTarget }) => set([doubt], currentTarget.checked)}
              />
              <span>
                Keep line {doubt.line} <code>{doubt.text}</code>
              </span>
            </label>
          </li>
        )}
      </Paged>
    </Fold>
  );
}

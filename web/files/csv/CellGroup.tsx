import { useState } from 'preact/hooks';
import { formatCount } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { counted, quote } from '../problem';
import { countAndLines, Fold } from './Fold';
import { type CellOverrule, type DoubtfulCells, type DoubtfulColumn, overruleFinder, type Value } from './options';
import { Paged } from './Paged';
import { readTyped } from './typed';

interface Props {
  column: DoubtfulColumn;
  /** Those of every column. */
  overrules: CellOverrule[];
  onChange(overrules: CellOverrule[]): void;
}

const nameOf = (text?: string) => (text === undefined ? 'all these cells' : text ? quote(text) : 'empty cells');
const describe = (value: Value) => (value === null ? 'missing' : typeof value === 'string' ? quote(value) : `${value}`);

/** The overrules for the cells with one text, or without `cells` for all of the column's doubtful cells. */
function Cells({ column, cells, overrules, onChange }: Props & { cells?: DoubtfulCells }) {
  const [problem, setProblem] = useState('');
  const text = cells?.text;
  const own = overrules.filter((overrule) => overrule.column === column.name && overrule.text === text);

  function submit(form: HTMLFormElement): void {
    const fields = new FormData(form);
    const line = Number(fields.get('line')) || undefined;
    const value = readTyped(`${fields.get('value')}`, column.holds);
    const fault =
      (line && !cells?.lines.includes(line) && `Line ${line} has no such cell.`) ||
      (value === undefined &&
        (column.holds === 'dates' ? 'Type a date such as 2024-01-31.' : 'Type a number such as 1234.5, or a word.'));
    setProblem(fault || '');
    if (fault || value === undefined) return;
    const replaced = own.find((overrule) => overrule.line === line);
    onChange([...overrules.filter((overrule) => overrule !== replaced), { column: column.name, text, line, value }]);
  }

  return (
    <li>
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <span class="subject">
          <strong>{nameOf(text)}</strong>
          {cells && `: ${countAndLines(cells.lines)}${own.length ? '' : `, taken as ${describe(cells.value)}`}`}
        </span>
        <input
          name="value"
          aria-label={`Read ${nameOf(text)} as`}
          placeholder="missing"
          defaultValue={`${cells?.value === null ? (cells.likely ?? '') : ''}`}
        />
        {cells && cells.lines.length > 1 && (
          <input
            name="line"
            type="number"
            min={1}
            aria-label={`Only this line of ${nameOf(text)}`}
            placeholder="all lines"
          />
        )}
        <button type="submit" class="button small">
          Read so
        </button>
      </form>
      {problem && <Notice tone="error">{problem}</Notice>}
      {own.map((overrule) => (
        <p class="row" key={overrule.line}>
          You read {overrule.line ? `line ${overrule.line}` : 'this'} as {describe(overrule.value)}.
          <button
            type="button"
            class="button small"
            onClick={({ currentTarget }) => {
              currentTarget.closest('li')?.querySelector('button')?.focus();
              onChange(overrules.filter((other) => other !== overrule));
            }}
          >
            Take back
          </button>
        </p>
      ))}
    </li>
  );
}

/** Lets the visitor say what a column's doubtful cells stand for. */
export function CellGroup(props: Props) {
  const { column, overrules, onChange } = props;
  const { name, holds, cells } = column;
  const overruleOf = overruleFinder(name, overrules);
  const count = (counts: (doubt: DoubtfulCells, line: number) => unknown) =>
    cells.reduce((sum, doubt) => sum + doubt.lines.filter((line) => counts(doubt, line)).length, 0);
  const missing = count(({ text, value }, line) => (overruleOf(text, line) ?? { value }).value === null);
  const overruled = count(({ text }, line) => overruleOf(text, line));
  const kept = cells.filter(({ text, value, lines }) => value !== null && !overruleOf(text, lines[0]));
  const facts = [
    missing > 0 && `${counted(missing, 'cell')} taken as missing`,
    ...kept.map(({ text, value }) => `${quote(text)} taken as ${holds === 'categories' ? 'a category' : value}`),
    overruled > 0 && `${formatCount(overruled)} overruled`,
  ];

  const others = overrules.filter((overrule) => overrule.column !== name);
  const likely = cells.flatMap(({ text, likely }) => (likely === null ? [] : [{ column: name, text, value: likely }]));
  return (
    <Fold summary={`In ${quote(name)}: ${facts.filter(Boolean).join(', ')}`}>
      {holds === 'numbers' && <p>Give a number. A word makes the column one of categories.</p>}
      {cells.length > 1 && (
        <>
          <div class="row">
            {likely.length > 1 && (
              <button type="button" class="button small" onClick={() => onChange([...others, ...likely])}>
                Read each as suggested
              </button>
            )}
            <button type="button" class="button small" onClick={() => overruled && onChange(others)}>
              Take all back
            </button>
          </div>
          <ul>
            <Cells {...props} />
          </ul>
        </>
      )}
      <Paged items={cells} textOf={({ text, lines }) => `${text} line ${lines.join(' line ')}`}>
        {(doubt) => <Cells key={doubt.text} {...props} cells={doubt} />}
      </Paged>
    </Fold>
  );
}

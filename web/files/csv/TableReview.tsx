import { useState } from 'preact/hooks';
import { messageOf } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { useProblem } from '../../ui/problem';
import { CellGroup } from './CellGroup';
import { LineGroup } from './LineGroup';
import { isOpen, type Review, RULES, type TableOptions } from './options';
import { Paged } from './Paged';
import './table-review.css';

interface Props {
  /** `readTable(…).review`, or `reviewTable(…)` for a file that was refused. */
  review: Review;
  /** What the file was read with. */
  options: TableOptions;
  /** Reads the file again with these options, and stores them. What it throws is shown. */
  onChange(options: TableOptions): Promise<unknown> | unknown;
}

/** The reader's questions about a file, and the lines and cells that it doubted, for the visitor to overrule. */
export function TableReview({ review, options: settled, onChange }: Props) {
  const { questions, lines, columns, isOutdated } = review;
  const [problem, setProblem] = useProblem();
  // A large file is slow to read, and the next overrule must build on this one.
  const [pending, setPending] = useState<TableOptions | null>(null);
  const options = pending ?? settled;

  async function change(changes: TableOptions): Promise<void> {
    const next = { ...options, ...changes, dates: { ...options.dates, ...changes.dates } };
    setProblem('');
    setPending(next);
    try {
      await onChange(next);
    } catch (error) {
      setProblem(`Nothing was changed. ${messageOf(error)}`);
    }
    setPending((latest) => (latest === next ? null : latest));
  }

  if (!isOutdated && questions.length + lines.length + columns.length === 0) return null;
  return (
    <div class="table-review stack" aria-busy={pending !== null}>
      {isOutdated && (
        <Notice>
          This file is read as it was when you chose it, so that your run still fits it. Today’s rules read it
          otherwise.
          <div class="row">
            <button type="button" class="button small" onClick={() => change({ rules: RULES })}>
              Read it anew
            </button>
          </div>
        </Notice>
      )}
      {questions.map((question) => (
        <Notice key={question.message} tone={isOpen(question) ? 'warning' : undefined}>
          {question.message}
          <div class="row">
            {question.answers.map(({ label, options, isChosen }) => (
              <button
                key={label}
                type="button"
                class="button small"
                aria-pressed={isChosen}
                onClick={() => isChosen || change(options)}
              >
                {label}
              </button>
            ))}
          </div>
        </Notice>
      ))}
      {lines.length + columns.length > 0 && (
        <section class="doubts" aria-label="Doubtful lines and cells">
          <p>Open any of these to overrule it.</p>
          {[...new Set(lines.map(({ why }) => why))].map((why) => (
            <LineGroup
              key={why}
              lines={lines.filter((line) => line.why === why)}
              overrules={options.lines ?? {}}
              onChange={(lines) => change({ lines })}
            />
          ))}
          <Paged items={columns} textOf={({ name }) => name}>
            {(column) => (
              <li key={column.name}>
                <CellGroup column={column} overrules={options.cells ?? []} onChange={(cells) => change({ cells })} />
              </li>
            )}
          </Paged>
        </section>
      )}
      {problem && <Notice tone="error">{problem}</Notice>}
    </div>
  );
}

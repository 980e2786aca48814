import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Problem } from '../../editor/problems';
import { Notice } from '../../ui/Notice';
import type { Jobs } from '../jobs';
import type { Verdict } from './judging';
import { useJob } from './useJob';

type Check = { [Name in keyof Jobs]: ReturnType<Jobs[Name]> extends Verdict ? Name : never }[keyof Jobs];
type AnswerTo<Name extends Check> = Parameters<Jobs[Name]>[0];

export interface AnswerProps<Answer> {
  value: Answer;
  onChange(answer: Answer): void;
  problems: readonly Problem[];
}

interface Props<Name extends Check> {
  /** The job that judges an answer. */
  check: Name;
  /** What the field holds at first. */
  start: AnswerTo<Name>;
  solution: AnswerTo<Name>;
  hint: ComponentChildren;
  /** Draws the place for the answer, which also shows why an answer could not be run. */
  field(props: AnswerProps<AnswerTo<Name>>): ComponentChildren;
  /** The question. */
  children: ComponentChildren;
}

const NO_PROBLEMS: Problem[] = [];

/** A question whose answer the engine runs. */
export function Question<Name extends Check>({ check, start, solution, hint, field, children }: Props<Name>) {
  const [answer, setAnswer] = useState(start);
  const [isHandedIn, setIsHandedIn] = useState(false);
  const job = useJob(check, isHandedIn ? answer : null);
  const isJudged = isHandedIn && !job.isBusy;
  const problems = isJudged ? job.problems : NO_PROBLEMS;
  const verdict = isJudged && problems.length === 0 && (job.result as Verdict);

  function onChange(changed: AnswerTo<Name>): void {
    setAnswer(changed);
    setIsHandedIn(false);
  }

  return (
    <form
      class="question card padded stack"
      aria-busy={job.isBusy}
      onSubmit={(event) => {
        event.preventDefault();
        setIsHandedIn(true);
      }}
    >
      {children}
      {field({ value: answer, onChange, problems })}
      <div>
        <div class="row">
          <button type="submit" class="button primary">
            Check
          </button>
          {job.isBusy && <span class="note">Checking…</span>}
        </div>
        <div class="verdict" aria-live="polite">
          {verdict && (
            <Notice tone={verdict.isRight ? 'good' : 'warning'}>
              <strong>{verdict.isRight ? 'Right.' : 'Not yet.'}</strong> {verdict.why}
            </Notice>
          )}
        </div>
      </div>
      <details>
        <summary>Hint</summary>
        <p>{hint}</p>
        <button type="button" class="button small" onClick={() => onChange(solution)}>
          Fill in an answer
        </button>
      </details>
    </form>
  );
}

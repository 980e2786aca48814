import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Problem } from '../../editor/problems';
import { ReadAs } from '../../formula/ReadAs';
import type { Reading } from '../../formula/reading';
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
  /** Reads an answer as the job will, so that the learner sees how it is read. */
  read?(answer: AnswerTo<Name>): Reading;
  /** Draws the place for the answer, which also shows why an answer could not be run. */
  field(props: AnswerProps<AnswerTo<Name>>): ComponentChildren;
  /** The question. */
  children: ComponentChildren;
}

const NO_PROBLEMS: Problem[] = [];

/** A question whose answer the engine runs. */
export function Question<Name extends Check>({ check, start, solution, hint, read, field, children }: Props<Name>) {
  const [answer, setAnswer] = useState(start);
  // How often this answer has been handed in. Each time runs it afresh, since a download may have failed.
  const [attempt, setAttempt] = useState(0);
  const isHandedIn = attempt > 0;
  const job = useJob(check, isHandedIn ? answer : null, attempt);
  const isJudged = isHandedIn && !job.isBusy;
  const problems = isJudged ? job.problems : NO_PROBLEMS;
  const verdict = isJudged && problems.length === 0 && (job.result as Verdict);
  const reading = read && <ReadAs text={answer} read={read} />;

  function onChange(changed: AnswerTo<Name>): void {
    setAnswer(changed);
    setAttempt(0);
  }

  return (
    <form
      class="question card padded stack"
      aria-busy={job.isBusy}
      onSubmit={(event) => {
        event.preventDefault();
        setAttempt(attempt + 1);
      }}
    >
      {children}
      {field({ value: answer, onChange, problems })}
      {!verdict && reading}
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
              <strong>{verdict.isRight ? 'Right.' : 'Not yet.'}</strong> {verdict.why} {reading}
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

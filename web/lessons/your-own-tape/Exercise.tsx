import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { ScriptEditor } from '../../editor/ScriptEditor';
import { Listing } from '../../ui/Listing';
import { Notice } from '../../ui/Notice';
import { check, type Report } from './checking';
import { replaced, SOLUTIONS, STARTS, STEPS, type Step } from './steps';
import { sourceOf } from './trials';
import { useRunner, useWork } from './Workbench';
import './your-own-tape.css';

interface Props {
  step: Step;
  hint: ComponentChildren;
  /** What is said of a right answer. */
  moral: string;
  /** What the function must do. */
  children: ComponentChildren;
}

const UNSAVED = {
  refused: 'This browser will not store your code, so a reload would lose it. Copy what you want to keep.',
  newer:
    'A newer version of this lesson has stored code here. That is left alone, so what you write now is not stored.',
};

function Verdict({ step, report, moral }: { step: Step; report: Report; moral: string }) {
  const { failure, problem, isCutShort } = report;
  if (!failure)
    return (
      <Notice tone="good">
        <strong>Right.</strong> It agrees with the engine on every trial. {moral}
      </Notice>
    );
  if (isCutShort) return <Notice>{failure.why}</Notice>;
  const isOwn = report.step === step;
  return (
    <>
      <Notice tone="warning">
        <strong>Not yet.</strong> {!isOwn && `This step rests on ${report.step}, so mend that first. `}
        {isOwn && problem ? `Your code has an error, on line ${problem.span?.line}.` : failure.why}
      </Notice>
      {failure.trial && <Listing caption="The trial that failed" source={sourceOf(failure.trial)} />}
    </>
  );
}

/** One function to write. */
export function Exercise({ step, hint, moral, children }: Props) {
  const { code, write, unsaved } = useWork();
  const source = JSON.stringify(STEPS.slice(0, STEPS.indexOf(step) + 1).map((name) => code[name]));
  const { outcome, isBusy, start, stop } = useRunner<Report>(source);
  const report = isBusy ? undefined : outcome;
  const own = report?.step === step ? report : undefined;
  const problems = useMemo(() => (own?.problem ? [own.problem] : []), [own]);
  const handIn = () => start((run) => check(step, code, run));
  const fillIn = (text: string) => write(step, replaced(step, code[step], text));

  return (
    <div class="question coding card padded stack" aria-busy={isBusy}>
      <p>{children}</p>
      <ScriptEditor
        label={`Your ${step}`}
        value={code[step]}
        onChange={(text) => write(step, text)}
        onRun={handIn}
        problems={problems}
      />
      {unsaved?.step === step && <Notice tone="warning">{UNSAVED[unsaved.obstacle]}</Notice>}
      <div>
        <div class="row">
          <button type="button" class="button primary" onClick={handIn}>
            Check
          </button>
          {isBusy && (
            <>
              <button type="button" class="button" onClick={stop}>
                Stop
              </button>
              <span class="note">Checking…</span>
            </>
          )}
        </div>
        <div class="verdict" aria-live="polite">
          {report && <Verdict step={step} report={report} moral={moral} />}
        </div>
      </div>
      {!!own?.logs.length && (
        <Listing
          caption={own.failure?.trial ? 'What it logged in that trial' : 'What it logged'}
          source={own.logs.map(({ text }) => text).join('\n')}
        />
      )}
      <details>
        <summary>Hint</summary>
        <p>{hint}</p>
        <details>
          <summary>Show a solution</summary>
          <Listing caption="One way to write it" source={SOLUTIONS[step]} />
        </details>
        <div class="row">
          <button type="button" class="button small" onClick={() => fillIn(SOLUTIONS[step])}>
            Fill in an answer
          </button>
          <button type="button" class="button small" onClick={() => fillIn(STARTS[step])}>
            Start again
          </button>
          <span class="note">What you wrote stays, as comments.</span>
        </div>
      </details>
    </div>
  );
}

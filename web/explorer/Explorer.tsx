// The explorer's page: the program and its inputs on one side, and all that follows from them on the other.
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { ProgramEditor } from '../editor/ProgramEditor';
import type { Span } from '../tape/snapshot';
import { TapeView } from '../tape/TapeView';
import { positionAt } from '../tape/timeline';
import { blameLeaf } from '../tape/trouble';
import { formatShape } from '../ui/format';
import { Notice } from '../ui/Notice';
import { WithCode } from '../ui/WithCode';
import { BackwardProgram } from './BackwardProgram';
import { Gallery } from './Gallery';
import { Inputs } from './Inputs';
import { Language } from './Language';
import { MendOffer } from './MendOffer';
import { Methods } from './Methods';
import { NoInputs } from './NoInputs';
import { ShareButton } from './ShareButton';
import type { State } from './state';
import { positionOfStep, stepAt } from './steps';
import { useExplorerState } from './useExplorerState';
import { useRecording } from './useRecording';
import './explorer.css';

export function Explorer() {
  const { state, change, edit, opened, isEdited, hint, linkProblem } = useExplorerState();
  const { program, values, held, step } = state;
  const [mark, setMark] = useState<Span | null>(null);

  const { parsed, ran, isOld, isBusy, problems } = useRecording(state, isEdited);
  const snapshot = ran?.snapshot ?? null;

  // A link to a step is about that step, which on a phone is far down the page.
  const tape = useRef<HTMLElement>(null);
  const isReady = snapshot !== null && ran?.question.program === program;
  const shown = useRef<State>(null);
  useEffect(() => {
    if (!isReady || shown.current === opened) return;
    shown.current = opened;
    if (opened.step === null || isEdited) return;
    for (const part of ['.tape-panel', '.tape-stepper'])
      tape.current?.querySelector(part)?.scrollIntoView({ block: 'nearest' });
  }, [opened, isReady]);

  const mend = (program: string) => change(() => ({ program, step: null }));

  const position = useMemo(() => snapshot && positionOfStep(snapshot, step), [snapshot, step]);
  const moveTo = (position: number | null) => change(() => ({ step: snapshot && stepAt(snapshot, position) }));

  function follow(line: number, column: number): void {
    const to = snapshot && !isOld ? positionAt(snapshot, line, column, position) : -1;
    if (to >= 0) moveTo(to);
  }

  const shapeless = useMemo(() => {
    const shapeOfOpen = snapshot?.nodes.find(({ name }) => name === ran?.shapeless)?.value.shape ?? [];
    const why = `The tape has the gradient, but no backward program can be written, since the shape of ${ran?.shapeless} is not declared. Declare it, as in \`input ${ran?.shapeless}: ${formatShape(shapeOfOpen)}\`.`;
    return snapshot && ran?.shapeless ? blameLeaf(snapshot, ran.shapeless, 'Shapeless', why) : undefined;
  }, [ran]);

  // The inputs may be thousands of fields, which a step of the stepper must not draw again.
  const inputs = useMemo(
    () =>
      parsed && (
        <Inputs recording={parsed} snapshot={isOld ? null : snapshot} values={values} held={held} change={change} />
      ),
    [parsed, isOld, values, held],
  );

  // The other workers are asked only what has run here, so that a program that is too large is tried once.
  const section = { question: ran?.wrt.length && !isOld ? ran.question : null, state, change };

  return (
    <>
      <div class="explorer-head">
        <h1>Tape explorer</h1>
        <ShareButton state={state} />
      </div>
      {linkProblem && <Notice tone="error">{linkProblem} The first example is shown instead.</Notice>}
      <Gallery program={program} />
      <div class="explorer" aria-busy={isBusy}>
        <div class="workbench stack">
          <section class="stack" aria-label="The program">
            <ProgramEditor
              value={program}
              onChange={edit}
              problems={problems}
              snapshot={isOld ? null : snapshot}
              takesPageKeys
              mark={isOld ? null : mark}
              onCursor={follow}
              functions={parsed?.functions}
            />
            {hint && (
              <p class="hint">
                <WithCode>{hint}</WithCode>
              </p>
            )}
          </section>
          {inputs}
          <Language />
        </div>
        <div class="findings stack">
          {snapshot && (isBusy || isOld) && (
            <p class={isOld ? 'tape-tag' : 'tape-tag is-late'}>
              {isOld ? 'This is the last version that ran.' : 'Running the program…'}
            </p>
          )}
          {snapshot ? (
            <section ref={tape} aria-label="The tape" class={isOld ? 'is-old' : ''}>
              <TapeView
                snapshot={snapshot}
                position={position}
                onPosition={moveTo}
                onSource={setMark}
                trouble={shapeless}
                remedy={section.question && <MendOffer question={section.question} onMend={mend} />}
                takesPageKeys
              />
            </section>
          ) : (
            <div class="card no-tape">
              {isBusy ? (
                'Running the program…'
              ) : problems.length ? (
                <p>
                  <strong>{problems[0].kind}.</strong> There is no tape, for the reason given under the program.
                </p>
              ) : (
                'Write a program, or pick an example.'
              )}
            </div>
          )}
          {snapshot && ran?.wrt.length === 0 && <NoInputs recording={ran} />}
          <div class={isOld ? 'stack is-old' : 'stack'} hidden={!ran?.wrt.length}>
            <Methods {...section} />
            <BackwardProgram {...section} onMend={mend} />
          </div>
        </div>
      </div>
    </>
  );
}

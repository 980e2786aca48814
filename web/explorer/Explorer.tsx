// The explorer's page: the program and its inputs on one side, and all that follows from them on the other.
import { useMemo, useRef, useState } from 'preact/hooks';
import { ProgramEditor } from '../editor/ProgramEditor';
import type { Span } from '../tape/snapshot';
import { TapeView } from '../tape/TapeView';
import { positionAt } from '../tape/timeline';
import { blameLeaf } from '../tape/trouble';
import { Notice } from '../ui/Notice';
import { useUrlState } from '../ui/url-state';
import { BackwardProgram } from './BackwardProgram';
import { GALLERY } from './examples';
import { exampleOf, Gallery } from './Gallery';
import { Inputs } from './Inputs';
import { Language } from './Language';
import { Methods } from './Methods';
import { ShareButton } from './ShareButton';
import { type Change, LINK } from './state';
import { positionOfStep, stepAt } from './steps';
import { useRecording } from './useRecording';
import './explorer.css';

export function Explorer() {
  const [state, setState, linkProblem] = useUrlState(LINK, GALLERY.Gradients[0].state);
  const change: Change = (fields) => setState((state) => ({ ...state, ...fields(state) }));
  const { program, values, held, step } = state;
  const [mark, setMark] = useState<Span | null>(null);

  // An example's hint stays while the learner follows it.
  const edited = useRef<{ program: string; hint?: string }>(null);
  const isEdited = edited.current?.program === program;
  const { parsed, ran, isOld, isBusy, problems } = useRecording(state, isEdited);
  const snapshot = ran?.snapshot ?? null;
  const hint = isEdited ? edited.current?.hint : exampleOf(program)?.hint;

  function edit(program: string): void {
    edited.current = { program, hint };
    change(() => ({ program, step: null }));
  }

  const position = useMemo(() => snapshot && positionOfStep(snapshot, step), [snapshot, step]);
  const moveTo = (position: number | null) => change(() => ({ step: snapshot && stepAt(snapshot, position) }));

  function follow(line: number, column: number): void {
    const to = snapshot && !isOld ? positionAt(snapshot, line, column, position) : -1;
    if (to >= 0) moveTo(to);
  }

  const shapeless = useMemo(() => {
    const why = `The tape has the gradient, but no backward program can be written, since the shape of ${ran?.shapeless} is not declared.`;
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
              mark={isOld ? null : mark}
              onCursor={follow}
              functions={parsed?.functions}
            />
            {hint && (
              <p class="hint">{hint.split('`').map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</p>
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
            <section aria-label="The tape" class={isOld ? 'is-old' : ''}>
              <TapeView
                snapshot={snapshot}
                position={position}
                onPosition={moveTo}
                onSource={setMark}
                trouble={shapeless}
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
          {snapshot && !ran?.wrt.length && <Notice>Tick a float input to have something to differentiate by.</Notice>}
          <div class={isOld ? 'stack is-old' : 'stack'} hidden={!ran?.wrt.length}>
            <Methods {...section} />
            <BackwardProgram {...section} />
          </div>
        </div>
      </div>
    </>
  );
}

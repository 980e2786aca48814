// The explorer's page: the program and its inputs on one side, and all that follows from them on the other.
import { useMemo, useRef, useState } from 'preact/hooks';
import { ProgramEditor } from '../editor/ProgramEditor';
import type { Snapshot, Span } from '../tape/snapshot';
import { TapeView } from '../tape/TapeView';
import { positionAt } from '../tape/timeline';
import { blameLeaf } from '../tape/trouble';
import { Values } from '../tape/Values';
import { Notice } from '../ui/Notice';
import { Select } from '../ui/Select';
import { useUrlState } from '../ui/url-state';
import { BackwardProgram } from './BackwardProgram';
import { GALLERY } from './examples';
import { exampleOf, Gallery } from './Gallery';
import { Inputs } from './Inputs';
import { Language } from './Language';
import { Methods } from './Methods';
import type { Recording } from './record';
import { ShareButton } from './ShareButton';
import { LINK, type State } from './state';
import type { Question } from './subject';
import { useJob } from './useJob';
import './explorer.css';

export type Change = (fields: (state: State) => Partial<State>) => void;

export interface SectionProps {
  /** `null` while the program does not run. */
  question: Question | null;
  state: State;
  change: Change;
}

function OutputChoice({
  recording: { names, output },
  snapshot,
  change,
}: {
  recording: Recording;
  snapshot: Snapshot | null;
  change: Change;
}) {
  const options = names.includes(output) ? names : [...names, { value: output, label: `${output} (not defined)` }];
  // The last name is stored as "the last", so that a line added to the program becomes the output.
  const choose = (name: string) => change(() => ({ output: name === names.at(-1) ? null : name, step: null }));
  return (
    <div class="output">
      <Select label="Output to differentiate" value={output} options={options} onChange={choose} />
      {snapshot && <Values label={output} of={snapshot.nodes[snapshot.output].value} />}
    </div>
  );
}

export function Explorer() {
  const [state, setState, linkProblem] = useUrlState(LINK, GALLERY.Gradients[0].state);
  const change: Change = (fields) => setState((state) => ({ ...state, ...fields(state) }));
  const { program, values, output, held, step } = state;
  const question = useMemo(() => ({ program, values, output, held }), [program, values, output, held]);
  const { result, problems: failures, isBusy } = useJob('record', question);
  const problems = failures.length || !result ? failures : result.problems;
  const [mark, setMark] = useState<Span | null>(null);

  // A program is broken for most of the time that it is being edited. Its last tape stays, and is marked as old.
  const edited = useRef<{ program: string; hint?: string }>(null);
  const isEdited = edited.current?.program === program;
  const fresh = failures.length ? undefined : result;
  const last = useRef<{ recording?: Recording; ran?: Recording }>({});
  if (!isEdited && !isBusy) last.current = {};
  if (fresh) last.current.recording = fresh;
  if (fresh?.snapshot) last.current.ran = fresh;
  const { recording, ran } = last.current;
  const snapshot = ran?.snapshot ?? null;
  const isOld = ran !== fresh;
  const hint = isEdited ? edited.current?.hint : exampleOf(program)?.hint;

  function edit(program: string): void {
    edited.current = { program, hint };
    change(() => ({ program, step: null }));
  }

  function follow(line: number, column: number): void {
    const position = snapshot && !isOld ? positionAt(snapshot, line, column, step) : -1;
    if (position >= 0) change(() => ({ step: position }));
  }

  const shapeless = useMemo(() => {
    const why = `The tape has the gradient, but no backward program can be written, since the shape of ${ran?.shapeless} is not declared.`;
    return snapshot && ran?.shapeless ? blameLeaf(snapshot, ran.shapeless, 'Shapeless', why) : undefined;
  }, [ran]);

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
              functions={result?.functions}
            />
            {hint && (
              <p class="hint">{hint.split('`').map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</p>
            )}
          </section>
          {recording && recording.names.length > 0 && (
            <section class="card" aria-labelledby="inputs-title">
              <h2 id="inputs-title">
                Inputs <small>Drag a number sideways, or type it.</small>
              </h2>
              <Inputs inputs={recording.inputs} state={state} change={change} snapshot={isOld ? null : snapshot} />
              <OutputChoice recording={recording} snapshot={isOld ? null : snapshot} change={change} />
            </section>
          )}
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
                position={step}
                onPosition={(step) => change(() => ({ step }))}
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

// The generated backward program, which can be differentiated in its turn.
import { useMemo, useState } from 'preact/hooks';
import { ProgramEditor } from '../editor/ProgramEditor';
import { Values } from '../tape/Values';
import { Notice } from '../ui/Notice';
import { Select } from '../ui/Select';
import { MendOffer } from './MendOffer';
import { fragmentOf, MOST_AGAIN } from './state';
import { type SectionProps, useJob } from './useJob';

const ORDINALS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

const REFUSALS = ['NoGradient', 'NotDifferentiated', 'NotDerived'];

export function BackwardProgram({ question, state, change, onMend }: SectionProps & { onMend(program: string): void }) {
  const { again } = state;
  const request = useMemo(() => question && { ...question, again }, [question, again]);
  const { result, problems, isBusy } = useJob('derive', request);
  const [picked, setPicked] = useState('');
  const derivation = problems.length ? undefined : result;
  const next = derivation?.gradients.find(({ by }) => by === picked) ?? derivation?.gradients[0];
  const cotangents = Object.keys(derivation?.cotangents ?? {});
  const isRefused = REFUSALS.includes(problems[0]?.kind);
  const taken = derivation?.again ?? again;

  function open(): void {
    if (!derivation || !next) return;
    const values = { ...state.values, ...derivation.cotangents };
    location.hash = fragmentOf({
      program: derivation.text,
      values,
      output: next.name,
      held: [...state.held, ...cotangents],
    });
    scrollTo(0, 0);
  }

  return (
    <section class="stack" id="backward" aria-labelledby="backward-title" aria-busy={isBusy}>
      <h2 id="backward-title">The backward program</h2>
      <p class="note">
        The rules are written in ordinary ops, so the backward pass is a program like yours, and can be differentiated
        too.
      </p>
      {problems.length > 0 && (
        <Notice tone="warning">
          <strong>{problems[0].kind}.</strong>{' '}
          {isRefused && `No program is written${again.length ? ' at this order' : ''}. `}
          {problems[0].message}
          {isRefused && again.length > 0 && question && <MendOffer question={question} again={again} onMend={onMend} />}
        </Notice>
      )}
      {derivation && (
        <div class="derivation">
          <ProgramEditor label="Backward program" value={derivation.text.trimEnd()} />
          <div>
            <h3>
              {ORDINALS[taken.length]} derivatives: the gradient of {derivation.output}
            </h3>
            <div class="gradients">
              {derivation.gradients.map(({ by, name, value }) => (
                <Values key={by} label={name} of={value} />
              ))}
            </div>
            {cotangents.length > 0 && (
              <p class="note">
                An output of several elements needs a cotangent as one more input. Here {cotangents.join(' and ')}{' '}
                {cotangents.length > 1 ? 'are' : 'is'} all ones, which differentiates the sum.
              </p>
            )}
          </div>
        </div>
      )}
      <div class="derivation-tools">
        {derivation && next && (
          <Select<string>
            label="Gradient to go on with"
            value={next.by}
            options={derivation.gradients.map(({ by, name }) => ({ value: by, label: name }))}
            onChange={setPicked}
          />
        )}
        <button
          type="button"
          class="button small primary"
          disabled={!next || taken.length >= MOST_AGAIN}
          onClick={() => next && change(() => ({ again: [...taken, next.by] }))}
        >
          Differentiate again
        </button>
        <button
          type="button"
          class="button small"
          disabled={!taken.length}
          onClick={() => change(() => ({ again: taken.slice(0, -1) }))}
        >
          One order back
        </button>
        <button type="button" class="button small" disabled={!next} onClick={open}>
          Open it in the editor
        </button>
      </div>
    </section>
  );
}

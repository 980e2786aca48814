import { useMemo } from 'preact/hooks';
import type { Question } from './subject';
import { useJob } from './useJob';

interface Props {
  question: Question;
  /** The orders of the derivative that is refused. Without them, the tape's troubles are mended. */
  again?: string[];
  onMend(program: string): void;
}

/** A change to the program that has been tried and mends it, if one is found, with a button that makes it. */
export function MendOffer({ question, again, onMend }: Props) {
  const request = useMemo(() => ({ ...question, again: again ?? [] }), [question, again]);
  const { result, problems, isBusy } = useJob('mend', request);
  const mending = !problems.length && result?.from === question.program && result;
  return (
    <div class="mend" aria-busy={isBusy}>
      {mending && (
        <>
          {mending.edits.map(({ line, old, code, effect }, i) => (
            <p key={i}>
              {i ? 'Then, on' : 'On'} line {line}, write <code>{code}</code> for <code>{old}</code>. {effect}
            </p>
          ))}
          <button type="button" class="button small" onClick={() => onMend(mending.to)}>
            Mend the program
          </button>
        </>
      )}
    </div>
  );
}

import { useMemo } from 'preact/hooks';
import { WengertError } from 'wengert';
import type { Reading } from './reading';
import './formula.css';

interface Props<Typed> {
  id?: string;
  text: Typed;
  read(text: Typed): Reading;
}

/** A text that is refused has no reading, and it is the job that says why. */
function readingOf<Typed>({ text, read }: Props<Typed>): Pick<Reading, 'changes' | 'notes'> {
  try {
    return read(text);
  } catch (error) {
    if (error instanceof WengertError) return { changes: [], notes: [] };
    throw error;
  }
}

/** Says how a text was read, where that is not plain from what was typed. */
export function ReadAs<Typed>(props: Props<Typed>) {
  const { changes, notes } = useMemo(() => readingOf(props), [props.text, props.read]);
  return (
    <span id={props.id} class="read-as" hidden={changes.length + notes.length === 0}>
      {changes.map((change, i) => (
        <span key={i}>
          Read as <code>{change}</code>{' '}
        </span>
      ))}
      {notes.join(' ')}
    </span>
  );
}

import { WengertError } from 'wengert';
import type { Reading } from './reading';
import './formula.css';

interface Props {
  id?: string;
  text: string;
  read(text: string): Reading;
}

/** How a text was read. It is empty if the text is refused, since the job says why. */
export function readingOf(text: string, read: Props['read']): Pick<Reading, 'changes' | 'notes'> {
  try {
    return read(text);
  } catch (error) {
    if (error instanceof WengertError) return { changes: [], notes: [] };
    throw error;
  }
}

/** Says how a text was read, where that is not plain from what was typed. */
export function ReadAs({ id, text, read }: Props) {
  const { changes, notes } = readingOf(text, read);
  return (
    <p id={id} class="note read-as" hidden={changes.length + notes.length === 0}>
      {changes.map((change) => (
        <span key={change}>
          Read as <code>{change}</code>{' '}
        </span>
      ))}
      {notes.join(' ')}
    </p>
  );
}

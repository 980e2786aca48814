import { useId } from 'preact/hooks';
import { FilePicker, type PickedFile } from '../../web/files/FilePicker';
import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Confirm } from '../../web/ui/Confirm';
import { messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { findFault } from './alphabet';
import type { Handwriting } from './demo';
import { readGreys } from './greys';
import { Ink } from './Ink';
import { isSamePicture, type Line, type Picture } from './line';
import { type Entry, newId, useNotebook } from './notebook';
import { Pad } from './Pad';
import { scan } from './scan';

const MAX_LINES = 100;
const MAX_FILE_BYTES = 30e6;
/** One line in this many is held out, from the second on, until the visitor chooses otherwise. */
const HELD_OUT_EVERY = 4;

interface RowProps {
  line: Entry;
  number: number;
  onChange(line: Entry): void;
  onDelete(line: Entry): void;
}

function Row({ line, number, onChange, onDelete }: RowProps) {
  const [fault, faultId] = [findFault(line), useId()];
  return (
    <li>
      <Ink picture={line.picture} label={`Your line ${number}`} />
      <input
        aria-label={`What line ${number} says`}
        aria-invalid={fault !== undefined}
        aria-describedby={fault && faultId}
        autocapitalize="off"
        autocomplete="off"
        autocorrect="off"
        spellcheck={false}
        value={line.text}
        onInput={({ currentTarget }) => onChange({ ...line, text: currentTarget.value })}
      />
      <label>
        <input
          type="checkbox"
          aria-label={`Hold out line ${number}`}
          checked={line.isHeldOut}
          onChange={({ currentTarget }) => onChange({ ...line, isHeldOut: currentTarget.checked })}
        />
        Hold out
      </label>
      <Confirm
        class="button small"
        label={`Delete line ${number}`}
        question="Delete this line for good?"
        yes="Delete it"
        onConfirm={() => onDelete(line)}
      >
        Delete
      </Confirm>
      {fault && (
        <p id={faultId} class="fault" role="status">
          {fault}
        </p>
      )}
    </li>
  );
}

/** What the visitor must do before these lines can be trained on, if anything. */
function findObstacle(lines: Line[]): string | undefined {
  const faulty = lines.filter(findFault).length;
  if (lines.length < 2) return 'It takes two lines, one to train on and one to hold out. Ten or more work better.';
  if (faulty) return `Mend the text of ${counted(faulty, 'line')} first.`;
  if (lines.every(({ isHeldOut }) => isHeldOut)) return 'Every line is held out. Leave some to train on.';
  if (!lines.some(({ isHeldOut }) => isHeldOut)) return 'Hold out a line, to score the model on.';
}

const isSameLine = (a: Line, b: Line) =>
  a.text === b.text && a.isHeldOut === b.isHeldOut && isSamePicture(a.picture, b.picture);

/** The visitor writes or uploads lines, corrects their readings, and begins a run on them. */
export function OwnLines({ training }: { training: Training<Handwriting> }) {
  const own = useTraining(training, 'own');
  const isOpen = useTraining(training, 'relaxedSimd') !== null;
  const { lines: stored, warning, put, remove } = useNotebook();
  const lines = stored ?? [];
  const obstacle = findObstacle(lines);
  const isBehind = own && (own.length !== lines.length || !own.every((line, i) => isSameLine(line, lines[i])));

  /** The best guess at a text. What the sample hand has taught the model is no help with the visitor's. */
  async function guess(picture: Picture): Promise<string> {
    if (!training.state.view) return '';
    const { before, now } = await training.ask('read', picture);
    return own ? now : before;
  }

  async function add(pictures: Picture[]): Promise<void> {
    const all = [...lines.map(({ picture }) => picture), ...pictures];
    if (all.length > MAX_LINES) throw new Error(`That would make ${all.length} lines, and the limit is ${MAX_LINES}.`);
    // A copy of a training line would flatter the score, if it were held out.
    const fresh = pictures.filter(
      (picture, i) => all.findIndex((other) => isSamePicture(other, picture)) === lines.length + i,
    );
    if (fresh.length === 0) throw new Error('That is among your lines already.');
    for (const [i, picture] of fresh.entries()) {
      const isHeldOut = (lines.length + i) % HELD_OUT_EVERY === 1;
      await put({ id: newId(), picture, text: await guess(picture), isHeldOut });
    }
  }

  async function upload(files: PickedFile[]): Promise<void> {
    const pictures: Picture[] = [];
    for (const { name, bytes } of files) {
      try {
        pictures.push(...scan(await readGreys(bytes)));
      } catch (error) {
        throw files.length > 1 ? new Error(`None was added, because of ${name}. ${messageOf(error)}`) : error;
      }
    }
    await add(pictures);
  }

  async function begin(): Promise<void> {
    scrollTo(0, 0);
    await training.change({ own: lines.map(({ id, ...line }) => line) });
    await training.request('start');
  }

  return (
    <section id="your-hand" aria-busy={!stored}>
      <h2>Teach it your own hand</h2>
      <p class="note">Add a few lines, correct what it read, and fine-tune. Your lines stay in this browser.</p>
      <div class="card padded stack">
        <Pad training={training} onAdd={(picture) => add([picture])} />
        <FilePicker
          label="Choose pictures"
          hint="Level lines on unruled paper, cropped to the writing."
          accept="image/*"
          multiple
          maxBytes={MAX_FILE_BYTES}
          onFiles={upload}
        />
        {warning && <Notice tone="warning">{warning}</Notice>}
        {lines.length > 0 && (
          <ol class="own-lines" aria-label="Your lines">
            {lines.map((line, i) => (
              <Row key={line.id} line={line} number={i + 1} onChange={put} onDelete={remove} />
            ))}
          </ol>
        )}
        <div class="row">
          <button
            type="button"
            class="button primary"
            disabled={obstacle !== undefined || !isOpen}
            onClick={() => training.attempt(begin)}
          >
            Fine-tune on my lines
          </button>
          <span id="advice" class="note">
            {obstacle ??
              (isBehind
                ? 'Your lines have changed since the present run began.'
                : 'Check each text first: it learns whatever they say.')}
          </span>
        </div>
      </div>
    </section>
  );
}

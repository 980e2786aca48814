import { useId, useState } from 'preact/hooks';
import { FilePicker } from '../../web/files/FilePicker';
import { counted, FileProblem } from '../../web/files/problem';
import { decodeText } from '../../web/files/text';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatBytes, formatCount, messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { useProblem } from '../../web/ui/problem';
import { MAX_TEXT_BYTES, type TextFacts, type TinyGpt } from './demo';

/** With fewer characters than this, the default model learns them by heart. */
const AMPLE = 50_000;

function Facts({ name, facts: { trainLength, heldOutLength, known, dropped } }: { name: string; facts: TextFacts }) {
  return (
    <>
      <p id="corpus">
        <strong>{name}</strong>: {counted(trainLength, 'character')} to train on, of {formatCount(known + dropped)}{' '}
        kinds. The last {formatCount(heldOutLength)} are held out.
        {dropped > 0 && ` The model knows the ${formatCount(known)} commonest kinds, and takes the rest for one.`}
      </p>
      {trainLength < AMPLE && (
        <Notice tone="warning">
          This text is short, so the model will soon know it by heart, and the held-out loss will then rise. Fewer steps
          or a smaller model will help.
        </Notice>
      )}
    </>
  );
}

/** What the model trains on, and the ways to train it on something else. */
export function OwnText({ training }: { training: Training<TinyGpt> }) {
  const id = useId();
  const facts = useTraining(training, 'view')?.text;
  const own = useTraining(training, 'own');
  const [pasted, setPasted] = useState('');
  const [problem, setProblem] = useProblem();

  async function takePasted(): Promise<void> {
    setProblem('');
    try {
      if (new Blob([pasted]).size > MAX_TEXT_BYTES) {
        throw new FileProblem(`The text is too long: the limit is ${formatBytes(MAX_TEXT_BYTES)}.`);
      }
      await training.change({ own: { name: 'Your text', text: pasted } });
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  return (
    <>
      {facts && <Facts name={own?.name ?? 'Pride and Prejudice'} facts={facts} />}
      <FilePicker
        label="Choose a text file"
        hint="Prose, verse or code, in any language. It stays in this browser."
        maxBytes={MAX_TEXT_BYTES}
        onFiles={([{ name, bytes }]) => training.change({ own: { name, text: decodeText(bytes).text } })}
      />
      <div class="field">
        <label for={id}>Or paste a text</label>
        <textarea
          id={id}
          rows={3}
          dir="auto"
          spellcheck={false}
          onInput={(event) => setPasted(event.currentTarget.value)}
        />
      </div>
      {problem && <Notice tone="error">{problem}</Notice>}
      <div class="row">
        <button type="button" class="button" disabled={pasted === ''} onClick={takePasted}>
          Use the pasted text
        </button>
        {own && (
          <button type="button" class="button" onClick={() => training.attempt(() => training.change({ own: null }))}>
            Back to Jane Austen
          </button>
        )}
      </div>
    </>
  );
}

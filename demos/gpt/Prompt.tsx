import { useId, useState } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { reportSuccess, useProblem } from '../../web/ui/problem';
import { Slider } from '../../web/ui/Slider';
import type { TinyGpt } from './demo';
import { visible } from './visible';

const LENGTH = 400;
/** It writes in pieces, so that the text shows as it comes and training has its turns. */
const PIECE = 40;
const MAX_PROMPT = 2000;
const LISTED = 12;

interface Props {
  training: Training<TinyGpt>;
  prompt: string;
  onChange(prompt: string): void;
}

interface Written {
  /** The run that wrote it. No other shows it, or adds to it. */
  runId: string | null;
  start: string;
  text: string;
  unknown: string[];
}

/** A prompt and a temperature, and what the model makes of them. */
export function Prompt({ training, prompt, onChange }: Props) {
  const id = useId();
  const runId = useTraining(training, 'runId');
  const [temperature, setTemperature] = useState(0.7);
  const [latest, setWritten] = useState<Written | null>(null);
  const written = latest?.runId === runId ? latest : null;
  const [isWriting, setWriting] = useState(false);
  const [problem, setProblem] = useProblem();

  async function write(): Promise<void> {
    setWriting(true);
    setProblem('');
    try {
      for (let text = '', length = 0; length < LENGTH && training.state.runId === runId; length += PIECE) {
        const piece = await training.ask('write', {
          prompt: prompt + text,
          temperature,
          length: PIECE,
          seed: Math.floor(Math.random() * 2 ** 32),
        });
        text += piece.text;
        setWritten({ runId, start: prompt, text, unknown: piece.unknown });
      }
      reportSuccess();
    } catch (error) {
      setProblem(messageOf(error));
    }
    setWriting(false);
  }

  return (
    <div class="card padded stack">
      <div class="field">
        <label for={id}>Prompt</label>
        <textarea
          id={id}
          rows={2}
          maxLength={MAX_PROMPT}
          dir="auto"
          value={prompt}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </div>
      <div class="ask">
        <Slider label="Temperature" min={0} max={2} step={0.05} value={temperature} onChange={setTemperature} />
        <button type="button" class="button primary" disabled={!runId || isWriting} onClick={write}>
          Write on
        </button>
      </div>
      {problem && <Notice tone="error">{problem}</Notice>}
      {written && written.unknown.length > 0 && (
        <Notice tone="warning">
          The model has not learned {written.unknown.slice(0, LISTED).map(visible).join(' ')}
          {written.unknown.length > LISTED && ' and others'}, and reads each as an unknown character.
        </Notice>
      )}
      {written ? (
        <p class="writing" id="written" dir="auto" aria-busy={isWriting}>
          <strong>{written.start}</strong>
          <span>{written.text}</span>
        </p>
      ) : (
        <p class="note">
          At a temperature of 0 it always takes the likeliest character. Higher ones take more chances.
        </p>
      )}
    </div>
  );
}

import { useState } from 'preact/hooks';
import { formatPercent } from '../../web/training/Figures';
import { useAnswer } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Notice } from '../../web/ui/Notice';
import { SignedImage } from '../../web/ui/SignedImage';
import { Slider } from '../../web/ui/Slider';
import { BEHIND_TEXT, limitOf, signedColor } from '../../web/ui/scale';
import type { TinyGpt } from './demo';
import { visible } from './visible';

/** Each head's map of the prompt, and for one head and one character, the characters that it attends to. */
export function AttentionMaps({ training, prompt }: { training: Training<TinyGpt>; prompt: string }) {
  const { answer, error } = useAnswer(training, 'attend', prompt);
  const [picked, setPicked] = useState({ layer: 0, head: 0 });
  const [pointed, setPointed] = useState<{ prompt: string; place: number } | null>(null);
  if (error) return <Notice tone="error">{error}</Notice>;
  if (!answer) return null;

  const { characters, maps, next } = answer;
  const { length } = characters;
  const place = Math.min(pointed?.prompt === prompt ? pointed.place : length, length - 1);
  const point = (place: number) => setPointed({ prompt, place });
  const shownLayer = Math.min(picked.layer, maps.length - 1);
  const weights = maps[shownLayer][picked.head].subarray(place * length, (place + 1) * length);

  return (
    <div class="card padded stack">
      <div class="heads">
        {maps.flatMap((heads, layer) =>
          heads.map((map, head) => (
            <button
              key={`${layer}.${head}`}
              type="button"
              aria-pressed={layer === shownLayer && head === picked.head}
              onClick={() => setPicked({ layer, head })}
            >
              <SignedImage values={map.map(Math.sqrt)} columns={length} limit={1} />
              Block {layer + 1}, head&nbsp;{head + 1}
            </button>
          )),
        )}
      </div>
      <p class="attended mono" id="attended" dir="auto">
        {characters.map((character, i) => (
          <span
            key={i}
            class={i === place ? 'reader' : i > place ? 'ahead' : undefined}
            style={{ background: signedColor(weights[i], limitOf(weights), BEHIND_TEXT) }}
            title={formatPercent(weights[i])}
            onPointerDown={() => point(i)}
          >
            {visible(character)}
          </span>
        ))}
      </p>
      <Slider
        label="Character"
        min={1}
        max={length}
        step={1}
        value={place + 1}
        onChange={(number) => point(number - 1)}
      />
      <p class="note" id="next">
        After it, the model expects{' '}
        {next[place].map(({ character, chance }, rank) => (
          <span key={rank} class="guess">
            <code>{visible(character)}</code> {formatPercent(chance, 0)}
          </span>
        ))}
      </p>
    </div>
  );
}

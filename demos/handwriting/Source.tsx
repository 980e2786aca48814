import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import type { Handwriting } from './demo';
import { Ink } from './Ink';
import type { Line } from './line';

/** What the present run trains on. */
export function Source({ training, lines }: { training: Training<Handwriting>; lines: Line[] }) {
  const own = useTraining(training, 'own');
  const trained = lines.filter(({ isHeldOut }) => !isHeldOut);
  return (
    <section class="card padded stack" aria-label="Data">
      <p id="dataset">
        <strong>{own ? 'Your hand' : 'The sample hand'}</strong>: {counted(trained.length, 'line')} to train on, and{' '}
        {lines.length - trained.length} held out.{' '}
        {!own && (
          <>
            It is drawn by code. <a href="#your-hand">Try your own</a>.
          </>
        )}
      </p>
      <details>
        <summary>The training lines</summary>
        <div class="specimens">
          {trained.map(({ picture, text }, i) => (
            <figure key={i}>
              <Ink picture={picture} label={`Training line ${i + 1}`} />
              <figcaption>{text}</figcaption>
            </figure>
          ))}
        </div>
      </details>
      {own && (
        <div class="row">
          <button
            type="button"
            class="button small"
            onClick={() => training.attempt(() => training.change({ own: null }))}
          >
            Back to the sample hand
          </button>
        </div>
      )}
    </section>
  );
}

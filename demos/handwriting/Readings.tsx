import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatCount } from '../../web/ui/format';
import { compare } from './compare';
import type { BeforeAndNow, Handwriting, HandwritingView } from './demo';
import { Ink } from './Ink';
import type { Line } from './line';

/** What the model read before training and reads now. Given the true text, it marks what is wrong. */
export function Reading({ reading, text }: { reading?: BeforeAndNow<string>; text?: string }) {
  const marked = (read = '') =>
    compare(read, text ?? read).map(({ character, isWrong }, i) =>
      isWrong ? <mark key={i}>{character}</mark> : character,
    );
  return (
    <dl class="before-and-now">
      <dt>Before</dt>
      <dd>{marked(reading?.before)}</dd>
      <dt>Now</dt>
      <dd>{marked(reading?.now)}</dd>
    </dl>
  );
}

function describe({ errors, characterCount }: HandwritingView): string {
  const counts = `${errors.before} in ${formatCount(characterCount)} before, and ${errors.now || 'none'} now`;
  return `Its errors are wrong, missing and extra characters: ${counts}.`;
}

/** The held-out lines, which show while the model is still on its way. */
export function Readings({ training, lines }: { training: Training<Handwriting>; lines: Line[] }) {
  const view = useTraining(training, 'view');
  const heldOut = lines.filter(({ isHeldOut }) => isHeldOut);
  return (
    <>
      <p class="note">
        <strong>Lines that it never trains on.</strong> {view && describe(view)}
      </p>
      <ul class="readings" aria-label="Held-out lines">
        {heldOut.map(({ picture, text }, i) => (
          <li key={i}>
            <figure>
              <Ink picture={picture} label={`Held-out line ${i + 1}`} />
              <figcaption>{text}</figcaption>
            </figure>
            <Reading reading={view?.readings[i]} text={view?.readings[i]?.text} />
          </li>
        ))}
      </ul>
    </>
  );
}

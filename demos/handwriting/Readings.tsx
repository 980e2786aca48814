import { formatCount } from '../../web/ui/format';
import { compare } from './compare';
import type { BeforeAndNow, HandwritingView } from './demo';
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

/** The held-out lines. */
export function Readings({
  lines,
  view: { readings, errors, characterCount },
}: {
  lines: Line[];
  view: HandwritingView;
}) {
  const heldOut = lines.filter(({ isHeldOut }) => isHeldOut);
  return (
    <>
      <p class="note">
        <strong>Lines that it never trains on.</strong> Its errors are wrong, missing and extra characters:{' '}
        {errors.before} in {formatCount(characterCount)} before, and {errors.now || 'none'} now.
      </p>
      <ul class="readings" aria-label="Held-out lines">
        {heldOut.map(({ picture }, i) => (
          <li key={i}>
            <figure>
              <Ink picture={picture} label={`Held-out line ${i + 1}`} />
              <figcaption>{readings[i]?.text}</figcaption>
            </figure>
            <Reading reading={readings[i]} text={readings[i]?.text} />
          </li>
        ))}
      </ul>
    </>
  );
}

import { formatPercent } from '../../web/training/Figures';

const SHOWN_CLASSES = 10;

/** The likeliest classes, as bars. */
export function Guesses({ classes, probabilities }: { classes: string[]; probabilities: Float32Array }) {
  const ranked = Array.from(probabilities, (probability, i) => ({ name: classes[i], probability }));
  ranked.sort((a, b) => b.probability - a.probability);
  return (
    <ol class="guesses" aria-label="Guesses">
      {ranked.slice(0, SHOWN_CLASSES).map(({ name, probability }) => (
        <li key={name}>
          <span>{name}</span>
          <i style={{ width: formatPercent(probability) }} />
          <span>{formatPercent(probability, 0)}</span>
        </li>
      ))}
    </ol>
  );
}

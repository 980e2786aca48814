import { formatPercent } from '../../web/training/Figures';
import type { ImagesView, Pixels, Prediction } from './demo';
import { Picture } from './Picture';

interface Props {
  label: string;
  view: ImagesView;
  predictions: Prediction[];
  onPick(pixels: Pixels): void;
}

/** Test images with the model's guesses. A wrong guess is struck out, with the true class below. */
export function Gallery({ label, view: { classes, width }, predictions, onPick }: Props) {
  return (
    <ul class="gallery" aria-label={label}>
      {predictions.map(({ index, pixels, label: truth, guess, confidence }) => (
        <li key={index} class={guess === truth ? 'right' : 'wrong'}>
          <button type="button" onClick={() => onPick(pixels)}>
            <Picture pixels={pixels} width={width} />
            <strong>{guess === truth ? classes[guess] : <del>{classes[guess]}</del>}</strong>
            <span>{formatPercent(confidence, 0)} sure</span>
            <span class="verdict">{guess === truth ? '✓ right' : classes[truth]}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

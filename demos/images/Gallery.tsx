import type { ComponentChildren } from 'preact';
import { formatPercent } from '../../web/training/Figures';
import type { Pixels, Prediction } from './demo';

export interface GalleryProps {
  label: string;
  classes: string[];
  predictions: Prediction[];
  draw(pixels: Pixels): ComponentChildren;
  onPick(prediction: Prediction): void;
}

/** Test images with the model's guesses. A wrong guess is struck out, with the true class below. */
export function Gallery({ label, classes, predictions, draw, onPick }: GalleryProps) {
  return (
    <ul class="gallery" aria-label={label}>
      {predictions.map(({ index, pixels, label: truth, guess, confidence }, i) => (
        <li key={index} class={guess === truth ? 'right' : 'wrong'}>
          <button type="button" onClick={() => onPick(predictions[i])}>
            {draw(pixels)}
            <strong>{guess === truth ? classes[guess] : <del>{classes[guess]}</del>}</strong>
            <span>{formatPercent(confidence, 0)} sure</span>
            <span class="verdict">{guess === truth ? '✓ right' : classes[truth]}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

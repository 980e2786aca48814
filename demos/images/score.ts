// How a model does on the test images.
import * as wg from 'wengert';
import type { Pixels, Prediction } from './demo';

const SAMPLES = 18;
const MISTAKES = 18;

export function score(logits: wg.Tensor, labels: wg.Tensor, pixelsAt: (index: number) => Pixels) {
  const classes = logits.shape[1];
  const losses = wg.crossEntropy(logits, labels, { reduction: 'none' });
  const guessed = logits.argmax(1);
  const [truths, guesses, confidences] = [labels, guessed, logits.softmax(1).max(1)].map((each) => each.data());

  const confusion = new Int32Array(classes * classes);
  for (const [i, truth] of truths.entries()) confusion[truth * classes + guesses[i]]++;
  const worstFirst = [...losses.neg().argsort(0).data()].filter((i) => guesses[i] !== truths[i]);
  const predictionAt = (index: number): Prediction => ({
    index,
    pixels: pixelsAt(index),
    label: truths[index],
    guess: guesses[index],
    confidence: confidences[index],
  });

  return {
    heldOutLoss: losses.mean().item(),
    accuracy: 1 - worstFirst.length / truths.length,
    confusion,
    samples: Array.from({ length: Math.min(SAMPLES, truths.length) }, (_, i) => predictionAt(i)),
    mistakes: worstFirst.slice(0, MISTAKES).map(predictionAt),
  };
}

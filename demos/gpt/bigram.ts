// The model to beat: it guesses each character from the one before it alone.
import { type Corpus, WINDOW } from './corpus';

/** How many characters' worth of belief the single-character frequencies get, beside the counts of pairs. */
const SMOOTHINGS = Array.from({ length: 17 }, (_, i) => 10 ** (i / 2 - 3));

/**
 * Its loss on the held-out windows, in nats a character. It takes whichever smoothing does best on those very windows,
 * which can only favour it.
 */
export function bigramLoss({ alphabet: { size }, train, scored }: Corpus): number {
  const counts = new Uint32Array(size);
  const pairs = new Uint32Array(size * size);
  for (let i = 1; i < train.length; i++) {
    counts[train[i - 1]]++;
    pairs[train[i - 1] * size + train[i]]++;
  }
  const frequency = (id: number) => (counts[id] + 1) / (train.length - 1 + size);

  function lossWith(smoothing: number): number {
    let [total, guesses] = [0, 0];
    for (let i = 0; i < scored.length; i++) {
      if (i % WINDOW === 0) continue;
      const [before, next] = [scored[i - 1], scored[i]];
      total -= Math.log((pairs[before * size + next] + smoothing * frequency(next)) / (counts[before] + smoothing));
      guesses++;
    }
    return total / guesses;
  }
  return Math.min(...SMOOTHINGS.map(lossWith));
}

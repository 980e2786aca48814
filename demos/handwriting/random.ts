/** Draws numbers between two bounds. It is apart from the engine's generator, so that a run's seed changes no picture. */
export function generator(seed: number): (low: number, high: number) => number {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (low, high) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return low + ((high - low) * (state >>> 0)) / 2 ** 32;
  };
}

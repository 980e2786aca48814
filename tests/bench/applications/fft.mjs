// The spectra of real signals in float32, against fft.js.
import { uniform } from '../workloads.mjs';

const SIGNALS = 64;
const LENGTH = 4096;

const samples = () => uniform(Float32Array, SIGNALS * LENGTH);

function wengert(wg) {
  return { f: (x) => wg.viewAsReal(wg.fft.rfft(x)), args: [wg.tensor(samples(), { shape: [SIGNALS, LENGTH] })] };
}

/** It fills the first half of each spectrum, as `rfft` does. */
async function byFftJs() {
  const { default: FFT } = await import('fft.js');
  const [plan, signals, spectra] = [new FFT(LENGTH), samples(), new Float32Array(SIGNALS * 2 * LENGTH)];
  const row = (array, i, length) => array.subarray(i * length, (i + 1) * length);
  return () => {
    for (let i = 0; i < SIGNALS; i++) plan.realTransform(row(spectra, i, 2 * LENGTH), row(signals, i, LENGTH));
    return spectra.subarray(-2 * LENGTH, -LENGTH);
  };
}

/** @type {import('./index.mjs').Application} */
export const fft = {
  wengert,
  sample: (elements) => elements.subarray(-LENGTH - 2, -2), // the last spectrum, less its last frequency
  peers: { 'fft.js': { stepper: byFftJs, isLibrary: true, target: 4 } },
  tolerance: 1e-4,
  needs: ['fft'],
};

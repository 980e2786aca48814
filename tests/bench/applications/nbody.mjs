// Bodies in space: the gradient of the sum of 1 / distance over all ordered pairs, in float32.
import { uniform } from '../workloads.mjs';

const BODIES = 1000;
const SOFTENING = 0.01;

const coordinates = () => uniform(Float32Array, 3 * BODIES);

function wengert(wg) {
  const energy = (positions) => {
    const offsets = positions.unsqueeze(1).sub(positions);
    return offsets.square().sum(2).add(SOFTENING).rsqrt().sum();
  };
  return { f: wg.grad(energy), args: [wg.tensor(coordinates(), { shape: [BODIES, 3] })] };
}

/** Visits the million pairs that the formula has. */
function byHand() {
  const flat = coordinates();
  return () => {
    const gradient = new Float32Array(flat.length);
    for (let p = 0; p < flat.length; p += 3) {
      const x = flat[p];
      const y = flat[p + 1];
      const z = flat[p + 2];
      let sumX = 0;
      let sumY = 0;
      let sumZ = 0;
      for (let q = 0; q < flat.length; q += 3) {
        const dx = flat[q] - x;
        const dy = flat[q + 1] - y;
        const dz = flat[q + 2] - z;
        const square = dx * dx + dy * dy + dz * dz + SOFTENING;
        const strength = 2 / (square * Math.sqrt(square));
        sumX += strength * dx;
        sumY += strength * dy;
        sumZ += strength * dz;
      }
      gradient[p] = sumX;
      gradient[p + 1] = sumY;
      gradient[p + 2] = sumZ;
    }
    return gradient;
  };
}

/** Visits half of them, since two bodies pull each other equally. The formula does not say so. */
function bySymmetry() {
  const flat = coordinates();
  return () => {
    const gradient = new Float64Array(flat.length);
    for (let p = 0; p < flat.length; p += 3) {
      const x = flat[p];
      const y = flat[p + 1];
      const z = flat[p + 2];
      let sumX = 0;
      let sumY = 0;
      let sumZ = 0;
      for (let q = 0; q < p; q += 3) {
        const dx = flat[q] - x;
        const dy = flat[q + 1] - y;
        const dz = flat[q + 2] - z;
        const square = dx * dx + dy * dy + dz * dz + SOFTENING;
        const strength = 2 / (square * Math.sqrt(square));
        sumX += strength * dx;
        sumY += strength * dy;
        sumZ += strength * dz;
        gradient[q] -= strength * dx;
        gradient[q + 1] -= strength * dy;
        gradient[q + 2] -= strength * dz;
      }
      gradient[p] = sumX;
      gradient[p + 1] = sumY;
      gradient[p + 2] = sumZ;
    }
    return gradient;
  };
}

/** @type {import('./index.mjs').Application} */
export const nbody = {
  wengert,
  peers: { 'by hand': { stepper: byHand, target: 3 }, 'by hand, half the pairs': { stepper: bySymmetry } },
  tolerance: 1e-4,
  activationBytes: 1e6,
};

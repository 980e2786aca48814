// A diagram with a spring between every two points: the gradient of its energy, written in some 20,000 scalar ops.
import { uniform } from '../workloads.mjs';

const POINTS = 60;
const REST = 0.5;
const SOFTENING = 0.01;

const coordinates = () => uniform(Float64Array, 2 * POINTS);

function wengert(wg) {
  const energy = (flat) => {
    const points = Array.from({ length: POINTS }, (_, i) => ({
      x: flat.select(0, 2 * i),
      y: flat.select(0, 2 * i + 1),
    }));
    const spring = (p, q) => {
      const dx = p.x.sub(q.x);
      const dy = p.y.sub(q.y);
      const stretch = dx.mul(dx).add(dy.mul(dy)).add(SOFTENING).sqrt().sub(REST);
      return stretch.mul(stretch);
    };
    let total;
    for (const [i, p] of points.entries()) {
      for (const q of points.slice(0, i)) total = total?.add(spring(p, q)) ?? spring(p, q);
    }
    return total;
  };
  return { f: wg.grad(energy), args: [wg.tensor(coordinates(), { dtype: 'float64' })] };
}

/** One square root and one division a spring. */
function byHand() {
  const flat = coordinates();
  return () => {
    const gradient = new Float64Array(flat.length);
    for (let p = 0; p < flat.length; p += 2) {
      const x = flat[p];
      const y = flat[p + 1];
      let sumX = 0;
      let sumY = 0;
      for (let q = 0; q < p; q += 2) {
        const dx = x - flat[q];
        const dy = y - flat[q + 1];
        const tension = 2 - (2 * REST) / Math.sqrt(dx * dx + dy * dy + SOFTENING);
        sumX += tension * dx;
        sumY += tension * dy;
        gradient[q] -= tension * dx;
        gradient[q + 1] -= tension * dy;
      }
      gradient[p] = sumX;
      gradient[p + 1] = sumY;
    }
    return gradient;
  };
}

/** @type {import('./index.mjs').Application} */
export const layout = {
  wengert,
  peers: { 'by hand': { stepper: byHand, target: 1 } },
  tolerance: 1e-9,
  firstCallMs: 300,
};

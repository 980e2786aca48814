import type * as wg from 'wengert';
import type { GptView } from './demo';

/** The layer that a parameter counts towards. A norm goes with what it feeds. */
function layerOf(parameter: string): string {
  const [first, block, part] = parameter.split('.');
  if (first === 'blocks')
    return `Block ${Number(block) + 1}, ${['norm1', 'qkv', 'mix'].includes(part) ? 'attention' : 'MLP'}`;
  return first === 'tokens' ? 'Embedding' : 'Output';
}

/** The last snapshot's norms by layer, and its distances from the snapshot before it. */
export function gradientsByLayer(book: wg.GradientCheckpointer): GptView['gradients'] {
  const latest = book.latest();
  if (!latest) return null;
  const before = book.stats().ids.at(-2);
  const distances = before === undefined ? null : book.diff(before, latest.id);
  const names = Object.keys(latest.gradients);
  const layers = [...new Set(names.map(layerOf))].map((layer) => {
    const joint = (normOf: (name: string) => number) =>
      Math.hypot(...names.filter((name) => layerOf(name) === layer).map(normOf));
    return {
      layer,
      norm: joint((name) => latest.gradients[name].norm().item()),
      change: distances && joint((name) => distances[name]),
    };
  });
  return { norm: latest.norm, layers };
}

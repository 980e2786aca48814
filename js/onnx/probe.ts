// The shape of a value that the file does not describe, found by tracing the graph at two sizes.
import { WengertError } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { zeros } from '../ops/all.js';
import type { Tensor } from '../tensor/tensor.js';
import { vmap } from '../transforms/vmap.js';
import type { ValueInfo } from './network.js';

/** Stand-ins for an open first dim, and for any other. */
const SIZES = [
  [3, 96],
  [5, 224],
];

/** A dim that changes with the sizes is open. If the graph cannot be traced, there are no shapes. */
export function probe(inputs: readonly ValueInfo[], run: (inputs: Tensor[]) => Tensor[]): ValueInfo['shape'][] {
  const [first = [], second] = SIZES.flatMap(([batch, other]) => {
    const found: (readonly number[])[][] = [];
    const trace = (placeholders: Tensor[]) => {
      found.push(run(placeholders).map((y) => y.shape));
      return [];
    };
    const example = ({ shape, dtype }: ValueInfo) => {
      const dims = (shape ?? []).map((dim, at) => (typeof dim === 'number' ? dim : at ? other : batch));
      return zeros([], { dtype }).expand([1, ...dims]);
    };
    try {
      if (inputs.every(({ shape }) => shape)) within('onnx', () => vmap(trace)(inputs.map(example)));
    } catch (error) {
      if (!(error instanceof WengertError) || error.kind === 'OutOfMemory') throw error;
    }
    return found;
  });
  const batch = inputs.map(({ shape }) => shape?.[0]).find((dim) => typeof dim === 'string') ?? null;
  return first.map((shape, output) =>
    shape.map((dim, at) => {
      const other = second?.[output][at];
      return dim === other ? dim : dim === SIZES[0][0] && other === SIZES[1][0] ? batch : null;
    }),
  );
}

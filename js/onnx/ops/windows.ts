// How a window slides over the dims after [batch, channels]: what convolutions and pools share.
import type { Tensor } from '../../tensor/tensor.js';
import type { Node } from '../operator.js';
import { expect, type Numbers } from './dims.js';

/** Each list has an entry for each spatial dim. */
export interface Sliding {
  kernel: Numbers;
  stride: Numbers;
  dilation: Numbers;
  /** How many elements the window spans. */
  reach: Numbers;
  before: Numbers;
  after: Numbers;
}

/** Gives the padding of one dim that `auto_pad` asks for, in all; or `undefined` for that of `pads`. */
type Total = (d: number, reach: number, stride: number, isSame: boolean) => number | undefined;

/** Reads the attributes, and gives the sliding over an image of these extents. */
export function slider(node: Node): (extents: Numbers, kernel?: Numbers, total?: Total) => Sliding {
  const [shape, strides, dilations, pads] = ['kernel_shape', 'strides', 'dilations', 'pads'].map((name) =>
    node.ints(name, []),
  );
  const auto = node.choice('auto_pad', {
    NOTSET: '',
    '': '',
    VALID: 'valid',
    SAME_UPPER: 'upper',
    SAME_LOWER: 'lower',
  });
  const isSame = auto === 'upper' || auto === 'lower';
  return (extents, kernel = shape, total) => {
    const rank = extents.length;
    const fits =
      [strides, dilations].every(({ length }) => !length || length === rank) &&
      (!pads.length || pads.length === 2 * rank);
    expect(
      rank && kernel.length === rank && fits && (!shape.length || `${shape}` === `${kernel}`),
      `the window of ${node.definition.op} does not fit an image of [${extents}] and a kernel of [${kernel}]`,
    );
    const [stride, dilation] = [strides, dilations].map((given) => kernel.map((_, d) => given[d] ?? 1));
    const reach = kernel.map((taps, d) => (taps - 1) * dilation[d] + 1);
    const sides = extents.map((extent, d) => {
      const same = Math.max((Math.ceil(extent / stride[d]) - 1) * stride[d] + reach[d] - extent, 0);
      const all = total ? total(d, reach[d], stride[d], isSame) : isSame ? same : undefined;
      if (all === undefined) return auto ? [0, 0] : [pads[d] ?? 0, pads[rank + d] ?? 0];
      const before = all < 0 ? 0 : auto === 'upper' ? Math.floor(all / 2) : Math.ceil(all / 2);
      return [before, all - before];
    });
    return { kernel, stride, dilation, reach, before: sides.map(([pad]) => pad), after: sides.map(([, pad]) => pad) };
  };
}

/** The windows along spatial dim `d` of a padded image, with their taps in a new last dim. */
export const unfolded = (x: Tensor, dim: number, { reach, stride, dilation }: Sliding, d: number): Tensor =>
  x.unfold(dim, reach[d], stride[d]).slice(-1, 0, null, dilation[d]);

/** The function among those for 1, 2 and 3 spatial dims that takes `x`. */
export function forRank<F>(x: Tensor, ...functions: F[]): F {
  expect(functions[x.ndim - 3], `a convolution takes 3 to 5 dims, not ${x.ndim}`);
  return functions[x.ndim - 3];
}

// One element of a share, written out as the arithmetic that gave it.
import { flatAt, indexAt, isWhole, type Preview, sizeOf } from './preview';
import { type Clause, factorOf, splitAtSymbols } from './rules';
import type { Symbols } from './symbols';

/** The ops whose rules hold element by element. A test holds this to the engine. */
export const ELEMENTWISE = new Set(
  `relu leakyRelu elu gelu silu softplus add sub mul div pow remainder maximum minimum atan2 logaddexp neg abs square
  reciprocal sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh erf sigmoid where reluSlope clampMin
  clampMax identity`.split(/\s+/),
);

/** For each symbol, the place of the element that one term reads. */
export type Reads = Map<string, number>;

export interface Working {
  /** The terms that add up to the element. */
  terms: string[];
  reads: Reads[];
}

/** The place in `shape` of the element that broadcasting puts at `index`. */
const broadcastFrom = (index: number[], shape: number[]): number =>
  flatAt(
    shape.map((extent, dim) => (extent === 1 ? 0 : index[index.length - shape.length + dim])),
    shape,
  );

/** Every multiplication of `matmul` or `linear` that one element of an operand takes part in. */
function productReads(op: string, tensors: Map<string, Preview>, operand: string, place: number): Reads[] {
  const [left, right] = op === 'linear' ? 'xw' : 'ab';
  const shapeOf = (symbol: string) => (tensors.get(symbol) as Preview).shape;
  // A vector is a matrix of one row or column, whose elements stand in the same places.
  const a = shapeOf(left).length > 1 ? shapeOf(left) : [1, ...shapeOf(left)];
  const depth = a[a.length - 1];
  const b = shapeOf(right).length > 1 ? shapeOf(right) : op === 'linear' ? [1, depth] : [depth, 1];
  const batch = shapeOf('g').slice(0, Math.max(a.length, b.length) - 2);
  const g = [...batch, a[a.length - 2], b[b.length - (op === 'linear' ? 2 : 1)]];
  const k = indexAt(place, operand === left ? a : b).at(operand === 'b' ? -2 : -1) as number;
  return Array.from({ length: sizeOf(g) }, (_, flat) => {
    const index = indexAt(flat, g);
    const [outer, [i, j]] = [index.slice(0, -2), index.slice(-2)];
    return new Map([
      ['g', flat],
      [left, broadcastFrom([...outer, i, k], a)],
      [right, broadcastFrom(op === 'linear' ? [j, k] : [...outer, k, j], b)],
    ]);
  }).filter((read) => read.get(operand) === place);
}

/** `null` where the rule is of no sort that is known here, or a tensor is too large to be all there. */
export function workOut(
  op: string,
  operand: string,
  { formula, isEquation }: Clause,
  { tensors: named, settings }: Symbols,
  share: Preview,
  place: number,
): Working | null {
  const tensors = new Map([...named].map(([symbol, { value }]) => [symbol, value]));
  if (![share, ...tensors.values()].every(isWhole) || place >= share.values.length) return null;
  const fill = (term: string, reads: Reads[]): Working => ({
    reads,
    terms: reads.map((read) =>
      splitAtSymbols(term)
        .map((part) =>
          read.has(part)
            ? factorOf((tensors.get(part) as Preview).values[read.get(part) as number])
            : (settings.get(part) ?? part),
        )
        .join(''),
    ),
  });

  if ((op === 'matmul' || op === 'linear') && formula.includes('@')) {
    const term = formula.replace(/transpose\((\w)\)/, '$1').replace('@', '*');
    return fill(term, productReads(op, tensors, operand, place));
  }

  if (op === 'embedding') {
    const [[row, column], width] = [indexAt(place, share.shape), share.shape[1]];
    const uses = (tensors.get('ids') as Preview).values.flatMap((id, at) => (id === row ? at : []));
    return fill(
      'g',
      uses.map((at) => new Map(Object.entries({ ids: at, g: at * width + column }))),
    );
  }

  const { shape } = tensors.get('g') as Preview;
  if (!ELEMENTWISE.has(op) || !isEquation || !shape.length) return null;
  const copies = Array.from({ length: sizeOf(shape) }, (_, flat) => indexAt(flat, shape)).filter(
    (index) => broadcastFrom(index, share.shape) === place,
  );
  return fill(
    formula,
    copies.map(
      (index) => new Map([...tensors].map(([symbol, tensor]) => [symbol, broadcastFrom(index, tensor.shape)])),
    ),
  );
}

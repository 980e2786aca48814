// One element of a share, written out as the arithmetic that gave it.
import { formatNumber } from '../ui/format';
import { flatAt, indexAt, isWhole, type Preview, sizeOf } from './preview';
import { type Clause, splitAtSymbols } from './rules';
import type { Symbols } from './symbols';

/** The ops whose rules hold element by element. A test holds this to the engine. */
export const ELEMENTWISE = new Set(
  `relu leakyRelu elu gelu silu softplus add sub mul div pow remainder maximum minimum atan2 logaddexp neg abs square
  reciprocal sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh erf sigmoid where reluSlope clampMin
  clampMax identity`.split(/\s+/),
);

/** For the rules that multiply matrices: each factor, and its indices in `share[i, j] = the sum over k`. */
const PRODUCTS = new Map(
  Object.entries<Record<string, string>>({
    'g @ transpose(b)': { g: 'ik', b: 'jk' },
    'transpose(a) @ g': { a: 'ki', g: 'kj' },
    'g @ w': { g: 'ik', w: 'kj' },
    'transpose(g) @ x': { g: 'ki', x: 'kj' },
  }),
);

/** For each symbol, the place of the element that one term reads. */
export type Reads = Map<string, number>;

export interface Working {
  /** The terms that add up to the element. */
  terms: string[];
  reads: Reads[];
}

/** A number inside a formula, where a bare minus sign would read as an operator. */
const factorOf = (value: number): string => (value < 0 ? `(${formatNumber(value)})` : formatNumber(value));

/** The place in `shape` of the element that broadcasting puts at `index`. */
const broadcastFrom = (index: number[], shape: number[]): number =>
  flatAt(
    shape.map((extent, dim) => (extent === 1 ? 0 : index[index.length - shape.length + dim])),
    shape,
  );

function productReads(factors: Record<string, string>, tensors: Map<string, Preview>, [i, j]: number[]): Reads[] {
  const shapeOf = (symbol: string) => (tensors.get(symbol) as Preview).shape;
  const [[first, letters]] = Object.entries(factors);
  return Array.from({ length: shapeOf(first)[letters.indexOf('k')] }, (_, k) => {
    const indexOf = (letters: string) => [...letters].map((letter) => [i, j, k]['ijk'.indexOf(letter)]);
    return new Map(
      Object.entries(factors).map(([symbol, letters]) => [symbol, flatAt(indexOf(letters), shapeOf(symbol))]),
    );
  });
}

/** `null` where the rule is of no sort that is known here, or a tensor is too large to be all there. */
export function workOut(
  op: string,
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

  const factors = PRODUCTS.get(formula);
  if (
    factors &&
    share.shape.length === 2 &&
    Object.keys(factors).every((symbol) => tensors.get(symbol)?.shape.length === 2)
  )
    return fill(Object.keys(factors).join(' * '), productReads(factors, tensors, indexAt(place, share.shape)));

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

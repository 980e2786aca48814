// One element of a share, written out as the arithmetic that gave it.
import type { RuleClause, RuleTerm } from 'wengert';
import { flatAt, indexAt, isWhole, type Preview, sizeOf } from './preview';
import { factorOf, writeOut } from './rules';
import type { TapeNode } from './snapshot';
import type { Symbols } from './symbols';

export const isElementwise = (node: TapeNode): boolean => node.class === 'element-wise';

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
  node: TapeNode,
  { operand, formula }: RuleClause,
  { tensors: named, settings }: Symbols,
  share: Preview,
  place: number,
): Working | null {
  const { op } = node;
  const tensors = new Map([...named].map(([symbol, { value }]) => [symbol, value]));
  if (![share, ...tensors.values()].every(isWhole) || place >= share.values.length) return null;
  const fill = (terms: RuleTerm[], reads: Reads[]): Working => ({
    reads,
    terms: reads.map((read) =>
      writeOut(terms, (symbol) =>
        read.has(symbol)
          ? factorOf((tensors.get(symbol) as Preview).values[read.get(symbol) as number])
          : (settings.get(symbol) ?? symbol),
      ),
    ),
  });

  const symbols = formula.filter(({ kind }) => kind === 'symbol');
  if ((op === 'matmul' || op === 'linear') && operand && symbols.length === 2)
    return fill([symbols[0], { kind: 'math', text: ' * ' }, symbols[1]], productReads(op, tensors, operand, place));

  if (op === 'embedding') {
    const [[row, column], width] = [indexAt(place, share.shape), share.shape[1]];
    const uses = (tensors.get('ids') as Preview).values.flatMap((id, at) => (id === row ? at : []));
    return fill(
      symbols,
      uses.map((at) => new Map(Object.entries({ ids: at, g: at * width + column }))),
    );
  }

  const { shape } = node.value;
  if (!isElementwise(node) || !operand || !shape.length) return null;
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

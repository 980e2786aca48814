// One element of a share, written out as the arithmetic that gave it.
import type { RuleClause, RuleTerm } from 'wengert';
import { comesTo, compile, fewestDigits } from './arithmetic';
import { broadcastFrom, indexAt, isWhole, type Preview, sizeOf } from './preview';
import { factorOf, writeOut } from './rules';
import type { TapeNode } from './snapshot';
import type { Symbols } from './symbols';

export const isElementwise = (node: TapeNode): boolean => node.class === 'element-wise';

/** For each symbol, the place of the element that one term reads. */
export type Reads = Map<string, number>;

export interface Working {
  /** The terms that add up to the element; `null` if they cannot be shown to, with any number of digits. */
  terms: string[] | null;
  reads: Reads[];
}

export const isProduct = ({ op }: TapeNode): boolean => op === 'matmul' || op === 'linear';
const symbolsIn = (formula: RuleTerm[]) => formula.filter(({ kind }) => kind === 'symbol');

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

/**
 * What each term of one element of a share reads. `null` where the rule is of no sort that is known here, or a tensor
 * is too large to be all there.
 */
export function readsOf(
  node: TapeNode,
  { operand, formula }: RuleClause,
  symbols: Symbols,
  share: Preview,
  place: number,
): Reads[] | null {
  const tensors = new Map([...symbols.tensors].map(([symbol, { value }]) => [symbol, value]));
  if (![share, ...tensors.values()].every(isWhole) || place >= share.values.length) return null;
  if (isProduct(node))
    return operand && symbolsIn(formula).length === 2 ? productReads(node.op, tensors, operand, place) : null;

  if (node.op === 'embedding') {
    const [[row, column], width] = [indexAt(place, share.shape), share.shape[1]];
    const uses = (tensors.get('ids') as Preview).values.flatMap((id, at) => (id === row ? at : []));
    return uses.map((at) => new Map(Object.entries({ ids: at, g: at * width + column })));
  }

  const { shape } = node.value;
  if (!isElementwise(node) || !operand || !shape.length) return null;
  return Array.from({ length: sizeOf(shape) }, (_, flat) => indexAt(flat, shape))
    .filter((index) => broadcastFrom(index, share.shape) === place)
    .map((index) => new Map([...tensors].map(([symbol, tensor]) => [symbol, broadcastFrom(index, tensor.shape)])));
}

export function workOut(
  node: TapeNode,
  clause: RuleClause,
  symbols: Symbols,
  share: Preview,
  place: number,
): Working | null {
  const reads = readsOf(node, clause, symbols, share, place);
  if (!reads) return null;
  const [first, second] = symbolsIn(clause.formula);
  const product: RuleTerm[] = [first, { kind: 'math', text: ' * ' }, second];
  const formula = isProduct(node) ? product : node.op === 'embedding' ? [first] : clause.formula;
  const termsAt = (digits: number) =>
    reads.map((read) =>
      writeOut(formula, (symbol) => {
        const value = symbols.tensors.get(symbol)?.value.values[read.get(symbol) ?? -1];
        return value === undefined ? (symbols.settings.get(symbol) ?? symbol) : factorOf(value, digits);
      }),
    );
  const digits = fewestDigits(4, (digits) => {
    const sum = compile(termsAt(digits).join(' + ') || '0');
    return !!sum && comesTo(sum([]), share, place, 4);
  });
  return { reads, terms: digits ? termsAt(digits) : null };
}

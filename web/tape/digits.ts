// How many digits the tensors of a printed formula need, for it to be true as printed.
import type { RuleClause } from 'wengert';
import { asPrinted, comesTo, compile, fewestDigits, type Scope, type Term } from './arithmetic';
import { broadcastFrom, digitsOf, indexAt, isWritten, type Preview, sizeOf } from './preview';
import { callOf, omissionsOf, writeOut } from './rules';
import type { TapeNode } from './snapshot';
import type { Symbols } from './symbols';
import { isProduct, readsOf } from './worked';

const indicesIn = (shape: number[]) => Array.from({ length: sizeOf(shape) }, (_, flat) => indexAt(flat, shape));
const total = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0);
const shown = (tensor: Preview, digits: number) => tensor.values.map((x) => asPrinted(x, digitsOf(tensor, digits)));

/** The indices that a formula ranges over, and the dims along which its `sum`, `mean` and `softmax` go. */
interface Frame {
  shape: number[];
  along: number[];
}

function frameOf(nodes: readonly TapeNode[], node: TapeNode): Frame {
  const shapes = node.inputs.map((input) => nodes[input].value.shape);
  const [shape] = shapes;
  const { dim } = node.attributes;
  if ('ignoreIndex' in node.attributes) return { shape, along: [Math.min(1, shape.length - 1)] };
  if (dim !== undefined) return { shape, along: [dim].flat().map((at) => (Number(at) + shape.length) % shape.length) };
  if (node.class === 'reduction') return { shape, along: [...shape.keys()] };
  const rank = Math.max(...shapes.map(({ length }) => length));
  const extentAt = (back: number) => Math.max(...shapes.map((shape) => shape.at(back) ?? 1));
  return { shape: Array.from({ length: rank }, (_, i) => extentAt(i - rank)), along: [] };
}

/** The place in a tensor of the element at an index of the frame. The tensor may lack the dims that were reduced. */
function placeIn({ shape }: Preview, { along }: Frame, index: number[]): number {
  const isReduced = shape.length === index.length - along.length;
  return broadcastFrom(isReduced ? index.filter((_, dim) => !along.includes(dim)) : index, shape);
}

function scopeOf(frame: Frame, tensors: [string, Preview][], digits: number): Required<Scope> {
  const { shape, along } = frame;
  const line = indicesIn(shape.map((extent, dim) => (along.includes(dim) ? extent : 1)));
  const over = (term: Term, index: number[]) =>
    line.map((other) => term(index.map((i, dim) => (along.includes(dim) ? other[dim] : i))));
  const calls: Record<string, (term: Term) => Term> = {
    sum: (term) => (index) => total(over(term, index)),
    mean: (term) => (index) => total(over(term, index)) / line.length,
    softmax: (term) => (index) => 1 / total(over(term, index).map((x) => Math.exp(x - term(index)))),
    oneHot: (term) => (index) => Number(term(index) === index[along[0]]),
  };
  const symbols = tensors.map(([symbol, tensor]): [string, Term] => {
    const values = shown(tensor, digits);
    return [symbol, (index) => values[placeIn(tensor, frame, index)]];
  });
  const knowsDims = along.length > 0 || shape.length === 0;
  return { symbols: new Map(symbols), calls: new Map(knowsDims ? Object.entries(calls) : []) };
}

/** Whether the terms at the frame's indices, added up where `result` has one element for several, come to it. */
function addsUpTo(term: Term | null, frame: Frame, result: Preview): boolean {
  if (!term) return false;
  const sums = result.values.map(() => 0);
  for (const index of indicesIn(frame.shape)) sums[placeIn(result, frame, index)] += term(index);
  return sums.every((sum, place) => comesTo(sum, result, place, 3));
}

/** For the tensors in a rule. `null` where it cannot be shown to give the share, and so must not be filled in. */
export function digitsOfRule(
  nodes: readonly TapeNode[],
  node: TapeNode,
  clause: RuleClause,
  symbols: Symbols,
  share: Preview,
): number | null {
  const { formula } = clause;
  const used = [...symbols.tensors.values()].filter(({ symbol }) => formula.some(({ text }) => text === symbol));
  const isArithmetic = formula.length > 1 && formula.every(({ kind }) => kind !== 'words');
  if (!isArithmetic) return 3;
  if (![share, ...used.map(({ value }) => value)].every(isWritten)) return omissionsOf(nodes, node).length ? null : 3;

  const drawn = used.flatMap(({ symbol, kind, value }): [string, Preview][] =>
    kind === 'literal' ? [] : [[symbol, value]],
  );
  if (isProduct(node)) {
    const products = share.values.map((_, place) => readsOf(node, clause, symbols, share, place));
    return fewestDigits(3, (digits) => {
      const factors = drawn.map(([symbol, tensor]) => ({ symbol, values: shown(tensor, digits) }));
      const productOf = (read: Map<string, number>) =>
        factors.reduce((product, { symbol, values }) => product * values[read.get(symbol) as number], 1);
      return products.every((reads, place) => reads && comesTo(total(reads.map(productOf)), share, place, 3));
    });
  }
  const frame = frameOf(nodes, node);
  const text = writeOut(formula, (symbol) => {
    const tensor = symbols.tensors.get(symbol);
    return tensor?.kind === 'literal' ? tensor.label : tensor ? symbol : `(${symbols.settings.get(symbol)})`;
  });
  return fewestDigits(3, (digits) => addsUpTo(compile(text, scopeOf(frame, drawn, digits)), frame, share));
}

/** For the operands of a forward step: more than usual where they cancel, as in 1.0004 - 1. */
export function digitsOfCall(nodes: readonly TapeNode[], node: TapeNode): number {
  const { op, inputs, value } = node;
  const operands = inputs.map((input, i): [string, Preview] => [`x${i}`, nodes[input].value]);
  if (!operands.length || ![value, ...operands.map(([, tensor]) => tensor)].every(isWritten)) return 3;
  const frame = frameOf(nodes, node);
  const text = callOf(
    op,
    operands.map(([symbol]) => symbol),
  ).join('');
  const isTrue = (digits: number) => {
    const term = compile(text, scopeOf(frame, operands, digits));
    return !!term && indicesIn(frame.shape).every((at) => comesTo(term(at), value, placeIn(value, frame, at), 3));
  };
  return fewestDigits(3, isTrue) ?? 3;
}

/** For tensors that add up to `sum`. `null` where what is left of them is only the engine's rounding. */
export function digitsOfSum(parts: Preview[], sum: Preview): number | null {
  if (!isWritten(sum)) return 3;
  return fewestDigits(3, (digits) => {
    const lists = parts.map((part) => shown(part, digits));
    return sum.values.every((_, place) => comesTo(total(lists.map((list) => list[place])), sum, place, 3));
  });
}

// Reads the engine's rules, such as `da = g * b; db = g * a`, so that their symbols can be filled in.
import { formatNumber, formatShape } from '../ui/format';
import { sizeOf } from './preview';
import type { TapeNode } from './snapshot';

/** What the rules call the operands, for the ops where that is not `x`, or `a` and `b`. A test holds it to the engine. */
const OPERANDS: Record<string, string> = {
  'condition a b': 'where',
  'x mask value': 'maskedFill',
  x: 'dropout', // its second operand is the key of its random numbers
  'x value': 'pad',
  'x beta threshold': 'softplus',
  'x alpha': 'elu',
  'x negativeSlope': 'leakyRelu',
  'x min max': 'clamp',
  'x w b': `linear conv1d conv2d convTranspose2d layerNorm groupNorm rmsNorm standardise convOutput biasedConvOutput`,
  'y w b': 'convInput biasedConvInput',
  'x y': 'convWeight',
  'x runningMean runningVar weight bias': 'batchNorm',
  'input target weight posWeight': 'mseLoss l1Loss huberLoss klDiv binaryCrossEntropyWithLogits nllLoss crossEntropy',
  'q k v attnMask': 'scaledDotProductAttention',
  'q k v mask': 'attend',
  'q k v g mask': 'attendSlopes',
  'x cos sin': 'rope',
  'x ids src': 'indexSelect gather scatterAdd',
  'ids table': 'embedding oneHot',
  'x labels scale': 'labelLoss labelLossSlope',
  'x g': 'windowMaxSlope',
  'x w g': 'standardiseSlopes',
};

const operandsByOp = new Map(
  Object.entries(OPERANDS).flatMap(([names, ops]) => ops.split(' ').map((op) => [op, names.split(' ')] as const)),
);

/** A name for each operand. There are none for a list, or where it cannot be told which optional operand was given. */
export function operandNames(op: string, count: number): string[] {
  if (op === 'cat' || op === 'stack' || op === 'einsum') return [];
  const names = operandsByOp.get(op) ?? (count === 1 ? ['x'] : ['a', 'b']);
  if (count < names.length && (op === 'clamp' || op === 'batchNorm')) return ['x'];
  return names.slice(0, count);
}

export interface Clause {
  /** The right-hand side of `dx = …`, or a sentence. */
  formula: string;
  isEquation: boolean;
  /** What follows the formula and a comma. Its words are not symbols. */
  remark: string;
}

/** The part of a rule that speaks of one operand, if any does. */
export function clauseFor(rule: string, operand: string | undefined): Clause | null {
  const clauses = rule.split('; ');
  const own = clauses.find((clause) => clause.startsWith(`d${operand} = `));
  const text =
    own?.slice(`d${operand} = `.length) ?? clauses.find((clause) => /\bg\b/.test(clause) && !/^d\w+ = /.test(clause));
  if (!text) return null;
  let [end, depth] = [0, 0];
  for (; end < text.length && (text[end] !== ',' || depth); end++)
    depth += Number(text[end] === '(') - Number(text[end] === ')');
  return { formula: text.slice(0, end), isEquation: own !== undefined, remark: text.slice(end + 2) };
}

/**
 * A rule's text, with its symbols at the odd places. A name before a bracket is a function's, and "the shape" and
 * "a tie" are English.
 */
export const splitAtSymbols = (text: string): string[] =>
  text.split(/(?<!\b(?:the|that) )\b(?!a (?!and)[a-z]{2})([A-Za-z]\w*)\b(?!\()/);

/** A loss's rule speaks of every reduction, and a node has one. */
export const ruleOf = ({ rule, attributes }: TapeNode): string =>
  rule.replace(', over n for a mean', attributes.reduction === 'mean' ? ' / n' : '');

export const showAttribute = (value: TapeNode['attributes'][string]): string =>
  Array.isArray(value) ? formatShape(value) : typeof value === 'number' ? formatNumber(value) : String(value);

/** The symbols of a node's rule that are not tensors. */
export function settingsOf(
  nodes: readonly TapeNode[],
  { op, attributes, inputs, value }: TapeNode,
): Map<string, string> {
  const settings = new Map(Object.entries(attributes).map(([name, setting]) => [name, showAttribute(setting)]));
  if (op === 'mean' || op === 'var' || op === 'std')
    settings.set('n', String(sizeOf(nodes[inputs[0]].value.shape) / sizeOf(value.shape)));
  if (attributes.reduction === 'mean') {
    const [input, target] = inputs.map((input) => nodes[input].value.shape);
    const rank = Math.max(input.length, target.length);
    const broadcast = Array.from({ length: rank }, (_, i) => Math.max(input.at(-i - 1) ?? 1, target.at(-i - 1) ?? 1));
    settings.set('n', String(sizeOf('ignoreIndex' in attributes ? target : broadcast)));
  }
  return settings;
}

/** What a call has that its op's rule, which is written for the plain call, does not speak of. */
export function omissionsOf(nodes: readonly TapeNode[], { op, attributes, inputs }: TapeNode): string[] {
  const labels = 'ignoreIndex' in attributes ? nodes[inputs[1]].value : null;
  return Object.entries({
    'the tanh approximation': attributes.approximate === 'tanh',
    'the label smoothing': attributes.labelSmoothing,
    'that the target is a logarithm': attributes.logTarget,
    'that the target holds probabilities': labels?.dtype.startsWith('float'),
    'the ignored labels': labels?.values.includes(attributes.ignoreIndex as number),
    'the weights': 'reduction' in attributes && inputs.length > 2,
    'the running statistics': op === 'batchNorm' && !attributes.training,
  }).flatMap(([omission, applies]) => (applies ? omission : []));
}

const INFIX = new Map(
  Object.entries({
    add: '+',
    sub: '-',
    mul: '*',
    div: '/',
    pow: '^',
    matmul: '@',
    eq: '==',
    ne: '!=',
    lt: '<',
    le: '<=',
    gt: '>',
    ge: '>=',
  }),
);

/** An op on its operands, as a program would write it, with the operands at the odd places. */
export function callOf<T>(op: string, operands: readonly T[]): (string | T)[] {
  const sign = operands.length === 2 && INFIX.get(op);
  if (sign) return ['', operands[0], ` ${sign} `, operands[1]];
  return [...operands.flatMap((operand, i) => [i ? ', ' : `${op}(`, operand]), operands.length ? ')' : `${op}()`];
}

/** A number inside a formula, where a bare minus sign would read as an operator. */
export const factorOf = (value: number): string => (value < 0 ? `(${formatNumber(value)})` : formatNumber(value));

export const differentialOf = (name: string): string => (name.includes('.') ? `d(${name})` : `d${name}`);

/** What a gradient is: an output of several elements is summed. */
export const derivativeOf = ({ name, value }: Pick<TapeNode, 'name' | 'value'>, by: string): string =>
  `∂${sizeOf(value.shape) === 1 ? name : `sum(${name})`} / ∂${by}`;

/** A literal goes by its value. */
export const labelOf = ({ kind, name, value }: TapeNode): string =>
  kind === 'literal' ? formatNumber(value.values[0]) : name;

/** How a node is computed, such as `x * w`; or what kind of leaf it is. */
export const expressionOf = (nodes: readonly TapeNode[], { kind, op, inputs }: TapeNode): string =>
  kind === 'operation'
    ? callOf(
        op,
        inputs.map((input) => labelOf(nodes[input])),
      ).join('')
    : kind;

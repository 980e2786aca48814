// How a node's call and its rule are written on the page.
import type { RuleClause, RuleTerm } from 'wengert';
import { formatNumber, formatShape } from '../ui/format';
import { digitsOf, isComplex, isFloat, sizeOf } from './preview';
import type { TapeNode } from './snapshot';

const OVER_N: RuleTerm[] = [
  { kind: 'math', text: ' / ' },
  { kind: 'symbol', text: 'n' },
];

/** A loss's rule has a remark on every reduction, and a node has one of them. */
export function clausesOf({ clauses, attributes: { reduction } }: TapeNode): RuleClause[] {
  if (reduction === undefined || !clauses.some(({ operand, remark }) => operand && mentions(remark, 'n')))
    return clauses;
  const isMean = reduction === 'mean' || reduction === 'batchmean';
  // A clause such as db = -da is divided already.
  return clauses.map(({ operand, formula }) => ({
    operand,
    formula: isMean && mentions(formula, 'g') ? [...formula, ...OVER_N] : formula,
    remark: [],
  }));
}

export const mentions = (terms: readonly RuleTerm[], symbol: string): boolean =>
  terms.some(({ kind, text }) => kind === 'symbol' && text === symbol);

/** The clause for one of a node's inputs: its own equation, or else a sentence on where g goes. */
export function clauseFor(node: TapeNode, at: number): RuleClause | undefined {
  const clauses = clausesOf(node);
  return (
    clauses.find(({ operand }) => operand && operand === node.operands[at]) ??
    clauses.find(({ operand, formula }) => !operand && mentions(formula, 'g'))
  );
}

/** Terms as text, with each symbol as `spell` has it. */
export const writeOut = (terms: readonly RuleTerm[], spell: (symbol: string) => string): string =>
  terms.map(({ kind, text }) => (kind === 'symbol' ? spell(text) : text)).join('');

export const showAttribute = (value: TapeNode['attributes'][string]): string =>
  Array.isArray(value) ? formatShape(value) : typeof value === 'number' ? formatNumber(value) : String(value);

/** The symbols of a node's rule that are not tensors. */
export function settingsOf(nodes: readonly TapeNode[], node: TapeNode): Map<string, string> {
  const { attributes, inputs, value } = node;
  const settings = new Map(Object.entries(attributes).map(([name, setting]) => [name, showAttribute(setting)]));
  if (node.class === 'reduction') settings.set('n', String(sizeOf(nodes[inputs[0]].value.shape) / sizeOf(value.shape)));
  if (attributes.reduction === 'batchmean') settings.set('n', String(nodes[inputs[0]].value.shape[0] ?? 1));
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
    'that the numbers are complex, each shown as a pair': inputs.some((input) => isComplex(nodes[input].value)),
    'the tanh approximation': attributes.approximate === 'tanh',
    'the label smoothing': attributes.labelSmoothing,
    'that the target is a logarithm': attributes.logTarget,
    'that the target holds probabilities': labels && isFloat(labels),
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

/** Past this many, the rest of a step's inputs or of a sum's terms are only counted. */
export const MOST_SHOWN = 8;

/** The first few of a list, joined. */
export const abridged = (items: readonly string[], joint: string): string =>
  [...items.slice(0, MOST_SHOWN), ...(items.length > MOST_SHOWN ? ['…'] : [])].join(joint);

/** A number inside a formula, where a bare minus sign would read as an operator. */
export const factorOf = (value: number, digits?: number): string =>
  value < 0 ? `(${formatNumber(value, digits)})` : formatNumber(value, digits);

export const differentialOf = (name: string): string => (name.includes('.') ? `d(${name})` : `d${name}`);

/** What a gradient is: an output of several elements is summed. */
export const derivativeOf = ({ name, value }: Pick<TapeNode, 'name' | 'value'>, by: string): string =>
  `∂${sizeOf(value.shape) === 1 ? name : `sum(${name})`} / ∂${by}`;

/** A literal goes by its value. */
export const labelOf = ({ kind, name, value }: TapeNode): string =>
  kind === 'literal' ? formatNumber(value.values[0], digitsOf(value, 4)) : name;

/** The names of all that a node's operation gave, such as `p[0], …, p[9]`. */
export function resultsOf(nodes: readonly TapeNode[], node: number): string {
  const names = nodes[node].outputs.map((output) => nodes[output].name);
  return (names.length > 3 ? [names[0], '…', names.at(-1)] : names).join(', ');
}

/** How a node is computed, such as `x * w`; or what kind of leaf it is. */
export const expressionOf = (nodes: readonly TapeNode[], { kind, op, inputs }: TapeNode): string =>
  kind === 'operation'
    ? callOf(
        op,
        inputs.map((input) => labelOf(nodes[input])),
      ).join('')
    : kind;

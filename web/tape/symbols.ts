// What the symbols of a rule stand for at one node, and the rule in the learner's names and with its numbers.
import type { Preview } from './preview';
import { type Clause, differentialOf, factorOf, operandNames, ruleOf, settingsOf, splitAtSymbols } from './rules';
import type { TapeNode } from './snapshot';

export interface RuleTensor {
  symbol: string;
  /** The learner's name for it, or a literal's value. */
  label: string;
  kind: TapeNode['kind'];
  value: Preview;
  /** Whether the rule reads its values. */
  isRead: boolean;
}

export interface Symbols {
  /** The symbol of each input, where that is known. */
  operands: string[];
  tensors: Map<string, RuleTensor>;
  settings: Map<string, string>;
  /** How a symbol is written on the page. */
  spell(symbol: string): string;
}

/** Without the `cotangent`, which the forward pass does not know yet, g is only a letter. */
export function symbolsOf(nodes: readonly TapeNode[], node: number, cotangent?: Preview): Symbols {
  const { op, inputs, saved } = nodes[node];
  const operands = operandNames(op, inputs.length);
  const settings = settingsOf(nodes, nodes[node]);
  const tensors = new Map<string, RuleTensor>();
  // Of two with one symbol, the later wins.
  for (const [symbol, at] of [['y', node] as const, ...operands.map((symbol, i) => [symbol, inputs[i]] as const)]) {
    const { kind, name, value } = nodes[at];
    const label = kind === 'literal' ? factorOf(value.values[0]) : name;
    tensors.set(symbol, { symbol, label, kind, value, isRead: saved.includes(at) });
  }
  // A letter of the rule's own gets a prime where the learner has given it to a tensor of this step.
  const taken = new Set([node, ...inputs].map((at) => nodes[at].name));
  const own = (symbol: string) =>
    taken.has(symbol) && (symbol.length === 1 || settings.has(symbol)) ? `${symbol}′` : symbol;
  if (cotangent) tensors.set('g', { symbol: 'g', label: own('g'), kind: 'operation', value: cotangent, isRead: true });

  function spell(symbol: string): string {
    const differentiated = symbol.startsWith('d') && tensors.get(symbol.slice(1));
    return differentiated ? differentialOf(differentiated.label) : (tensors.get(symbol)?.label ?? own(symbol));
  }
  return { operands, tensors, settings, spell };
}

export const respell = (text: string, { spell }: Symbols): string =>
  splitAtSymbols(text)
    .map((part, i) => (i % 2 ? spell(part) : part))
    .join('');

/** A node's rule in the learner's names, less its clauses for constants, and what its settings are: 'n is 3'. */
export function localRule(node: TapeNode, symbols: Symbols): { text: string; meanings: string[] } {
  const clauses = ruleOf(node).split('; ');
  const used = clauses.filter((clause) => {
    const operand = /^d(\w+) = /.exec(clause)?.[1];
    return !operand || ['input', 'operation'].includes(symbols.tensors.get(operand)?.kind ?? '');
  });
  const rule = (used.length ? used : clauses).join('; ');
  const meanings = [...symbols.settings]
    .filter(([symbol]) => !symbols.tensors.has(symbol) && splitAtSymbols(rule).includes(symbol))
    .map(([symbol, setting]) => `${symbols.spell(symbol)} is ${setting}`);
  return { text: respell(rule, symbols), meanings };
}

export interface Filled {
  /** The formula as text and tensors. */
  pieces: (string | RuleTensor)[];
  /** What a rule in words or in shorthand reads and does not name, such as an embedding's ids. */
  unnamed: RuleTensor[];
}

export function fillIn(clause: Clause | null, { tensors, settings, spell }: Symbols): Filled {
  const parts = splitAtSymbols(clause?.formula ?? '');
  const pieces: Filled['pieces'] = [];
  let text = '';
  for (const [i, part] of parts.entries()) {
    const tensor = tensors.get(part);
    // A rule may name a tensor only for its shape. Any but a scalar is drawn once, however often it is named.
    const isDrawn =
      tensor &&
      tensor.kind !== 'literal' &&
      (tensor.isRead || (clause?.isEquation && !/\b(of|where) $/.test(text))) &&
      !(tensor.value.shape.length && pieces.includes(tensor));
    if (isDrawn) pieces.push(text, tensor);
    text = isDrawn ? '' : text + (i % 2 ? (tensor?.label ?? settings.get(part) ?? spell(part)) : part);
  }
  const isComplete = clause?.isEquation && parts.includes('g');
  const unnamed = isComplete ? [] : [...tensors.values()].filter((tensor) => tensor.isRead && !pieces.includes(tensor));
  return { pieces: [...pieces, text], unnamed };
}

// What the symbols of a rule stand for at one node, and the rule in the learner's names and with its numbers.
import type { RuleClause } from 'wengert';
import { digitsOf, isFloat, type Preview } from './preview';
import { clausesOf, differentialOf, factorOf, mentions, settingsOf, writeOut } from './rules';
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
  tensors: Map<string, RuleTensor>;
  settings: Map<string, string>;
  /** The symbol of each output's gradient: g, or g[0], g[1] and so on. Whole numbers have none. */
  gradients: (string | null)[];
  /** How a symbol is written on the page. */
  spell(symbol: string): string;
}

/** Without the `cotangents`, which the forward pass does not know yet, g is only a letter. */
export function symbolsOf(nodes: readonly TapeNode[], node: number, cotangents: readonly Preview[] = []): Symbols {
  const { inputs, operands, outputs, saved } = nodes[node];
  const settings = settingsOf(nodes, nodes[node]);
  const tensors = new Map<string, RuleTensor>();
  // The members of a list share one name, which so stands for none of them.
  const named = operands.flatMap((symbol, i) =>
    symbol && symbol !== operands[i - 1] && symbol !== operands[i + 1] ? [[symbol, inputs[i]] as const] : [],
  );
  // Of two with one symbol, the later wins.
  for (const [symbol, at] of [['y', node] as const, ...named]) {
    const { kind, name, value } = nodes[at];
    const label = kind === 'literal' ? factorOf(value.values[0], digitsOf(value, 4)) : name;
    tensors.set(symbol, { symbol, label, kind, value, isRead: saved.includes(at) });
  }
  // A letter of the rule's own gets a prime where the learner has given it to a tensor of this step.
  const taken = new Set([...outputs, ...inputs].map((at) => nodes[at].name));
  const own = (symbol: string) =>
    taken.has(symbol) && (symbol.length === 1 || settings.has(symbol)) ? `${symbol}′` : symbol;
  const floats = outputs.filter((output) => isFloat(nodes[output].value));
  const gradients = outputs.map((output, j) =>
    floats.includes(output) ? (floats.length > 1 ? `g[${j}]` : 'g') : null,
  );
  for (const [j, value] of cotangents.entries()) {
    const symbol = gradients[j];
    if (symbol)
      tensors.set(symbol, { symbol, label: symbol.replace('g', own), kind: 'operation', value, isRead: true });
  }

  function spell(symbol: string): string {
    const differentiated = symbol.startsWith('d') && tensors.get(symbol.slice(1));
    return differentiated ? differentialOf(differentiated.label) : (tensors.get(symbol)?.label ?? own(symbol));
  }
  return { tensors, settings, gradients, spell };
}

/** A node's rule in the learner's names, less its clauses for constants, and what its settings are: 'n is 3'. */
export function localRule(node: TapeNode, { tensors, settings, spell }: Symbols): { text: string; meanings: string[] } {
  const all = clausesOf(node);
  const used = all.filter(
    ({ operand }) => !operand || ['input', 'operation'].includes(tensors.get(operand)?.kind ?? ''),
  );
  const clauses = used.length ? used : all;
  const texts = clauses.map(
    ({ operand, formula, remark }) =>
      (operand ? `${spell(`d${operand}`)} = ` : '') +
      writeOut(formula, spell) +
      (remark.length ? `, ${writeOut(remark, spell)}` : ''),
  );
  const terms = clauses.flatMap(({ formula, remark }) => [...formula, ...remark]);
  const meanings = [...settings]
    .filter(([symbol]) => !tensors.has(symbol) && mentions(terms, symbol))
    .map(([symbol, setting]) => `${spell(symbol)} is ${setting}`);
  return { text: texts.join('; '), meanings };
}

export interface Filled {
  /** The formula as text and tensors. */
  pieces: (string | RuleTensor)[];
  /** What a rule in words or in shorthand reads and does not name, such as an embedding's ids. */
  unnamed: RuleTensor[];
}

/** The rule in its names alone, with the tensors that it reads beside it. */
export function leaveUnfilled({ formula }: RuleClause, { tensors, spell }: Symbols): Filled {
  const isShown = ({ symbol, kind, isRead }: RuleTensor) => kind !== 'literal' && (isRead || mentions(formula, symbol));
  return { pieces: [writeOut(formula, spell)], unnamed: [...tensors.values()].filter(isShown) };
}

export function fillIn(clause: RuleClause | undefined, { tensors, settings, spell }: Symbols): Filled {
  const terms = clause?.formula ?? [];
  const isMath = terms.every(({ kind }) => kind !== 'words');
  const pieces: Filled['pieces'] = [];
  let text = '';
  for (const { kind, text: part } of terms) {
    const tensor = kind === 'symbol' ? tensors.get(part) : undefined;
    // Words may name a tensor only for its shape. Any but a scalar is drawn once, however often it is named.
    const isDrawn =
      tensor &&
      tensor.kind !== 'literal' &&
      (tensor.isRead || isMath) &&
      !(tensor.value.shape.length && pieces.includes(tensor));
    if (isDrawn) pieces.push(text, tensor);
    text = isDrawn ? '' : text + (kind === 'symbol' ? (tensor?.label ?? settings.get(part) ?? spell(part)) : part);
  }
  const isComplete = clause?.operand && mentions(terms, 'g');
  const unnamed = isComplete ? [] : [...tensors.values()].filter((tensor) => tensor.isRead && !pieces.includes(tensor));
  return { pieces: [...pieces, text], unnamed };
}

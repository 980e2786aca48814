// What the symbols of a rule stand for at one step, and the rule with them filled in.
import type { Preview } from './preview';
import { type Clause, labelOf, operandNames, settingsOf, splitAtSymbols } from './rules';
import type { BackwardStep, Snapshot } from './snapshot';

export interface RuleTensor {
  symbol: string;
  /** The learner's name for it. */
  label: string;
  value: Preview;
  /** Whether the rule reads its values. */
  isRead: boolean;
}

export interface Symbols {
  /** The symbol of each input, where that is known. */
  operands: string[];
  tensors: Map<string, RuleTensor>;
  settings: Map<string, string>;
}

export function symbolsOf({ nodes }: Snapshot, step: BackwardStep): Symbols {
  const { op, inputs, saved } = nodes[step.node];
  const operands = operandNames(op, inputs.length);
  const of = (symbol: string, node: number): RuleTensor => ({
    symbol,
    label: labelOf(nodes[node]),
    value: nodes[node].value,
    isRead: saved.includes(node),
  });
  // Of two with one symbol, the later wins.
  const all = [
    of('y', step.node),
    ...operands.map((symbol, i) => of(symbol, inputs[i])),
    { symbol: 'g', label: 'g', value: step.cotangent, isRead: true },
  ];
  return {
    operands,
    tensors: new Map(all.map((tensor) => [tensor.symbol, tensor])),
    settings: settingsOf(nodes, nodes[step.node]),
  };
}

/** Such as 'a is w', for each symbol of `rule` that does not speak for itself. */
export const meaningsIn = (rule: string, { tensors, settings }: Symbols): string[] =>
  [...[...tensors.values()].map(({ symbol, label }) => [symbol, label]), ...settings]
    .filter(([symbol, meaning]) => symbol !== meaning && new RegExp(`\\bd?${symbol}\\b`).test(rule))
    .map(([symbol, meaning]) => `${symbol} is ${meaning}`);

export interface Filled {
  /** The formula as text and tensors. */
  pieces: (string | RuleTensor)[];
  /** What a rule in words or in shorthand reads and does not name, such as an embedding's ids. */
  unnamed: RuleTensor[];
}

export function fillIn(clause: Clause | null, { tensors, settings }: Symbols): Filled {
  const parts = splitAtSymbols(clause?.formula ?? '');
  const pieces: Filled['pieces'] = [];
  let text = '';
  for (const part of parts) {
    const tensor = tensors.get(part);
    // A sentence may name a tensor only as a place. Any but a scalar is drawn once, however often it is named.
    const isDrawn =
      tensor && (clause?.isEquation || tensor.isRead) && !(tensor.value.shape.length && pieces.includes(tensor));
    if (isDrawn) pieces.push(text, tensor);
    text = isDrawn ? '' : text + (tensor?.label ?? settings.get(part) ?? part);
  }
  const isComplete = clause?.isEquation && parts.includes('g');
  const unnamed = isComplete ? [] : [...tensors.values()].filter((tensor) => tensor.isRead && !pieces.includes(tensor));
  return { pieces: [...pieces, text], unnamed };
}

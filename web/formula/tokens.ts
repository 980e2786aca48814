// Cuts a line into tokens, and gives each symbol one spelling.

export interface Token {
  /** The tokenizer gives words, which `resolveWords` sorts into values and functions. */
  kind: 'number' | 'string' | 'symbol' | 'word' | 'value' | 'function' | 'end';
  text: string;
  /** Where it was typed. */
  from: number;
  to: number;
  /** The subscript of an element or a sum: the j of x_j or Σ_j. */
  index?: string;
}

/** What keyboards give in place of a plain character: dashes, a dead key's accent, and the wide forms of East Asia. */
export const plainly = (text: string): string =>
  text
    .replace(/[−‐-—]/g, '-')
    .replaceAll('ˆ', '^')
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'));

/** Each symbol, and the other ways to type it. */
const SPELLINGS = {
  '*': '∗ ⊙ ∘ \\odot',
  '·': '× ⋅ ∙ • \\cdot \\times',
  '/': '÷ ⁄ ∕ \\div',
  '^': '**',
  '<=': '≤ \\le \\leq',
  '>=': '≥ \\ge \\geq',
  '!=': '≠ \\ne \\neq',
  '|': '∣ \\lvert \\rvert',
  ᵀ: '.T',
  '⊤': '\\top',
  '√': '\\sqrt',
  '∑': 'Σ \\sum',
  '\\frac': '\\dfrac \\tfrac',
};
const SYMBOLS = new Map(
  Object.entries(SPELLINGS).flatMap(([symbol, others]) =>
    [symbol, ...others.split(' ')].map((typed) => [typed, symbol]),
  ),
);

const RAISED = '⁰¹²³⁴-⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏᵐⁿᵖᵗʷˣʸᶻ';
const LETTER = `(?:(?![${RAISED}ᵀΣ])[\\p{L}\\p{M}_₀-₉])`;
const QUOTES = `"'‘-‟`;

/** The first of these that matches is the next token. */
const PATTERNS = Object.entries({
  space: String.raw`[\s\p{Cf}]+|#.*|\$|\\(?:left|right|[,;! ])`,
  fraction: String.raw`\d*[¼-¾⅐-⅞]`,
  number: String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`,
  string: `[${QUOTES}][^${QUOTES}]*[${QUOTES}]`,
  raised: `[${RAISED}]+`,
  word: String.raw`\\(?:operatorname|mathrm|text)\{\w+\}|\\[a-zA-Z]+|∞|${LETTER}(?:${LETTER}|\d|(?<=_)\{\w+\})*`,
  symbol: String.raw`\*\*|//|[<>=!]=|\.(?:T|values|indices)\b|[^]`,
}).map(([kind, pattern]) => ({ kind, pattern: new RegExp(pattern, 'uy') }));

/** The tokens that one match stands for. */
function tokensOf(kind: string, typed: string, from: number): Token[] {
  const place = { from, to: from + typed.length };
  const spelled = (text: string) => tokenize(text.normalize('NFKC')).map((token) => ({ ...token, ...place }));
  const symbol = SYMBOLS.get(typed);
  if (symbol) return [{ kind: 'symbol', text: symbol, ...place }];
  if (kind === 'space') return [];
  if (kind === 'raised') return spelled(`^{${typed}}`);
  if (kind === 'fraction') return spelled(`(${typed.replace(/\d+/, '$&+')})`);
  const text = kind === 'word' ? typed.replace(/\\\w+\{|[\\{}]/g, '') : typed;
  return [{ kind: kind as Token['kind'], text, ...place }];
}

/** A name as a program may have it. */
export const NAME = String.raw`[\p{L}_][\p{L}\p{M}\d_₀-₉]*`;
const LEADING_NAME = new RegExp(`^${NAME}`, 'u');

/**
 * The tokens of a line, from the offset `at` on. Any text has tokens: it is the parser that refuses. Each of `names` stays
 * one word, since a program may call a value xᵀ or Σ.
 */
export function tokenize(typedLine: string, at = 0, names?: ReadonlySet<string>): Token[] {
  const line = plainly(typedLine);
  const tokens: Token[] = [];
  while (at < line.length) {
    const [name = ''] = LEADING_NAME.exec(line.slice(at)) ?? [];
    if (names?.has(name)) {
      tokens.push({ kind: 'word', text: name, from: at, to: at + name.length });
      at += name.length;
      continue;
    }
    for (const { kind, pattern } of PATTERNS) {
      pattern.lastIndex = at;
      const typed = pattern.exec(line)?.[0];
      if (!typed) continue;
      tokens.push(...tokensOf(kind, typed, at));
      at += typed.length;
      break;
    }
  }
  return tokens;
}

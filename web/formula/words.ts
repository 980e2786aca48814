// What a word means: a value, a function, or several of them run together, as in 3xcos(3x).
import type { Token } from './tokens';

/** The names that a text may use. */
export interface Scope {
  /** Each variable, with its number of dimensions. */
  ranks: ReadonlyMap<string, number>;
  /** Whether any other name is a parameter. */
  isOpen?: boolean;
  /** The line's number, if it belongs to a program. There max and min reduce, and the engine judges the names. */
  line?: number;
}

const ENGINE_FUNCTIONS = `sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh exp ln log log2 log10 sqrt rsqrt abs
  sign floor ceil round erf sigmoid relu silu gelu softplus detach sum mean`;

/** The functions that need no brackets, each with the ops that compute it, from the outside in. Any other op needs them. */
export const FUNCTIONS = new Map<string, string[]>([
  ...ENGINE_FUNCTIONS.split(/\s+/).map((name): [string, string[]] => [name, [name]]),
  ...Object.entries({
    arcsin: ['asin'],
    arccos: ['acos'],
    arctan: ['atan'],
    arcsinh: ['asinh'],
    arccosh: ['acosh'],
    arctanh: ['atanh'],
    sgn: ['sign'],
    sec: ['reciprocal', 'cos'],
    csc: ['reciprocal', 'sin'],
    cosec: ['reciprocal', 'sin'],
    cot: ['reciprocal', 'tan'],
    sech: ['reciprocal', 'cosh'],
    csch: ['reciprocal', 'sinh'],
    coth: ['reciprocal', 'tanh'],
  }),
]);

/** Each of these is also a·f, so the writer is told which was read. */
const INVERSES = new Map(
  Object.entries({ sin: 'sine', cos: 'cosine', tan: 'tangent' }).flatMap(([name, inFull]) => [
    [`a${name}`, `arc ${inFull}`],
    [`a${name}h`, `inverse hyperbolic ${inFull}`],
  ]),
);

const CONSTANTS = new Map([
  ...'e pi inf nan true false null True False None'.split(' ').map((name): [string, string] => [name, name]),
  ['π', 'pi'],
  ['∞', 'inf'],
  ['infty', 'inf'],
]);

/** What these mean where they are neither variables nor parameters. */
const FALLBACKS = new Map(Object.entries({ σ: 'sigmoid', sigma: 'sigmoid', log_e: 'log', E: 'e', Pi: 'pi', PI: 'pi' }));

const GREEK = /^\p{Script=Greek}(_?[\d₀-₉]+)?$/u;
const SHORT_NAME = /^\p{L}(_?[\d₀-₉]+)?$/u;
const LOOKS_LIKE_A_PRODUCT = /^(?!(mu|nu|xi|eta|rho|tau|phi|chi|psi)$)[a-z]{2,3}$/;
const LONGEST_PRODUCT = 16;

type Meaning = Pick<Token, 'kind' | 'text' | 'index'>;
const value = (text: string): Meaning => ({ kind: 'value', text });

export const isConstant = (name: string): boolean => CONSTANTS.has(name);

const spellingOf = (word: string, { ranks, isOpen }: Scope): string =>
  (isOpen || ranks.has(word) ? undefined : FALLBACKS.get(word)) ?? word.normalize('NFKC');

function functionCalled(word: string, scope: Scope): Meaning | undefined {
  const text = spellingOf(word, scope).toLowerCase().replace('log_', 'log');
  return FUNCTIONS.has(text) ? { kind: 'function', text } : undefined;
}

/** A variable may be typed as paper has it: in italics, as a capital, or with the subscript of an element. */
function variableCalled(word: string, { ranks, isOpen }: Scope): Meaning | undefined {
  const plain = word.normalize('NFKC');
  // Among parameters a capital is a name of its own, as T is in sin(2πt/T).
  const name = [word, plain, isOpen ? plain : plain.toLowerCase()].find((name) => ranks.has(name));
  if (name) return value(name);
  const [, vector, index] = /^(.+?)_?([ijk])$/.exec(plain) ?? [];
  return ranks.get(vector) === 1 ? { ...value(vector), index } : undefined;
}

/** The known things that a word is made of, longest first, or `undefined`. An open scope allows for `spare` new letters. */
function split(word: string, next: string, scope: Scope, spare: number, previous?: Meaning): Meaning[] | undefined {
  if (word === '') return [];
  for (let length = word.length; length > 0; length--) {
    const [head, rest] = [word.slice(0, length), word.slice(length)];
    // Before a bracket a function comes last, so that xlogy(a, b) stays one op.
    const known =
      variableCalled(head, scope) ??
      (next === '(' && rest ? undefined : functionCalled(head, scope)) ??
      (head === 'π' || head === 'pi' ? value('pi') : undefined) ??
      (head === 'e' && !rest && next === '^' ? value('e') : undefined) ??
      (previous?.kind === 'function' && /^\d+$/.test(head) ? ({ kind: 'number', text: head } as const) : undefined) ??
      (scope.isOpen && GREEK.test(head) ? value(head) : undefined);
    const piece = known ?? (spare > 0 && rest && SHORT_NAME.test(head) ? value(head) : undefined);
    const others = piece && split(rest, next, scope, known ? spare : spare - 1, piece);
    if (others) return [piece, ...others];
  }
}

/** `next` is the text of the token that follows. */
export function meaningsOf(word: string, next: string, scope: Scope): Meaning[] {
  const [variable, called] = [variableCalled(word, scope), functionCalled(word, scope)];
  const constant = CONSTANTS.get(spellingOf(word, scope));
  // A program may name a value after an op, as in norm = norm(x), and go on to call the op.
  if (scope.line && next === '(' && scope.ranks.has(word) && !SHORT_NAME.test(word))
    return [{ kind: 'function', text: word }];
  const whole = (next === '(' ? (called ?? variable) : (variable ?? called)) ?? (constant && value(constant));
  if (whole) return [whole];
  const pieces = word.length <= LONGEST_PRODUCT && split(word, next, scope, scope.isOpen ? 1 : 0);
  if (pieces) return pieces;
  if (next !== '(' || (scope.isOpen && SHORT_NAME.test(word))) return [value(word)];
  return [{ kind: 'function', text: word }];
}

/** A sentence on what else a word could have meant, if anything. */
function doubtOf(word: string, meanings: Meaning[], { ranks, isOpen }: Scope): string | undefined {
  const inverse = meanings.find(({ kind, text }) => kind === 'function' && INVERSES.has(text))?.text;
  if (inverse && (isOpen || ranks.has('a')))
    return `${inverse} is read as the ${INVERSES.get(inverse)}. For a times ${inverse.slice(1)}, write a * ${inverse.slice(1)}(…).`;
  const isParameter = isOpen && meanings.length === 1 && meanings[0].kind === 'value' && !isConstant(word);
  if (isParameter && !ranks.has(word) && LOOKS_LIKE_A_PRODUCT.test(word))
    return `${word} is one name. For a product, write ${[...word].join(' * ')}.`;
}

/** Replaces each word by what it means, and notes those that could have meant something else. */
export function resolveWords(tokens: Token[], scope: Scope, notes: Set<string>): Token[] {
  const hasName = (name: string) => scope.isOpen || scope.ranks.has(name);
  return tokens.flatMap((token, i) => {
    const [earlier, previous, word, next] = [-2, -1, 0, 1].map((by) => tokens[i + by]?.text ?? '');
    const isOption = next === '=' && ['(', ','].includes(previous);
    if (token.kind !== 'word' || isOption) return token;
    if (previous === '∑' && /^(_[ijk]|[ᵢⱼₖ])$/.test(word)) return { ...token, index: word.normalize('NFKC').at(-1) };

    const rest = () => (word.length > 1 ? meaningsOf(word.slice(1), next, scope) : []);
    let meanings = meaningsOf(word, next, scope);
    // The T of x^Tg is a transpose, and the A of Asin(x) is an amplitude.
    const isUnknown = meanings[0].text === word && !isConstant(word) && !scope.ranks.has(word);
    if (word[0] === 'T' && !hasName('T') && /\^[({]?$/.test(earlier + previous) && isUnknown)
      meanings = [{ kind: 'symbol', text: '⊤' }, ...rest()];
    if (word[0] === 'A' && hasName('A') && INVERSES.has(word.toLowerCase())) meanings = [value('A'), ...rest()];
    // The x of 3 x 10^-4 is a times sign, where it can be nothing else.
    if (/^x\d*$/i.test(word) && tokens[i - 1]?.kind === 'number' && !scope.line && !hasName('x') && !hasName(word)) {
      const digits = word.slice(1);
      if (digits || tokens[i + 1]?.kind === 'number')
        meanings = [{ kind: 'symbol', text: '·' }, ...(digits ? [{ kind: 'number', text: digits } as const] : [])];
    }
    const doubt = doubtOf(word, meanings, scope);
    if (doubt) notes.add(doubt);
    return meanings.map((meaning) => ({ ...token, ...meaning }));
  });
}

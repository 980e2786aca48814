// Reads an expression as paper has it, by recursive descent, and writes it as a tensor program does.
import { complain } from './complain';
import type { Token } from './tokens';
import { FUNCTIONS, isConstant, resolveWords, type Scope } from './words';

/** Explicit text. What comes from a token keeps its place, so that an error can point at what was typed. */
export type Written = string | Token | Written[];

export interface Expression {
  written: Written;
  /** Its number of dimensions, or NaN if the text does not show it. That decides what a product or a [ means. */
  rank: number;
  /** What it is on the outside. A `term` has an operator there, and needs brackets to be an operand. */
  form: 'number' | 'name' | 'group' | 'transposed' | 'term';
}

export interface Context extends Scope {
  /** Gains a sentence for each choice that the writer may not have meant. */
  notes: Set<string>;
  /** Gains the names that are not in scope. */
  free: Set<string>;
}

const MOST_DEPTH = 256;
const TRANSPOSES = ['ᵀ', '^⊤', '^{⊤}', '^(⊤)'].map((signs) => [...signs]);
const COMPARISONS = ['<', '<=', '>', '>=', '==', '!='];

/** Each opening bracket, with its closing one and the function that the pair stands for. */
const BRACKETS = new Map([
  ['(', [')', '']],
  ['{', ['}', '']],
  ['[', [']', '']],
  ['|', ['|', 'abs']],
  ['⌊', ['⌋', 'floor']],
  ['⌈', ['⌉', 'ceil']],
]);

const OTHER_ROOTS = 'Write any root but the square root as a power, as in x^(1/3).';
const ADVICE = new Map<string, string>([
  ['=', 'Write only the right-hand side, with no =. To compare, write ==.'],
  ['.', 'Call a function by its name alone, as in sum(x).'],
  [',', 'A comma parts the arguments of a function. Write decimals with a point, as in 0.5.'],
  ['%', 'Write a share as a decimal, such as 0.05, and a remainder as remainder(a, b).'],
  ['&', 'Write logicalAnd(a, b).'],
  ['//', 'To divide and round down, write floor(a / b).'],
  ['?', 'To choose, write where(x > 0, a, b).'],
  [':', 'For a range, write slice(x, dim, start, end).'],
  ['°', 'Angles are in radians. For 30°, write 30π / 180.'],
  ...["'", '’', '′'].map((prime) => [prime, 'For a transpose, write x^T. A derivative must be written out.'] as const),
  ...['∛', '∜'].map((root) => [root, OTHER_ROOTS] as const),
]);

const respelled = (token: Token, text: string): Token => ({ ...token, text });
const operand = ({ written, form }: Expression): Written => (form === 'term' ? ['(', written, ')'] : written);

/** `ops` applied to an argument, from the outside in. */
const applied = (at: Token, ops: string[], { written, rank }: Expression): Expression => ({
  written: [ops.map((op) => respelled(at, `${op}(`)), written, ')'.repeat(ops.length)],
  rank: ['sum', 'mean'].includes(ops[0]) ? 0 : rank,
  form: 'group',
});

/** `written`, where it stands for all that was typed between two tokens. */
const between = (first: Token, written: Written, last: Token): Written => [
  respelled(first, ''),
  written,
  respelled(last, ''),
];

class Parser {
  readonly #tokens: Token[];
  #at = 0;
  #depth = 0;
  /** Whether the innermost bracket is a bar, which the next bar closes. */
  #isInBars = false;
  /** The subscript of the sum that is being read. */
  #index: string | undefined;
  /** The latest pair of plain brackets. */
  #bracketed: { start: number; end: number; inner: Expression } | undefined;

  constructor(
    tokens: Token[],
    readonly context: Context,
  ) {
    const end = tokens.at(-1)?.to ?? 0;
    this.#tokens = [...resolveWords(tokens, context, context.notes), { kind: 'end', text: '', from: end, to: end + 1 }];
  }

  get #next(): Token {
    return this.#tokens[this.#at];
  }

  get #last(): Token {
    return this.#tokens[this.#at - 1];
  }

  #isAt(...symbols: string[]): boolean {
    return this.#next.kind === 'symbol' && symbols.includes(this.#next.text);
  }

  #take(): Token {
    return this.#tokens[this.#at++];
  }

  #accept(...symbols: string[]): Token | undefined {
    return this.#isAt(...symbols) ? this.#take() : undefined;
  }

  #refuse(why: string, { from, to } = this.#next): never {
    const { line } = this.context;
    complain('Parse', why, line ? { line, column: from + 1, endColumn: to + 1 } : undefined);
  }

  #want(wanted: string): never {
    const { kind, text } = this.#next;
    if (kind === 'end') this.#refuse(`This ends where ${wanted} should be.`);
    this.#refuse(ADVICE.get(text) ?? `"${text}" stands where ${wanted} should be.`);
  }

  whole(): Expression {
    const expression = this.#comparison();
    if (this.#next.kind !== 'end') this.#want('an operator or the end');
    return expression;
  }

  /** Operands with these operators between them. The engine refuses comparisons that chain. */
  #chain(operators: string[], read: () => Expression): Expression {
    const first = read();
    if (!this.#isAt(...operators)) return first;
    let { rank } = first;
    const written = [first.written];
    while (this.#isAt(...operators)) {
      const [operator, right] = [this.#take(), read()];
      written.push(' ', operator, ' ', right.written);
      rank = Math.max(rank, right.rank);
    }
    return { written, rank, form: 'term' };
  }

  #comparison(): Expression {
    return this.#chain(COMPARISONS, () => this.#chain(['+', '-'], () => this.#product()));
  }

  #isAtFactor(): boolean {
    const { kind, text } = this.#next;
    if (kind !== 'symbol') return kind === 'number' || kind === 'value' || kind === 'function';
    return text === '|' ? !this.#isInBars : BRACKETS.has(text) || this.#isAt('√', '∑', '\\frac');
  }

  #isAtExponential(): boolean {
    const isGiven = this.context.line && this.context.ranks.has('e');
    return !isGiven && this.#next.kind === 'value' && this.#next.text === 'e' && this.#ahead(2).endsWith('^');
  }

  /** The text of the next few tokens. */
  #ahead(count: number): string {
    return textOf(this.#tokens.slice(this.#at, this.#at + count));
  }

  #isInProduct(): boolean {
    return this.#isAt('*', '·', '/', '@') || this.#isAtFactor();
  }

  /** Factors, from left to right, for as long as `goesOn` says of the latest. */
  #product(goesOn = (_: Expression) => this.#isInProduct()): Expression {
    let left = this.#signed();
    let { written, rank, form } = left;
    let isQuotient = false;
    while (goesOn(left)) {
      const typed = this.#accept('*', '·', '/', '@');
      if (!typed) this.#checkSideBySide();
      if (!typed && isQuotient) {
        this.context.notes.add('Only the first factor after / is below the line. For more, write 1 / (2x).');
        written = ['(', written, ')'];
      }
      const right = this.#signed();
      if (rank > 0 && right.rank === 1 && right.form === 'transposed' && typed?.text !== '@')
        this.#refuse('Put an inner product in brackets, as in u (vᵀw), or write outer(u, v).', this.#last);
      const isTransposed = left.form === 'transposed' || (right.form === 'transposed' && right.rank !== 1);
      const isOfMatrices = rank !== 0 && right.rank !== 0 && (isTransposed || (!typed && rank + right.rank > 3));
      const operator = typed && typed.text !== '·' ? typed.text : isOfMatrices ? '@' : '*';
      if (operator === '*' && (isOfMatrices || (typed?.text === '·' && rank > 0 && right.rank > 0)))
        this.context.notes.add('This multiplies element by element. For a matrix product or a dot product, write @.');
      written = [written, ` ${operator} `, right.written].flat();
      rank = operator === '@' ? Math.max(0, rank + right.rank - 2) : Math.max(rank, right.rank);
      [left, form, isQuotient] = [right, 'term', operator === '/'];
    }
    return { written, rank, form };
  }

  #checkSideBySide(): void {
    const [last, next] = [this.#last, this.#next];
    if (last.text === '}' && next.kind === 'number' && next.from === last.to)
      this.#refuse('Put all of a power in brackets, as in x^(2.5), or write * before this number.');
    if (last.kind !== 'number') return;
    if (next.kind === 'number')
      this.#refuse('Two numbers stand side by side. A number has one point at most, and no separator of thousands.');
    if (this.context.ranks.has('e')) return;
    if (/^e\^?[({]?[-+]\d+($|[^\p{L}])/u.test(this.#ahead(6)))
      this.context.notes.add('This e is 2.718…. For a power of ten, write 3e-4 with no spaces, or 3 * 10^-4.');
    else if (/^e[-+]/.test(this.#ahead(2)) && next.from === last.to && !this.context.isOpen)
      this.context.notes.add('This e is 2.718…, with no power. For a power, write e^-x or 10^-x.');
  }

  /** Every recursion passes through here, so the limit bounds the stack. */
  #signed(): Expression {
    if (this.#depth++ > MOST_DEPTH) this.#refuse(`This nests more than ${MOST_DEPTH} levels deep.`);
    const sign = this.#accept('+', '-');
    const inner = sign ? this.#signed() : this.#power();
    this.#depth--;
    return sign
      ? { ...inner, written: [sign, inner.written], form: inner.form === 'transposed' ? inner.form : 'term' }
      : inner;
  }

  /** The bracket at hand, with what is in it. The brackets themselves are left out. */
  #inside(): Expression {
    const [opening, wasInBars] = [this.#take(), this.#isInBars];
    const [closing] = BRACKETS.get(opening.text) as string[];
    this.#isInBars = closing === '|';
    const inner = this.#comparison();
    this.#isInBars = wasInBars;
    return { ...inner, written: between(opening, inner.written, this.#accept(closing) ?? this.#want(`a ${closing}`)) };
  }

  #power(): Expression {
    if (this.#isAtExponential()) {
      const e = this.#take();
      return applied(e, ['exp'], this.#exponent(true));
    }
    const base = this.#selection();
    if (!this.#isAt('^')) return base;
    const exponent = this.#exponent(base.form === 'number');
    const written = [operand(base), ' ^ ', operand(exponent)];
    return { written, rank: Math.max(base.rank, exponent.rank), form: 'term' };
  }

  /** What follows the ^ at hand. x^2y surprises nobody, but e^2x may. */
  #exponent(isOfNumber: boolean): Expression {
    this.#take();
    const exponent = this.#argument(() => this.#signed());
    const isOpenEnded = this.#last.kind !== 'symbol' && (isOfNumber || exponent.form !== 'number');
    if (isOpenEnded && this.#isAtFactor() && this.#next.from <= this.#last.to)
      this.context.notes.add('Only the first factor after ^ is in the power. For more, write e^(2x).');
    if (this.#last.kind === 'number' && /^\/\d/.test(this.#ahead(2)) && this.#next.from === this.#last.to)
      this.context.notes.add('The power is taken before the division. For a fraction in the power, write x^(1/2).');
    return exponent;
  }

  /** What `read` gives, less any brackets around the whole of it. */
  #argument(read: () => Expression): Expression {
    const start = this.#at;
    const expression = read();
    const bracketed = this.#bracketed;
    return bracketed?.start === start && bracketed.end === this.#at ? bracketed.inner : expression;
  }

  #acceptTranspose(): boolean {
    const ahead = this.#tokens.slice(this.#at, this.#at + 4).map(({ text }) => text);
    const typed = TRANSPOSES.find((signs) => signs.every((sign, i) => sign === ahead[i]));
    this.#at += typed?.length ?? 0;
    return typed !== undefined;
  }

  /** An atom, and any transposes, [i] and .fields after it. */
  #selection(): Expression {
    const first = this.#next;
    let { written, rank, form } = this.#atom();
    for (;;) {
      if (this.#acceptTranspose()) {
        if (rank > 1) written = [respelled(first, 'transpose('), written, respelled(this.#last, ', 0, 1)')];
        if (Number.isNaN(rank)) written = [respelled(first, 't('), written, respelled(this.#last, ')')];
        form = 'transposed';
      } else if (this.#isAt('.values', '.indices')) {
        written = [written, this.#take()];
      } else if (this.#isAt('[') && rank !== 0) {
        const indices = this.#sequence(']');
        [written, rank] = [[written, indices.written], Math.max(0, rank - indices.count)];
      } else {
        return { written, rank, form };
      }
    }
  }

  /** The arguments of a call or the items of a list, with their brackets. */
  #sequence(closing: string): Expression & { count: number } {
    const written: Written[] = [this.#take()];
    const wasInBars = this.#isInBars;
    let [rank, count] = [0, 0];
    this.#isInBars = false;
    while (!this.#isAt(closing)) {
      if (this.#next.kind === 'word') written.push(this.#take(), this.#take()); // an option's name, and its =
      const item = this.#comparison();
      written.push(item.written);
      [rank, count] = [Math.max(rank, item.rank), count + 1];
      if (count === 1 && this.#isAt(']') && item.form === 'term' && item.rank > 0)
        this.context.notes.add('Square brackets make a list or an index here. To group, use round ones.');
      const comma = this.#accept(',');
      if (!comma) break;
      // The engine knows where 0,5 must be a decimal comma, if it sees it as it was typed.
      written.push(comma, item.form === 'number' && this.#next.from === comma.to ? '' : ' ');
    }
    this.#isInBars = wasInBars;
    written.push(this.#accept(closing) ?? this.#want(`a ${closing}`));
    return { written, rank, count, form: 'group' };
  }

  #atom(): Expression {
    const [start, token] = [this.#at, this.#next];
    if (token.kind === 'number' || token.kind === 'string') return { written: this.#take(), rank: 0, form: 'number' };
    if (token.kind === 'value') return this.#value();
    if (token.kind === 'function') return this.#call();
    if (this.#isAt('[')) {
      const list = this.#sequence(']');
      return { ...list, rank: list.rank + 1 };
    }
    if (this.#ahead(2) === '√[' && token.to - token.from > 1) this.#refuse(OTHER_ROOTS);
    if (this.#accept('√'))
      return applied(
        token,
        ['sqrt'],
        this.#argument(() => (this.#isAt('(', '{') ? this.#atom() : this.#signed())),
      );
    if (this.#accept('∑')) return applied(token, ['sum'], this.#summand());
    if (this.#accept('\\frac')) {
      const [above, below] = [0, 1].map(() => (this.#isAt('{') ? this.#inside() : this.#want('a {')));
      const written = ['(', operand(above), ' / ', operand(below), ')'];
      return { written, rank: Math.max(above.rank, below.rank), form: 'group' };
    }
    const [, op] = BRACKETS.get(token.text) ?? this.#want('a number, a name or a bracket');
    const inner = this.#inside();
    if (op) return applied(token, [op], inner);
    this.#bracketed = { start, end: this.#at, inner };
    const written = [respelled(token, '('), inner.written, respelled(this.#last, ')')];
    return { written, rank: inner.rank, form: inner.form === 'transposed' ? inner.form : 'group' };
  }

  #value(): Expression {
    const token = this.#take();
    const { ranks, isOpen, free } = this.context;
    const { text, index } = token;
    if (index && this.#index && index !== this.#index)
      this.#refuse(`Take ${text}_${index} out of the sum over ${this.#index}.`, token);
    if (ranks.has(text)) return { written: token, rank: ranks.get(text) as number, form: 'name' };
    if (text === 'e' && !isOpen) return { written: respelled(token, 'exp(1)'), rank: 0, form: 'number' };
    if (text === 'e' || !isConstant(text)) free.add(text);
    return { written: token, rank: 0, form: 'name' };
  }

  /** What follows a ∑: its subscript, if it has one, and a product. */
  #summand(): Expression {
    if (this.#index) this.#refuse('Give the inner sum a line of its own.', this.#last);
    this.#index = this.#next.kind === 'word' ? this.#take().index : undefined;
    // With subscripts, a sum ends at the last factor that has its own.
    const summand = this.#argument(() =>
      this.#isIndexAhead()
        ? this.#product(() => this.#isInProduct() && this.#isIndexAhead())
        : this.#isAt('(')
          ? this.#atom()
          : this.#product(),
    );
    this.#index = undefined;
    return summand;
  }

  /** Whether the sum's subscript occurs in the rest of this term, before another sum takes it over. */
  #isIndexAhead(): boolean {
    let depth = 0;
    for (const [i, { kind, text, index }] of this.#tokens.slice(this.#at).entries()) {
      const [before, after] = [-1, 1].map((by) => this.#tokens[this.#at + i + by]);
      if (kind === 'value' && index && index === this.#index) return true;
      if (text === '∑' && (after.kind !== 'word' || after.index === this.#index)) break;
      depth += Number(/^[([{]$/.test(text)) - Number(/^[)\]}]$/.test(text));
      const isBetweenTerms = /^[-+,<>=!]/.test(text) && !/^[*·/@^]$/.test(before.text) && before.kind !== 'word';
      if (depth < 0 || (depth === 0 && isBetweenTerms)) break;
    }
    return false;
  }

  #call(): Expression {
    const name = this.#take();
    let ops = FUNCTIONS.get(name.text) ?? [name.text];
    let exponent = this.#accept('^') && this.#powerOfFunction();
    if (exponent && textOf(exponent.written) === '-1') {
      if (!FUNCTIONS.has(`a${name.text}`)) this.#refuse(`Write 1 / ${name.text}(x), or name the inverse.`, name);
      [ops, exponent] = [[`a${name.text}`], undefined];
    }
    const call = this.#isAt('(') ? this.#bracketedCall(name, ops) : applied(name, ops, this.#bareArgument(name));
    return exponent ? { ...call, written: [call.written, ' ^ ', operand(exponent)], form: 'term' } : call;
  }

  /** The 2 of sin^2(x). */
  #powerOfFunction(): Expression {
    const sign = this.#accept('-');
    if (this.#next.kind === 'function') this.#want('a number');
    const power = this.#argument(() =>
      this.#isAt('(', '{') || this.#next.kind !== 'symbol' ? this.#atom() : this.#want('a number'),
    );
    return sign ? { ...power, written: [sign, operand(power)], form: 'term' } : power;
  }

  #bracketedCall(name: Token, ops: string[]): Expression {
    const { written, rank, count } = this.#sequence(')');
    // In a program, max(x, 0) reduces dimension 0.
    const isPairwise = !this.context.line && count > 1 && ['max', 'min'].includes(name.text);
    const opening = respelled(name, ops.join('(') + (isPairwise ? 'imum' : ''));
    const isReduction = !isPairwise && ['sum', 'mean', 'max', 'min'].includes(name.text);
    const keepsRank = !isReduction && (isPairwise || FUNCTIONS.has(name.text) || name.text === 'transpose');
    return {
      written: [opening, written, ')'.repeat(ops.length - 1)],
      rank: keepsRank ? rank : isReduction && count === 1 ? 0 : NaN,
      form: 'group',
    };
  }

  /** The 2x of sin 2x: factors side by side, up to the next function or bracket. */
  #bareArgument(name: Token): Expression {
    if (!this.#isAtFactor() && !this.#isAt('-', '|'))
      this.#refuse(`${name.text} is a function, and needs an argument, as in ${name.text}(x).`, name);
    if (this.#isAt('[')) return this.#inside();
    const goesOn = ({ form }: Expression) =>
      form === 'number'
        ? this.#isAtFactor() && this.#next.kind !== 'function'
        : form !== 'group' && this.#next.kind === 'value' && !this.#isAtExponential();
    return this.#argument(() => this.#product(goesOn));
  }
}

/** The strings and tokens of explicit text, in order. */
export const piecesOf = (written: Written): (string | Token)[] =>
  Array.isArray(written) ? written.flatMap(piecesOf) : [written];

export const textOf = (written: Written): string =>
  piecesOf(written)
    .map((piece) => (typeof piece === 'string' ? piece : piece.text))
    .join('');

export const parseExpression = (tokens: Token[], context: Context): Expression => new Parser(tokens, context).whole();

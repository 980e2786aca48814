// The one reader of what learners type: docs/formulas.md has its rules. It needs no engine, so a page may call it.
import type { Span } from '../tape/snapshot';
import { complain } from './complain';
import { type Context, parseExpression, piecesOf, textOf, type Written } from './parser';
import { NAME, plainly, type Token, tokenize } from './tokens';
import { meaningsOf, type Scope } from './words';

const MOST_CHARACTERS = 400;
/** A longer line of a program was not written by hand, and goes to the engine as it is. */
const LONGEST_LINE = 2000;

/** How a text was read. */
export interface Reading {
  /** The same, as a tensor program writes it. */
  text: string;
  /** The parts of that which differ from what was typed by more than spaces. */
  changes: string[];
  /** A sentence for each choice that the writer may not have meant. */
  notes: string[];
}

export type Shapes = Record<string, readonly number[]>;

const bare = (text: string): string => plainly(text).replace(/[\s\p{Cf}]/gu, '');
const isSymbol = (token: Token | undefined, symbol: string) => token?.kind === 'symbol' && token.text === symbol;

/** The left side of y = …, f(x) = …, f'(x) = … or ∂L/∂a = …. */
const LEFT_SIDE = /^\s*(?:[d∂]\p{L}+\s*\/\s*[d∂]\p{L}+|([\p{L}_][\p{L}\d_₀-₉]*)['′]?\s*(?:\([\p{L}\s,]*\))?)\s*=(?!=)/u;

/** Where the right side starts. x = 2 and log(y) = x are equations, and are left for the parser to refuse. */
function startOf(formula: string, scope: Scope): number {
  const [left = '', name] = LEFT_SIDE.exec(plainly(formula)) ?? [];
  const isEquation =
    name && (scope.ranks.has(name) || meaningsOf(name, '', scope).some(({ kind }) => kind === 'function'));
  return isEquation ? 0 : left.length;
}

function read(formula: string, variables: readonly string[], shapes: Shapes, isOpen: boolean) {
  if (formula.length > MOST_CHARACTERS)
    complain('Limit', `This is longer than the ${MOST_CHARACTERS} characters that a formula may have.`);
  const ranks = new Map(variables.map((name) => [name, Object.hasOwn(shapes, name) ? shapes[name].length : 0]));
  const context: Context = { ranks, isOpen, notes: new Set(), free: new Set() };
  const start = startOf(formula, context);
  const tokens = tokenize(formula, start);
  while (isSymbol(tokens.at(-1), ';')) tokens.pop();
  if (!tokens.length) complain('Argument', 'There is nothing here yet.');
  const text = textOf(parseExpression(tokens, context).written);
  const changes = bare(text) === bare(formula.slice(start)) ? [] : [text];
  return { text, changes, notes: [...context.notes], parameters: [...context.free] };
}

/** Reads a formula in these variables. They are scalars, unless `shapes` says otherwise. */
export function readFormula(formula: string, variables: readonly string[], shapes: Shapes = {}): Reading {
  const { parameters, ...reading } = read(formula, variables, shapes, false);
  const known = variables.length
    ? `You can use ${variables.join(', ')}, and functions such as sin(…).`
    : 'Write a number.';
  if (parameters.length) complain('Unrecognized', `"${parameters[0]}" means nothing here. ${known}`);
  return reading;
}

/** `readFormula` for a field's `read`. */
export const formulaIn =
  (variables: readonly string[], shapes?: Shapes) =>
  (formula: string): Reading =>
    readFormula(formula, variables, shapes);

/** Reads a formula in which every name but the variables is a parameter. They are listed in order of appearance. */
export const readModel = (formula: string, variables: readonly string[]): Reading & { parameters: string[] } =>
  read(formula, variables, {}, true);

/** The names in a formula other than `variables`, in order of appearance. */
export const freeNames = (formula: string, variables: readonly string[] = []): string[] =>
  readModel(formula, variables).parameters;

export interface ProgramReading extends Reading {
  /** Where a stretch of `text` was typed. */
  typedAt(span: Span): Span;
}

/** The names that a program gives. */
const GIVEN_NAME = new RegExp(`(?:^|;)\\s*(${NAME})\\s*=`, 'gu');

function statementsOf(line: string, names: ReadonlySet<string>): Token[][] {
  const statements: Token[][] = [[]];
  for (const token of tokenize(line, 0, names)) {
    if (isSymbol(token, ';')) statements.push([]);
    else statements[statements.length - 1].push(token);
  }
  return statements.filter((tokens) => tokens.length > 0);
}

/** The stretch of a line that was typed for these columns of what was written for it. */
function typedAt(written: Written, span: Span): Span {
  let [at, from, to] = [1, Infinity, 0];
  for (const piece of piecesOf(written)) {
    const end = at + textOf(piece).length;
    if (typeof piece !== 'string' && at < span.endColumn && end > span.column)
      [from, to] = [Math.min(from, piece.from), Math.max(to, piece.to)];
    at = end;
  }
  return to ? { line: span.line, column: from + 1, endColumn: to + 1 } : span;
}

/** Reads a tensor program whose right sides are formulas. `shapes` has those of the inputs, which may leave theirs open. */
export function readProgram(program: string, shapes: Shapes): ProgramReading {
  const [ranks, notes, changes] = [new Map<string, number>(), new Set<string>(), [] as string[]];

  function readStatement(tokens: Token[], typed: string, line: number): Written {
    const [first, second] = tokens;
    if (first.kind === 'word' && isSymbol(second, '=') && tokens.length > 2) {
      const { written, rank } = parseExpression(tokens.slice(2), { ranks, line, notes, free: new Set() });
      const statement = [first, ' = ', written];
      ranks.set(first.text, rank);
      if (bare(textOf(statement)) !== bare(typed.slice(first.from, tokens[tokens.length - 1].to)))
        changes.push(textOf(statement));
      return statement;
    }
    if (first.text === 'input' && second)
      ranks.set(second.text, Object.hasOwn(shapes, second.text) ? shapes[second.text].length : 0);
    // The engine judges whatever else this is.
    return tokens.map((token, i) => [token.from > tokens[i - 1]?.to ? ' ' : '', token]);
  }

  const names = new Set<string>();
  const lines = program.split(/\r\n|[\n\r\u2028\u2029]/).map((typed, i): Written => {
    if (typed.length > LONGEST_LINE) return typed;
    for (const [, name] of typed.matchAll(GIVEN_NAME)) names.add(name);
    return statementsOf(typed, names).map((tokens, place) => [place ? '; ' : '', readStatement(tokens, typed, i + 1)]);
  });
  return {
    text: lines.map(textOf).join('\n'),
    changes,
    notes: [...notes],
    typedAt: (span) => typedAt(lines[span.line - 1] ?? [], span),
  };
}

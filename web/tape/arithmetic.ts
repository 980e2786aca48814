// Does printed arithmetic as a reader would, so that the page can show enough digits for it to come out.
import { formatNumber } from '../ui/format';
import type { Preview } from './preview';

/** A formula's value at one index of its tensors. */
export type Term = (index: number[]) => number;

/** What a formula's names stand for, beside the functions of one number. */
export interface Scope {
  symbols?: Map<string, Term>;
  calls?: Map<string, (...terms: Term[]) => Term>;
}

type Operator = (...numbers: number[]) => number;

const { abs, exp, log, log1p, log2, log10, sqrt, sin, cos, tan, asin, acos, sinh, cosh, tanh } = Math;
const { sign, floor, ceil, trunc, min, max } = Math;
const FUNCTIONS = new Map<string, Operator>(
  Object.entries({
    ...{ abs, exp, log, log1p, log2, log10, sqrt, sin, cos, tan, asin, acos, sinh, cosh, tanh },
    ...{ sign, floor, ceil, trunc },
    sigmoid: (x: number) => 1 / (1 + exp(-x)),
    logit: (x: number) => log(x / (1 - x)),
    clamp: (x: number, least: number, most: number) => min(max(x, least), most),
    where: (condition: number, a: number, b: number) => (condition ? a : b),
  }),
);
const CONSTANTS = new Map(Object.entries({ pi: Math.PI, '∞': Infinity, NaN: Number.NaN }));

const table = (operators: Record<string, Operator>) => new Map(Object.entries(operators));
const PRODUCTS = table({ '*': (a, b) => a * b, '/': (a, b) => a / b });
const SUMS = table({ '+': (a, b) => a + b, '-': (a, b) => a - b });
const COMPARISONS = table({
  '<': (a, b) => Number(a < b),
  '<=': (a, b) => Number(a <= b),
  '>': (a, b) => Number(a > b),
  '>=': (a, b) => Number(a >= b),
  '==': (a, b) => Number(a === b),
  '!=': (a, b) => Number(a !== b),
});

const applied =
  (operator: Operator, ...terms: Term[]): Term =>
  (index) =>
    operator(...terms.map((term) => term(index)));

/** Reads the notation of the ops' rules. `null` if the text has anything that is not known here. */
export function compile(text: string, { symbols, calls }: Scope = {}): Term | null {
  const tokens = text.replaceAll('−', '-').match(/\d[\d.]*(e-?\d+)?|\w+|[<>=!]=|\S/g) ?? [];
  let [at, isKnown] = [0, true];
  const takes = (token: string) => tokens[at] === token && ++at > 0;
  const unknown: () => Term = () => {
    isKnown = false;
    return () => Number.NaN;
  };
  const closed = (term: Term, bracket: string) => (takes(bracket) ? term : unknown());

  function atom(): Term {
    const token = tokens[at++] ?? '';
    if (token === '(') return closed(comparison(), ')');
    if (token === '|') return closed(applied(abs, sum()), '|');
    if (takes('(')) {
      const terms = [comparison()];
      while (takes(',')) terms.push(comparison());
      const operator = FUNCTIONS.get(token);
      return closed(operator ? applied(operator, ...terms) : (calls?.get(token)?.(...terms) ?? unknown()), ')');
    }
    const value = /^\d/.test(token) ? Number(token) : CONSTANTS.get(token);
    return value === undefined ? (symbols?.get(token) ?? unknown()) : () => value;
  }
  function factor(): Term {
    if (takes('-')) return applied((x) => -x, factor());
    const base = atom();
    return takes('^') ? applied(Math.pow, base, factor()) : base;
  }
  const chain = (operators: Map<string, Operator>, next: () => Term) => (): Term => {
    let term = next();
    while (operators.has(tokens[at])) term = applied(operators.get(tokens[at++]) as Operator, term, next());
    return term;
  };
  const sum = chain(SUMS, chain(PRODUCTS, factor));
  function comparison(): Term {
    const [sides, links] = [[sum()], [] as Term[]];
    while (COMPARISONS.has(tokens[at])) {
      const operator = COMPARISONS.get(tokens[at++]) as Operator;
      sides.push(sum());
      links.push(applied(operator, ...sides.slice(-2)));
    }
    return links.length ? applied(min, ...links) : sides[0];
  }

  const term = comparison();
  return isKnown && at === tokens.length ? term : null;
}

/** The number that a reader sees. */
export const asPrinted = (value: number, digits: number): number =>
  Number.isFinite(value) ? Number(formatNumber(value, digits).replaceAll('−', '-')) : value;

/** Whether a reader's result is the engine's, to about the last of the `digits` that the engine's is printed with. */
export function comesTo(found: number, { values, dtype }: Preview, place: number, digits: number): boolean {
  const printed = asPrinted(values[place], digits);
  const held = dtype === 'float32' ? Math.fround(found) : found;
  return (
    Object.is(held, printed) || (Number.isFinite(printed) && abs(held - printed) <= 6 * 10 ** -digits * abs(printed))
  );
}

/** The fewest digits, from `least` on, at which some arithmetic is true; `null` if there are none. */
export const fewestDigits = (least: number, isTrue: (digits: number) => boolean): number | null =>
  [3, 4, 5, 6, 7, 8, 10, 12, 15].find((digits) => digits >= least && isTrue(digits)) ?? null;

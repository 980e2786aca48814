// A formula is one expression of a tensor program, such as `sin(x ^ 2)`. It runs in a sandbox, never on a page's thread.
import * as wg from 'wengert';
import { formatShape } from '../ui/format';
import { complain } from './complain';

const MOST_CHARACTERS = 400;

/** The name that a formula's value has in its program. */
export const RESULT = 'f';

const RAISED = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** What people write on paper and a program does not take. In a program, max(x, 0) would reduce dimension 0. */
const respelled = (formula: string): string =>
  formula
    .replaceAll('−', '-')
    .replace(
      /⁻?[⁰¹²³⁴-⁹]+/g,
      (power) => `^${[...power].map((sign) => (sign === '⁻' ? '-' : RAISED.indexOf(sign))).join('')}`,
    )
    .replaceAll('π', ' pi ')
    .replace(/(?<![\w.])e\b/g, String(Math.E))
    .replace(/\b(max|min)(?=\s*\()/g, '$1imum');

/** Habits from paper, each with what to write instead. */
const HABITS: [RegExp, string][] = [
  [/^[^=(]*(\([^=()]*\))?\s*=/, 'Write only the right-hand side, with no =.'],
  [/\b(sin|cos|tan|tanh|exp|log|sqrt)\b(?!\s*\()/, 'A function needs brackets right after its name, as in sin(x) ^ 2.'],
  [/(?<![\w.])\.?\d[\d.]*\s*(?!e[+-]?\d)[a-z(]|\)\s*[\w(]/i, 'Write each product with a *, as in 2 * x.'],
  [/^[\s\d-]+,\d+\s*$/, 'Write decimals with a point, as in 0.5.'],
  [/\|/, 'Write |x| as abs(x).'],
];

/** Adds advice to the refusal of a formula's text. */
function advise(refusal: wg.VjpRefusal, text: string, variables: readonly string[]): never {
  const habit = HABITS.find(([pattern]) => pattern.test(text.replace(/[<>!=]=/g, '')));
  const name = refusal.unknown?.map(({ column, endColumn }) =>
    `${RESULT} = ${text}`.slice(column - 1, endColumn - 1),
  )[0];
  // The engine would speak of inputs and lines, which the writer of a formula never sees.
  if (!habit && name && !new RegExp(`${name}\\s*\\(`).test(text)) {
    const known = variables.length
      ? `You can use ${variables.join(', ')}, and functions such as sin(…).`
      : 'Write a number.';
    complain(refusal.kind, `"${name}" means nothing here. ${known}`);
  }
  complain(refusal.kind, habit?.[1] ?? `${refusal.why[0].toUpperCase()}${refusal.why.slice(1)}.`);
}

/** The program that computes a formula from variables with these names. They are scalars, unless `shapes` says otherwise. */
export function parseFormula(
  formula: string,
  variables: readonly string[],
  shapes: Record<string, number[]> = {},
): wg.Program {
  if (formula.trim() === '') complain('Argument', 'There is nothing here yet.');
  if (formula.length > MOST_CHARACTERS)
    complain('Limit', `This is longer than the ${MOST_CHARACTERS} characters that a formula may have.`);
  const text = respelled(formula);
  const lines = [
    ...variables.map((name) => `input ${name}: ${formatShape(shapes[name] ?? [])}`),
    `${RESULT} = ${text}`,
  ];
  try {
    return wg.parseProgram(lines.join('\n'));
  } catch (error) {
    if (error instanceof wg.VjpRefusal) advise(error, text, variables);
    throw error;
  }
}

export type ScalarFunction = (...variables: wg.Tensor[]) => wg.Tensor;

/** A formula as a function of scalars, which gives a scalar of their dtype. */
export function scalarFunction(formula: string, variables: readonly string[]): ScalarFunction {
  const program = parseFormula(formula, variables);
  return (...values) => {
    const result = program.run(Object.fromEntries(variables.map((name, i) => [name, values[i]])))[RESULT];
    if (result.size !== 1) {
      const what = result instanceof wg.Tensor ? `a tensor of shape ${formatShape(result.shape)}` : 'several tensors';
      complain('Shape', `This gives ${what}, where one number is needed.`);
    }
    return result.reshape([]).to(values[0]?.dtype ?? 'float64');
  };
}

export const float64 = (data: Parameters<typeof wg.tensor>[0]): wg.Tensor => wg.tensor(data, { dtype: 'float64' });

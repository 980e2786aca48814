// A formula as a program and as a function. These run in a sandbox, never on a page's thread.
import * as wg from 'wengert';
import { formatShape } from '../ui/format';
import { complain } from './complain';
import { readFormula } from './reading';

/** The name that a formula's value has in its program, unless a variable has it. */
export const RESULT = 'f';

const resultName = (variables: readonly string[], name = RESULT): string =>
  variables.includes(name) ? resultName(variables, `${name}_`) : name;

/** The program that computes a formula from variables with these names. They are scalars, unless `shapes` says otherwise. */
export function parseFormula(
  formula: string,
  variables: readonly string[],
  shapes: Record<string, number[]> = {},
): wg.Program {
  const lines = [
    ...variables.map((name) => `input ${name}: ${formatShape(Object.hasOwn(shapes, name) ? shapes[name] : [])}`),
    `${resultName(variables)} = ${readFormula(formula, variables, shapes).text}`,
  ];
  try {
    return wg.parseProgram(lines.join('\n'));
  } catch (error) {
    // The engine would speak of lines, which the writer of a formula never sees.
    if (error instanceof wg.VjpRefusal) complain(error.kind, `${error.why[0].toUpperCase()}${error.why.slice(1)}.`);
    throw error;
  }
}

export type ScalarFunction = (...variables: wg.Tensor[]) => wg.Tensor;

/** A formula as a function of scalars, which gives a scalar of their dtype. */
export function scalarFunction(formula: string, variables: readonly string[]): ScalarFunction {
  const program = parseFormula(formula, variables);
  return (...values) => {
    const result = program.run(Object.fromEntries(variables.map((name, i) => [name, values[i]])))[
      resultName(variables)
    ];
    if (result.size !== 1) {
      const what = result instanceof wg.Tensor ? `a tensor of shape ${formatShape(result.shape)}` : 'several tensors';
      complain('Shape', `This gives ${what}, where one number is needed.`);
    }
    return result.reshape([]).to(values[0]?.dtype ?? 'float64');
  };
}

/** The value of a formula with no variables. The input is there to make the program compute in float64. */
export const numberOf = (formula: string): number =>
  scalarFunction(readFormula(formula, []).text, ['unused'])(float64(0)).item();

export const float64 = (data: Parameters<typeof wg.tensor>[0]): wg.Tensor => wg.tensor(data, { dtype: 'float64' });

// A formula as a curve with parameters, or the reason why it cannot be fitted.
import * as wg from 'wengert';
import { complain } from '../../web/formula/complain';
import { float64, scalarFunction } from '../../web/formula/formula';
import { readModel } from '../../web/formula/reading';
import { checkLimit } from '../../web/sandbox/limits';

/** The formula's value at each x, for a vector of parameters. */
export type Curve = (parameters: wg.Tensor, x: wg.Tensor) => wg.Tensor;

const MOST_PARAMETERS = 20;

/** The formula is computed at one point at a time, where each of these would give back its argument. */
const REDUCTION = /\b(sum|mean|median|prod|a?max|a?min|norm|std|var|cumsum)\(/;
const ELEMENT = /(\p{L}+)\[(\d+)\]/u;

export function modelOf(formula: string, variable: string): { names: string[]; text: string; curve: Curve } {
  const { parameters: names, text } = readModel(formula, [variable]);
  checkLimit('the formula', names.length, 'parameters', MOST_PARAMETERS);
  const [element, list, index] = ELEMENT.exec(formula) ?? [];
  if (element) complain('Argument', `Each parameter needs a name of its own. Write ${list}${index} for ${element}.`);
  const [, reduction] = REDUCTION.exec(text) ?? [];
  if (reduction)
    complain('Argument', `A formula sees one point at a time, so it cannot take a ${reduction}. Write it as a number.`);
  const f = scalarFunction(formula, [variable, ...names]);
  if (names.length === 0)
    complain('Argument', 'This formula has no parameter, so there is nothing to fit. Put in a name, as in a x + b.');
  if (names.includes('y')) complain('Argument', `The formula must give y from ${variable}, so y cannot stand in it.`);

  const ones = [variable, ...names].map(() => float64(1));
  for (const [i, name] of names.entries()) {
    try {
      wg.grad(f, { argnums: i + 1 })(...ones);
    } catch (error) {
      if (!(error instanceof wg.VjpRefusal && error.kind === 'NoGradient')) throw error;
      complain(
        error.kind,
        `The gradient for ${name} is refused: every path from it crosses ${error.op}, whose steps have no slope to follow. ` +
          `Write a number for ${name}, or use a smooth step such as tanh.`,
      );
    }
  }

  const curve: Curve = (parameters, x) => {
    const values = parameters.unbind(0);
    return wg.vmap((at: wg.Tensor) => f(at, ...values))(x);
  };
  return { names, text, curve };
}

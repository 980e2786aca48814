import { curveOf } from '../formula/curve';
import { parseFormula, RESULT, scalarFunction } from '../formula/formula';

/** A formula's program, the program of its derivative, and the curves of both. */
export function differentiate(formula: string) {
  const curve = curveOf(scalarFunction(formula, ['x']));
  const program = parseFormula(formula, ['x']);
  const backward = String(program.backward({ output: RESULT, wrt: ['x'] }));
  // Its comments name lines, and a formula has only one.
  return { curve, forward: String(program), backward: backward.replace(/ *#.*/g, '') };
}

import * as wg from 'wengert';
import { curveOf } from '../formula/curve';
import { parseFormula, RESULT, scalarFunction } from '../formula/formula';

/** A formula's program, the program of its derivative or why that is refused, and the curves of both. */
export function differentiate(formula: string) {
  const curve = curveOf(scalarFunction(formula, ['x']));
  const program = parseFormula(formula, ['x']);
  const found = { curve, forward: String(program) };
  try {
    // Its comments name lines, and a formula has only one.
    return { ...found, backward: String(program.backward({ output: RESULT, wrt: ['x'] })).replace(/ *#.*/g, '') };
  } catch (error) {
    if (!(error instanceof wg.VjpRefusal && error.kind === 'NoGradient')) throw error;
    return {
      ...found,
      backward: `# Refused. Every path from x crosses ${error.op}: ${error.why}. Nothing could learn from this.`,
    };
  }
}

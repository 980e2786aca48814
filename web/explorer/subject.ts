// In the worker: the learner's program, with its inputs and what is differentiated.
import * as wg from 'wengert';
import { checkLimit } from '../sandbox/limits';
import { bulkOf, MOST_NUMBERS, type State } from './state';
import { storedFor, valueFor } from './values';

export type Question = Pick<State, 'program' | 'values' | 'output' | 'held'>;
export type Tensors = Record<string, wg.Tensor>;

export class Subject {
  readonly program: wg.Program;
  readonly output: string;
  /** The inputs to differentiate by. */
  readonly wrt: string[];

  constructor(readonly question: Question) {
    this.program = wg.parseProgram(question.program);
    const { inputs, names } = this.program;
    const numbers = inputs.reduce((count, { shape }) => count + bulkOf(shape ?? []), 0);
    checkLimit('program', names.length, 'statements', 2000);
    checkLimit('program', inputs.length, 'inputs', 200);
    checkLimit('program', numbers, 'numbers in its inputs', MOST_NUMBERS);
    this.output = question.output ?? names.at(-1) ?? '';
    this.wrt = inputs
      .filter(({ name, type }) => type === 'float' && !question.held.includes(name))
      .map(({ name }) => name);
  }

  /** The inputs as tensors. Those in `wrt` require a gradient. */
  inputs(precision: State['precision'] = 'float32'): Tensors {
    const dtypes = { float: precision, int: 'int32', bool: 'bool' } as const;
    const tensors = this.program.inputs.map((input) => {
      const { name, type } = input;
      const { shape, data } = valueFor(input, storedFor(this.question.values, name));
      return [name, wg.tensor(data, { shape, dtype: dtypes[type], name, requiresGrad: this.wrt.includes(name) })];
    });
    return Object.fromEntries(tensors);
  }

  /** Every run draws the same random numbers, or no two methods could agree. */
  run(inputs: Tensors, program = this.program): Tensors {
    wg.manualSeed(0);
    return program.run(inputs);
  }
}

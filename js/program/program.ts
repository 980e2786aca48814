// Tensor programs. docs/programs.md defines the language, and src/program/ implements it.
import { checkNoMore, checkOptions, describe, reject } from '../base/checks.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { check, encodeText, readAddress, readInt, readText } from '../engine/engine.js';
import { RANGE, STATEMENT } from '../engine/layout.js';
import { within } from '../memory/scopes.js';
import { linkEveryOp } from '../ops/families.js';
import type { TensorLike } from '../tensor/from-data.js';
import { derivativeOrThrow } from '../tensor/refusals.js';
import { PERMIT, type Tensor } from '../tensor/tensor.js';
import { receive, receiveTensors, send } from '../tensor/transfer.js';
import { checkZeros, sweeping, ZERO_OPTIONS, type ZeroOptions } from '../transforms/zeros.js';
import { checkRecognized, nearestTo } from './diagnostics.js';
import { bindInputs } from './inputs.js';
import { addressesIn, type ProgramInput, type Statement, statementsOf, withParsed } from './statements.js';

const MOST_BYTES = 2 ** 20;

/** Options of `Program.backward()`. */
export interface ProgramBackwardOptions extends ZeroOptions {
  /** The name to differentiate. By default it is that of the last statement. */
  output?: string;
  /** The names to differentiate by: inputs, or any others. By default they are the float inputs. */
  wrt?: readonly string[];
}

/** A tensor program, made by `parseProgram`. It never changes, and needs no disposing. */
export class Program {
  readonly #text: string;
  readonly #statements: readonly Statement[];

  /** Its `input` statements, in order. */
  readonly inputs: readonly ProgramInput[];
  /** The name of each statement, inputs too, in order. */
  readonly names: readonly string[];
  /** In a backward program, the name of the gradient for each name in `wrt`. In any other it is empty. */
  readonly gradients: Readonly<Record<string, string>> = {};
  /** In a backward program, the input for the output's cotangent. It is `null` if the output has one element. */
  readonly cotangent: string | null = null;

  /** @internal */
  constructor(permit: typeof PERMIT, text: string) {
    if (permit !== PERMIT) fail('Argument', 'Program', 'it has no constructor. Use wg.parseProgram()');
    this.#text = text;
    this.#statements = withParsed('parseProgram', text, statementsOf);
    if (this.#statements.some(({ unknown }) => unknown)) {
      linkEveryOp('parseProgram');
      this.#statements = withParsed('parseProgram', text, statementsOf);
    }
    checkRecognized(text, this.#statements);
    this.inputs = Object.freeze(this.#statements.flatMap(({ input }) => input ?? []));
    this.names = Object.freeze(this.#statements.map(({ name }) => name));
  }

  /**
   * Gives every named tensor, inputs too. An input is a tensor, a number or nested arrays. A name for all that `sort`,
   * `topk` or `split` gave has the same form as in JS.
   */
  run(inputs: Readonly<Record<string, Tensor | TensorLike>> = {}, ...surplus: never[]): Record<string, Tensor> {
    checkNoMore('run', surplus);
    const declarations = this.#statements.filter(({ input }) => input);
    return within('run', () => {
      const [tensors, isWide] = bindInputs(declarations, inputs);
      return withParsed('run', this.#text, (program, wasm) => {
        send('run', tensors);
        check('run', wasm.program_run(program, tensors.length, isWide));
        const results = receiveTensors();
        let taken = 0;
        const entries = addressesIn(program).map((address, i) => {
          const { name, form } = this.#statements[i];
          const own = results.slice(taken, taken + readInt(address + STATEMENT.results + RANGE.count));
          taken += own.length;
          return [name, form === 'pieces' ? own : form === 'tensor' ? own[0] : { values: own[0], indices: own[1] }];
        });
        return Object.fromEntries(entries);
      });
    });
  }

  /** The program that computes the gradients of `output`. It has the same inputs, and maybe one for a cotangent. */
  backward(options?: ProgramBackwardOptions, ...surplus: never[]): Program {
    checkNoMore('backward', surplus);
    const given = checkOptions('backward', options, ['output', 'wrt', ...ZERO_OPTIONS]);
    const {
      output = this.names.at(-1) ?? '',
      wrt = this.inputs.filter(({ type }) => type === 'float').map(({ name }) => name),
    } = given;
    const { allowZero, strongZeros } = checkZeros('backward', given);
    if (!Array.isArray(wrt)) reject('backward', 'wrt', 'an array of names', wrt);
    const positions = new Map(this.names.map((name, at) => [name, at]));
    const end = this.#positionOf('output', output, positions);
    const asked = [...new Set<string>(wrt)].map((name) => this.#positionOf('wrt', name, positions));

    return withParsed('backward', this.#text, (program, wasm) => {
      const addresses = addressesIn(program);
      for (const at of asked) wasm.program_ask(addresses[at]);
      const open = this.#statements[addresses.indexOf(wasm.program_shapeless(program, addresses[end]) >>> 0)];
      if (open) {
        const why = `the shape of ${open.name} was not declared`;
        const advice = `and the backward pass depends on it. Declare it, as in "input ${open.name}: [4, 3]", or [] for a scalar`;
        throw new VjpRefusal('Shapeless', 'backward', open.name, why, `${why}, ${advice}`, open.source);
      }
      const text = readText(
        check(
          'backward',
          sweeping(strongZeros, () => wasm.program_backward(program, addresses[end])),
        ),
      );
      const inOrder = [...asked].sort((a, b) => a - b);
      for (const [i, flow] of receive().entries()) derivativeOrThrow(flow, () => this.names[inOrder[i]], allowZero);
      const gradientAt = (at: number) => readText(readAddress(addresses[at] + STATEMENT.gradient));
      const gradients = Object.freeze(Object.fromEntries(asked.map((at) => [this.names[at], gradientAt(at)])));
      const backward = new Program(PERMIT, text);
      // The cotangent is the one input that this program lacks.
      return Object.assign(backward, { gradients, cotangent: backward.inputs[this.inputs.length]?.name ?? null });
    });
  }

  #positionOf(role: 'output' | 'wrt', name: unknown, positions: Map<string, number>): number {
    if (typeof name !== 'string') reject('backward', role, role === 'wrt' ? 'an array of names' : 'a name', name);
    const at = positions.get(name);
    if (at === undefined) {
      const why = `${describe(name)} is no name of the program`;
      const message = why + nearestTo(name, this.names);
      if (role === 'wrt') fail('Argument', 'backward', message);
      throw new VjpRefusal('UnknownOutput', 'backward', name, why, message);
    }
    const { form, source } = this.#statements[at];
    if (form !== 'tensor')
      fail('Argument', 'backward', `${name} is not one tensor, but ${form}. Name one of them`, source);
    return at;
  }

  /** Text that parses to the same program, in one spelling. Of the comments, only "# from line N" is kept. */
  toString(): string {
    return withParsed('toString', this.#text, (program, wasm) =>
      readText(check('toString', wasm.program_print(program))),
    );
  }
}

/**
 * Reads a tensor program. It refuses text that is not one with `Parse`, and unknown names with `Unrecognized`.
 * @example
 * ```js
 * const program = wg.parseProgram('input x: []\ny = x ^ 3');
 * console.log(program.run({ x: 2 }).y.item()); // 8
 * console.log(program.backward().run({ x: 2 }).d_x.item()); // 12
 * ```
 */
export function parseProgram(text: string, ...surplus: never[]): Program {
  checkNoMore('parseProgram', surplus);
  if (typeof text !== 'string') reject('parseProgram', 'the text', 'a string', text);
  if (text.length > MOST_BYTES || encodeText(text).length - 1 > MOST_BYTES)
    fail('Limit', 'parseProgram', 'the text is past the limit of 1 MiB. Pass large data as inputs');
  return new Program(PERMIT, text.replace(/^\ufeff/, ''));
}

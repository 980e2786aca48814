// The functions inside an operation, such as a loop's body or a checkpoint's steps, as lines of text.
import type * as wg from 'wengert';
import { formatNumber, subscript } from '../ui/format';
import { isComplex } from './preview';
import { abridged, callOf } from './rules';

export interface BodyLine {
  /** How many bodies deep it stands, from 0. */
  depth: number;
  /** What it defines; empty for a heading. */
  name: string;
  text: string;
  shapes: number[][];
}

export interface Body {
  title: string;
  lines: BodyLine[];
  /** How many more lines there are. */
  omitted: number;
}

const MOST_LINES = 100;

const isBuiltIn = (operation: wg.Operation, ...ops: string[]): boolean =>
  operation.class !== 'custom' && ops.includes(operation.op);

const titleOf = (operation: wg.Operation, k: number): string =>
  isBuiltIn(operation, 'cond') ? ['If true', 'If false'][k] : 'Body';

/**
 * Writes out each body of an operation, whose inputs and outputs go by these names outside it. The tensors inside have
 * no values, and are u₁, u₂ and so on, apart from the names that `isTaken`.
 */
export function bodiesOf(
  operation: wg.Operation,
  inputs: string[],
  outputs: string[],
  isTaken: (name: string) => boolean,
): Body[] {
  let count = 0;
  function freshName(): string {
    const name = `u${subscript(++count)}`;
    return isTaken(name) ? freshName() : name;
  }

  function linesOf(caller: wg.Operation, body: wg.OperationBody, given: string[], results: string[], depth: number) {
    const lines: BodyLine[] = [];
    const names = new Map<number, string>();
    const write = (name: string, text: string, tensors: wg.Tensor[]) =>
      lines.push({ depth, name, text, shapes: tensors.map(({ shape }) => [...shape]) });
    function define(tensor: wg.Tensor): string {
      const name = freshName();
      names.set(tensor.key, name);
      return name;
    }
    function nameOf(tensor: wg.Tensor): string {
      if (names.has(tensor.key)) return names.get(tensor.key) as string;
      if (!tensor.ndim && !isComplex(tensor)) return formatNumber(tensor.item());
      write(define(tensor), 'a constant', [tensor]);
      return nameOf(tensor);
    }

    // A loop's carries come first on both sides. Its other results are stacked, and so gain a dim.
    const isCarried = (j: number) =>
      isBuiltIn(caller, 'scan', 'whileLoop') &&
      caller.outputs[j]?.ndim === body.outputs[j]?.ndim &&
      j < body.outputs.length;
    // Nothing inside stands for a predicate.
    const skipped = caller.inputs.length - body.inputs.length;
    for (const [i, input] of body.inputs.entries()) {
      const outside = given[skipped + i];
      if (isCarried(i)) write(define(input), `${outside}, at first`, [input]);
      else if (input.ndim < caller.inputs[skipped + i].ndim) write(define(input), `each row of ${outside}`, [input]);
      else names.set(input.key, outside);
    }
    for (const inner of body.operations) {
      const operands = inner.inputs.map(nameOf);
      const made = inner.outputs.map(define);
      write(abridged(made, ', '), callOf(inner.op, operands).join(''), inner.outputs);
      for (const [k, nested] of inner.bodies.entries()) {
        lines.push({ depth: depth + 1, name: '', text: titleOf(inner, k), shapes: [] });
        for (const line of linesOf(inner, nested, operands, made, depth + 1)) lines.push(line);
      }
    }
    for (const [j, output] of body.outputs.entries()) {
      const [name, result] = [nameOf(output), caller.outputs[j]];
      if (isCarried(j)) {
        const carry = nameOf(body.inputs[j]);
        write(`next ${carry}`, name, [output]);
        write(results[j], `${carry}, at the end`, [result]);
      } else write(results[j], output.ndim < result.ndim ? `each ${name}, stacked` : name, [result]);
    }
    return lines;
  }

  return operation.bodies.map((body, k) => {
    const lines = linesOf(operation, body, inputs, outputs, 0);
    return {
      title: titleOf(operation, k),
      lines: lines.slice(0, MOST_LINES),
      omitted: Math.max(lines.length - MOST_LINES, 0),
    };
  });
}

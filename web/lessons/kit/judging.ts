// What the exercises' checks share. An answer is judged by what it computes, never by how it is spelled.
import * as wg from 'wengert';
import { complain } from '../../formula/complain';
import { float64 } from '../../formula/formula';
import { formatShape } from '../../ui/format';

export interface Verdict {
  isRight: boolean;
  why: string;
}

export const right = (why: string): Verdict => ({ isRight: true, why });
export const wrong = (why: string): Verdict => ({ isRight: false, why });

/** False for NaN. The tolerance leaves room for an answer with a constant typed to six digits. */
export const isClose = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-5 * Math.max(1, Math.abs(b));

/** Where two lists first differ, or -1. */
export const firstDifference = (a: ArrayLike<number>, b: ArrayLike<number>): number =>
  Array.from(a).findIndex((value, i) => !isClose(value, b[i]));

export const haveSameShape = (a: wg.Tensor, b: wg.Tensor): boolean => a.shape.join() === b.shape.join();

export const agree = (a: wg.Tensor, b: wg.Tensor): boolean =>
  haveSameShape(a, b) && firstDifference(a.data(), b.data()) < 0;

/** The same random tensors at every check, so that a verdict can be repeated. */
export function randomTensors<Name extends string>(shapes: Record<Name, number[]>): Record<Name, wg.Tensor> {
  wg.manualSeed(1);
  const entries = Object.entries<number[]>(shapes).map(([name, shape]) => [
    name,
    float64(wg.randn(shape).data()).reshape(shape),
  ]);
  return Object.fromEntries(entries);
}

/** A learner's program, as a function of the inputs that the exercise offers. It need not declare them all. */
export function answerProgram(text: string): (offered: Record<string, wg.Tensor>) => Record<string, wg.Tensor> {
  const program = wg.parseProgram(text);
  return (offered) => {
    const names = program.inputs.map(({ name }) => name);
    const unknown = names.find((name) => !Object.hasOwn(offered, name));
    if (unknown)
      complain('Argument', `There is no input ${unknown} here. The inputs are ${Object.keys(offered).join(', ')}.`);
    return program.run(Object.fromEntries(names.map((name) => [name, offered[name]])));
  };
}

/** The gradient that a program computed for an input: `dx`, or `d_x` as in the explorer. It must have x's shape. */
export function gradientIn(results: Record<string, wg.Tensor>, name: string, input: wg.Tensor): wg.Tensor {
  const gradient = results[`d${name}`] ?? results[`d_${name}`];
  if (!(gradient instanceof wg.Tensor))
    complain('Argument', `The program needs a line "d${name} = …" that gives a tensor.`);
  if (!haveSameShape(gradient, input)) {
    const shapes = `d${name} has the shape ${formatShape(gradient.shape)}, and ${name} has ${formatShape(input.shape)}`;
    complain('Shape', `${shapes}. A gradient has the shape of its value.`);
  }
  return gradient.to(input.dtype);
}

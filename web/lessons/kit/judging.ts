// What the exercises' checks share. An answer is judged by what it computes, never by how it is spelled.
import * as wg from 'wengert';
import { complain } from '../../formula/complain';
import { float64 } from '../../formula/formula';
import { readProgram, type Shapes } from '../../formula/reading';
import { formatNumber, formatShape } from '../../ui/format';

export interface Verdict {
  isRight: boolean;
  why: string;
}

export const right = (why: string): Verdict => ({ isRight: true, why });
export const wrong = (why: string): Verdict => ({ isRight: false, why });

/** False for NaN and infinities. The tolerance leaves room for an answer with a constant typed to six digits. */
export const isClose = (a: number, b: number): boolean =>
  Number.isFinite(b) && Math.abs(a - b) <= 1e-5 * Math.max(1, Math.abs(b));

/** The fewest digits, from `least` up, with which two numbers that differ also look different. */
export function digitsToTell(a: number, b: number, least = 4): number {
  let digits = least;
  while (digits < 17 && a !== b && formatNumber(a, digits) === formatNumber(b, digits)) digits++;
  return digits;
}

/** Two numbers that differ, as texts that differ. */
export const contrast = (a: number, b: number): string[] =>
  [a, b].map((value) => formatNumber(value, digitsToTell(a, b)));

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

/**
 * A learner's program, as a function of the inputs that the exercise offers. It need not declare them all. Its errors
 * point at what was typed, and so does `typedAt` for a place on its tape.
 */
export function answerProgram(typed: string, shapes: Shapes) {
  const { text, typedAt } = readProgram(typed, shapes);

  function retraced<Result>(fn: () => Result): Result {
    try {
      return fn();
    } catch (error) {
      if (error instanceof wg.WengertError && error.source) Object.assign(error, { source: typedAt(error.source) });
      if (error instanceof wg.VjpRefusal) for (const name of error.unknown ?? []) Object.assign(name, typedAt(name));
      throw error;
    }
  }

  const program = retraced(() => wg.parseProgram(text));
  const names = program.inputs.map(({ name }) => name);
  const unknown = names.find((name) => !Object.hasOwn(shapes, name));
  if (unknown)
    complain('Argument', `There is no input ${unknown} here. The inputs are ${Object.keys(shapes).join(', ')}.`);
  const run = (offered: Record<string, wg.Tensor>) =>
    retraced(() => program.run(Object.fromEntries(names.map((name) => [name, offered[name]]))));
  return { run, typedAt };
}

/** The gradient that a program computed for an input: `dx`, `d_x` as in the explorer, or `dX` or `dx_i` as on paper. It must have x's shape. */
export function gradientIn(results: Record<string, wg.Tensor>, name: string, input: wg.Tensor): wg.Tensor {
  const spelling = new RegExp(`^d_?${name}(_i)?$`, 'i');
  const gradient = results[`d${name}`] ?? Object.entries(results).find(([key]) => spelling.test(key))?.[1];
  if (!(gradient instanceof wg.Tensor))
    complain('Argument', `The program needs a line "d${name} = …" that gives a tensor.`);
  if (!haveSameShape(gradient, input)) {
    const shapes = `d${name} has the shape ${formatShape(gradient.shape)}, and ${name} has ${formatShape(input.shape)}`;
    complain('Shape', `${shapes}. A gradient has the shape of its value.`);
  }
  return gradient.to(input.dtype);
}

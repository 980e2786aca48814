// In the worker: the backward program, differentiated as often as was asked, and run.
import * as wg from 'wengert';
import { type Preview, previewOf } from '../tape/preview';
import type { State, Value } from './state';
import { type Question, Subject } from './subject';

export type DeriveRequest = Question & Pick<State, 'again'>;

export interface Derivation {
  text: string;
  /** The name that it differentiates, which is itself a gradient from the second order on. */
  output: string;
  /** The inputs by which the earlier orders were differentiated. It leaves out any that the program has lost. */
  again: string[];
  gradients: { by: string; name: string; value: Preview }[];
  /** The cotangents, which are inputs of the backward programs, and are fed with ones. */
  cotangents: Record<string, Value>;
}

export function derive(request: DeriveRequest): Derivation {
  const subject = new Subject(request);
  const { wrt } = subject;
  const again = request.again.filter((name) => wrt.includes(name));
  let { output } = subject;
  let program = subject.program.backward({ output, wrt });
  for (const by of again) {
    output = program.gradients[by];
    program = program.backward({ output, wrt });
  }

  const inputs = subject.inputs();
  const seeds = program.inputs
    .filter(({ name }) => !Object.hasOwn(inputs, name))
    .map(({ name, shape }) => [name, wg.ones(shape ?? [])] as const);
  const tensors = subject.run({ ...inputs, ...Object.fromEntries(seeds) }, program);
  return {
    text: program.toString(),
    output,
    again,
    gradients: wrt.map((by) => ({ by, name: program.gradients[by], value: previewOf(tensors[program.gradients[by]]) })),
    cotangents: Object.fromEntries(
      seeds.map(([name, ones]) => [name, { shape: [...ones.shape], data: [...ones.data()] }]),
    ),
  };
}

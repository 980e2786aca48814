// In the worker: runs the program on a tape.
import * as wg from 'wengert';
import type { Problem } from '../editor/problems';
import { statementsIn } from '../editor/text';
import { explain } from '../sandbox/serve';
import { type Snapshot, takeSnapshot } from '../tape/snapshot';
import { type Question, Subject } from './subject';

export interface Recording {
  question: Question;
  inputs: readonly wg.ProgramInput[];
  names: readonly string[];
  /** The ops that a program can call. */
  functions: string[];
  output: string;
  wrt: string[];
  /** `null` where the program parses and does not run. Its inputs are still shown, since one of them may be at fault. */
  snapshot: Snapshot | null;
  problems: Problem[];
  /** The input whose open shape stops the backward program. */
  shapeless: string | null;
}

/** What `fn` throws, if anything. */
function errorOf(fn: () => unknown): unknown {
  try {
    fn();
  } catch (error) {
    return error;
  }
}

const isRefusal = (error: unknown, kind: string): error is wg.VjpRefusal =>
  error instanceof wg.VjpRefusal && error.kind === kind;

let functions: string[] | undefined;

/** The parser is asked which of the package's names it knows. */
const findFunctions = (): string[] =>
  Object.keys(wg).filter(
    (name) =>
      !isRefusal(
        errorOf(() => wg.parseProgram(`y = ${name}()`)),
        'Unrecognized',
      ),
  );

export function record(question: Question): Recording {
  const subject = new Subject(question);
  const { program, output, wrt } = subject;
  const { inputs, names } = program;
  functions ??= findFunctions();
  const recording: Recording = {
    question,
    inputs,
    names,
    functions,
    output,
    wrt,
    snapshot: null,
    problems: [],
    shapeless: null,
  };
  if (!names.length) return recording;

  // The tape knows where a name is defined only for the operations that it recorded.
  const spans = new Map(statementsIn(question.program).map(({ name, span }) => [name, span]));
  try {
    const tape = new wg.Tape();
    const given = subject.inputs();
    const tensors = tape.run(() => subject.run(given));
    // The backward program refuses what the tape has no notion of: a name that is not there, and a shape left open.
    const refusal = errorOf(() => program.backward({ output, wrt, allowZero: true }));
    if (!names.includes(output) || !(tensors[output] instanceof wg.Tensor)) throw refusal;
    if (isRefusal(refusal, 'Shapeless')) recording.shapeless = refusal.tensor;
    recording.snapshot = takeSnapshot(tape, tensors[output], { names: tensors });
    for (const node of recording.snapshot.nodes) node.source ??= spans.get(node.name) ?? null;
    // A NaN in a constant was made off the tape, where only the engine's own watch can find the op.
    if (recording.snapshot.nodes.some(({ op, value }) => !op && value.nans)) wg.detectAnomaly(() => subject.run(given));
  } catch (error) {
    recording.problems = explain(error);
  }
  return recording;
}

// Saves a module or a function as an ONNX file.
import { checkText, describe, reject } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import { flag, option, readOptions } from '../../base/options.js';
import { wasm } from '../../engine/engine.js';
import { Module, partsOf } from '../../nn/module.js';
import { Structure } from '../../tree/structure.js';
import { nameOf } from '../graph.js';
import { withOpenBatch } from './batch.js';
import { prune, variable } from './graph.js';
import { inputsOf, isLoaded, ownModel } from './loaded.js';
import { graphProto, namer } from './messages.js';
import { IR_VERSION, PRODUCER, SAVE, writeModel } from './protobuf.js';
import { Tracer } from './trace.js';

/** Options of `onnx.save`. */
export interface SaveOptions {
  /** A name for each tensor among the inputs. By default they are `input`, `input_1` and so on, or their keys in a record. */
  inputNames?: readonly string[];
  /** A name for each tensor of the result, in order. By default they are `output`, `output_1` and so on, or their keys in a record. */
  outputNames?: readonly string[];
  /** Keeps dim 0 of each input open, so that the file runs at any batch size; false by default. */
  dynamicBatch?: boolean;
}

/** The first in which a scatter can take the largest element, and every reduction has its axes as an input. */
const OPSET = 18;

function checkNames(op: string, name: string, given: unknown): string[] {
  if (!Array.isArray(given)) return reject(op, name, 'an array of strings', given);
  return Array.from(
    given,
    (item) => checkText(op, `each of ${name}`, item) || reject(op, `each of ${name}`, 'a name', item),
  );
}

/** The names of the inputs and then of the outputs: those that are given, or else the defaults. */
function chooseNames(given: (string[] | undefined)[], defaults: string[][]): string[] {
  const taken = given.flatMap((names) => names ?? []);
  const twice = taken.find((name, i) => taken.indexOf(name) < i);
  if (twice) fail('Argument', SAVE, `the name ${describe(twice)} is given twice`);
  const fresh = namer(taken);
  return ['input', 'output'].flatMap((side, k) => {
    const names = given[k] ?? defaults[k].map((name) => fresh(name || side));
    if (names.length === defaults[k].length) return names;
    const count = defaults[k].length;
    return fail('Argument', SAVE, `${side}Names must have ${count}, one for each ${side}, but has ${names.length}`);
  });
}

/** A tensor's path in its tree, from the first key of a record on. */
const keyIn = (path: string) => path.replace(/^(\[\d+\])*\.?/, '');

function inEvaluationMode<T>(model: Module, run: () => T): T {
  const modes = [model, ...partsOf(model)].map((module) => [module, module.training] as const);
  try {
    model.eval();
    return run();
  } finally {
    for (const [module, training] of modes) module.training = training;
  }
}

/**
 * The bytes of an ONNX file that computes what a module's `forward` does in evaluation mode, or what a function does, a
 * gradient included. `inputs` are the arguments of one call, of which only the shapes and dtypes count. Nothing is changed.
 * A loaded model keeps its own graph. An op that ONNX cannot express throws `Format`, which names it.
 * @example
 * ```js
 * const model = new wg.nn.Linear(4, 2);
 * const bytes = wg.onnx.save(model, [wg.zeros([1, 4])], { dynamicBatch: true });
 * console.log((await wg.onnx.load(bytes)).outputs[0].shape); // ['batch', 2]
 * ```
 */
export function save(
  model: Module | ((...inputs: never[]) => unknown),
  inputs: readonly unknown[],
  options?: SaveOptions,
  ...surplus: never[]
): Uint8Array<ArrayBuffer> {
  const names = option(undefined, checkNames);
  const table = { inputNames: names, outputNames: names, dynamicBatch: flag(false) };
  const { inputNames, outputNames, dynamicBatch } = readOptions(SAVE, options, surplus, table);
  const isModule = model instanceof Module;
  if (typeof (isModule ? model.forward : model) !== 'function')
    reject(SAVE, 'the model', 'a module or a function', model);
  if (!Array.isArray(inputs)) reject(SAVE, 'the inputs', 'an array of the arguments of one call', inputs);
  if (!wasm.is_unwatched()) fail('Trace', SAVE, 'it cannot run under a tape or a transform');

  const args = new Structure(SAVE, 'data', inputs);
  const f = (isModule ? model.forward.bind(model) : model) as (...inputs: unknown[]) => unknown;
  const inMode = <T>(run: () => T) => (isModule ? inEvaluationMode(model, run) : run());
  const given = [inputNames, outputNames];

  const loaded = isLoaded(model) ? model : undefined;
  const ownNames = loaded && [inputsOf(loaded, inputs).map(nameOf), loaded.outputs.map(nameOf)];
  const isOpen = loaded?.inputs.some(({ shape }) => !shape || (shape.length && typeof shape[0] !== 'number'));
  if (loaded && ownNames && (isOpen || !dynamicBatch)) {
    const written = inMode(() => ownModel(loaded, inputs, chooseNames(given, ownNames)));
    if (written) return writeModel(written);
  }

  const opens = dynamicBatch || !!isOpen;
  const examples = args.tensors.map(({ dtype, shape }) => variable(dtype, shape));
  const tracer = new Tracer((...tensors) => f(...(args.rebuild(tensors) as unknown[])), !opens);
  const graph = inMode(() =>
    opens ? withOpenBatch(examples, (sized) => tracer.trace(sized)) : tracer.trace(examples),
  );
  prune(graph);
  const defaults = [args.paths, tracer.paths].map((paths, k) =>
    paths.map((path, i) => keyIn(path) || (ownNames?.[k][i] ?? '')),
  );
  const states = isModule ? Object.entries({ ...model.parameters(), ...model.buffers() }) : [];
  const stateNames = new Map(states.map(([name, state]) => [state, name]));
  return writeModel({
    irVersion: IR_VERSION,
    producerName: PRODUCER,
    opsetImport: [{ version: OPSET }],
    graph: graphProto(graph, chooseNames(given, defaults), stateNames),
  });
}

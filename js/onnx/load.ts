// From the bytes of an .onnx file to a module.
import { isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, type Option, option, readOptions } from '../base/options.js';
import { type Bytes, checkBytes } from '../io/bytes.js';
import { within } from '../memory/scopes.js';
import { NAMED } from '../nn/module.js';
import { buffer, parameter } from '../ops/state.js';
import { sizeOf } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import { dequantize, type Recipe, weightOf } from './dequantize.js';
import {
  constantOf,
  dtypeOf,
  type ExternalData,
  floatsOf,
  locate,
  locationOf,
  rawOf,
  readerOf,
  tensorProto,
} from './elements.js';
import { type Facts, fuseSteps } from './fuse.js';
import { allNodes, type Flattened, flatten, isOwnDomain, makersIn, nameOf, prune } from './graph.js';
import type { GraphProto, ModelProto, TensorProto, ValueInfoProto } from './model.js';
import { describeValue, Network, Source, type ValueInfo } from './network.js';
import { probe } from './probe.js';
import { LOAD, malformed, quote, readModel } from './protobuf.js';
import { Binder, checkSupport, type Runner } from './steps.js';
import { Usage, untie } from './weights.js';

/** Options of `onnx.load`. */
export interface LoadOptions {
  /** The values to give in the place of the model's own outputs. What only those needed is left out. `values()` has the names. */
  outputs?: readonly string[];
  /** The files that hold the model's weights, by the names that it has for them. */
  externalData?: Readonly<Record<string, Bytes>>;
  /** Turns quantised weights and products into float ones, so that they can be trained. */
  dequantize?: boolean;
}

const checkNames: Option<string[]> = (op, name, given) =>
  Array.isArray(given) && given.length && [...given].every((item) => typeof item === 'string')
    ? given
    : reject(op, name, 'an array of one name or more', given);

const checkFiles: Option<ExternalData> = (op, name, given) =>
  isPlainObject(given) ? (given as ExternalData) : reject(op, name, 'a record of bytes by file name', given);

/** 0 if the model names none, which only the very first files need not. */
function opsetOf({ opsetImport, functions, irVersion }: ModelProto): number {
  const imports = [opsetImport, ...functions.map((body) => body.opsetImport)].flat();
  return imports.find(({ domain }) => isOwnDomain(domain))?.version ?? +(irVersion === 1 || irVersion === 2);
}

function unknownIn(graph: GraphProto, names: string[]): string[] {
  const known = new Set([...makersIn(graph.node).keys(), ...[...graph.input, ...graph.initializer].map(nameOf)]);
  return names.filter((name) => !known.has(name));
}

function cut(graph: GraphProto, outputs: string[]): void {
  const described = new Map([graph.valueInfo, graph.output, graph.input].flat().map((info) => [nameOf(info), info]));
  const unknown = unknownIn(graph, outputs);
  if (unknown.length)
    fail('Argument', LOAD, `the graph has no value ${unknown.map(quote).join(', ')}. The model's values() lists them`);
  graph.output = outputs.map((name) => described.get(name) ?? { name });
}

/** Gives every initializer its `rawData`, once it is sure that the files hold all that is claimed. */
function resolve(graph: GraphProto, size: number, files: ExternalData): void {
  const locations = [...new Set(graph.initializer.flatMap((proto) => locationOf(proto) ?? []))];
  const missing = locations.filter((name) => !Object.hasOwn(files, name));
  if (missing.length)
    malformed(
      `the weights are in ${missing.map(quote).join(', ')}. Pass the bytes of each file as { externalData: { name: bytes } }`,
    );
  const held = locations.reduce((total, name) => total + checkBytes(LOAD, files[name]).length, size);
  const claimed = graph.initializer.reduce((total, proto) => total + locate(proto, files).storedLength, 0);
  // Tensors may share bytes, but not so many that a small file fills the memory.
  if (claimed > 2 * held + 2 ** 20) malformed(`its tensors claim ${claimed} bytes, but the files hold ${held}`);
  graph.initializer = graph.initializer.map((proto) =>
    tensorProto(nameOf(proto), proto.dataType ?? 0, proto.dims, rawOf(proto, files)),
  );
}

function typeOf(elemType: number | undefined, shape: ValueInfo['shape'] = null): ValueInfoProto['type'] {
  const dim = shape?.map((size) => (typeof size === 'number' ? { dimValue: size } : size ? { dimParam: size } : {}));
  return { tensorType: { elemType, shape: dim && { dim } } };
}

/** Binds the main graph. `scalars` may be filled later, before it first runs. */
function compile(graph: GraphProto, opset: number, scalars: Facts['scalars'] = new Map()) {
  const types = new Map(graph.initializer.map((proto) => [nameOf(proto), proto.dataType ?? 0]));
  const binder = new Binder(opset, types, (steps, outputs) => fuseSteps(steps, outputs, { opset, types, scalars }));
  const [runner] = binder.graph(
    graph,
    graph.input.map(({ type }) => type?.tensorType?.elemType),
  );
  return { runner, types };
}

/** Makes the weights, and leaves no view of the file behind. */
function build(
  model: ModelProto,
  flat: Flattened,
  opset: number,
  recipes: Map<string, Recipe>,
  isCut: boolean,
): Network {
  const { graph } = flat;
  const scalars = new Map<string, { value: number; ndim: number }>();
  const { runner, types } = compile(graph, opset, scalars);
  const usage = new Usage(flat, types);
  const constants = new Map<string, () => Tensor>();
  const weights = new Map<string, Tensor>();
  /** What has been made of some bytes, so that tensors which share them share memory too, until one is written. */
  const firstConstants = new Map<object, TensorProto>();
  const firstWeights = new Map<object, Tensor>();
  try {
    for (const proto of graph.initializer) {
      const [name, kind, source] = [nameOf(proto), usage.kindOf(proto), proto.rawData ?? proto];
      if (kind === 'constant') {
        const first = firstConstants.get(source) ?? proto;
        firstConstants.set(source, first);
        proto.rawData = first === proto ? proto.rawData?.slice() : first.rawData;
        constants.set(name, constants.get(nameOf(first)) ?? constantOf(proto, (value) => usage.isMarker(name, value)));
        if (sizeOf(proto.dims) === 1) scalars.set(name, { value: readerOf(proto)(0), ndim: proto.dims.length });
      } else {
        const [make, recipe] = [kind === 'buffer' ? buffer : parameter, recipes.get(name)];
        const state = within(LOAD, () =>
          make(firstWeights.get(source) ?? (recipe ? weightOf(recipe) : floatsOf(proto))),
        );
        firstWeights.set(source, state);
        weights.set(name, state);
        proto.rawData = undefined;
      }
    }
    const run = runOf(runner, graph.input.map(nameOf), types, constants);
    // A sequence keeps its own type, for which it is refused.
    const isDescribed = ({ type }: ValueInfoProto) => type && (!type.tensorType || type.tensorType.shape);
    const needsProbe = isCut && !graph.output.every(isDescribed);
    const shapes = needsProbe ? probe(graph.input.map(describeValue), (given) => run(given, weights, false)) : [];
    graph.output = graph.output.map((info, at) =>
      isDescribed(info) ? info : { name: info.name, type: typeOf(types.get(nameOf(info)), shapes[at]) },
    );
    const needed = new Set([...allNodes(graph).flatMap(({ input }) => input), ...graph.output.map(nameOf)]);
    const network = new Network(new Source({ ...model, graph, functions: [] }, opset, types, needed, run));
    for (const [name, state] of weights) network[NAMED].set(name, state);
    return network.eval();
  } catch (error) {
    for (const state of weights.values()) state.dispose();
    throw error;
  }
}

/** Apart from `build`, so that it closes over nothing of the file's. */
function runOf(
  runner: Runner,
  inputs: string[],
  types: Source['types'],
  constants: Map<string, () => Tensor>,
): Source['run'] {
  const constant = (name: string) => (constants.get(name) as () => Tensor)();
  const isWidened = (name: string, x?: Tensor) => x?.dtype === 'float64' && dtypeOf(types.get(name)) === 'float32';
  return (given, weights, training) => {
    const isWide =
      given.some((x, at) => isWidened(inputs[at], x)) || [...weights].some(([name, x]) => isWidened(name, x));
    return runner(given, { training, isWide, constant, find: (name) => weights.get(name) });
  };
}

/**
 * Reads an ONNX model as a module in evaluation mode, whose float weights are parameters. For a model with several outputs,
 * TypeScript needs `load<Tensor[]>(bytes)`.
 * @example
 * ```js
 * const bytes = wg.onnx.save(new wg.nn.Linear(4, 2), [wg.zeros([1, 4])]); // or a file's bytes
 * const model = await wg.onnx.load(bytes);
 * console.log(model.inputs[0].shape); // [1, 4]
 * console.log(model.forward(wg.ones([1, 4])).shape); // [1, 2]
 * ```
 */
export async function load<Output extends Tensor | Tensor[] = Tensor>(
  bytes: Bytes,
  options?: LoadOptions,
  ...surplus: never[]
): Promise<Network<Output>> {
  const table = { outputs: option(null, checkNames), externalData: option({}, checkFiles), dequantize: flag(false) };
  const { outputs, externalData, dequantize: isFloat } = readOptions(LOAD, options, surplus, table);
  const file = checkBytes(LOAD, bytes);
  const model = readModel(file);
  const opset = opsetOf(model);
  const flat = flatten(model);
  const { graph } = flat;
  // Dequantising adds values, at which the graph can be cut only afterwards.
  const isCutLate = outputs && isFloat && unknownIn(graph, outputs).length > 0;
  if (outputs && !isCutLate) cut(graph, outputs);
  if (!graph.output.length) malformed('the graph has no output');
  prune(graph);
  checkSupport(graph, opset);
  if (opset < 1) malformed('the model names no opset, so it may be cut short');
  graph.input.forEach(describeValue);
  resolve(graph, file.length, externalData);
  untie(flat, model.producerName);
  prune(graph);
  if (isFloat) compile(graph, opset); // the rewriting takes the nodes to be valid
  const recipes = isFloat ? dequantize(flat, opset) : new Map();
  if (isCutLate) {
    cut(graph, outputs);
    prune(graph);
  }
  return build(model, flat, opset, recipes, !!outputs) as Network<Output>;
}

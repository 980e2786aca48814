// From the bytes of an .onnx file to a module.
import { isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, type Option, option, readOptions } from '../base/options.js';
import { type Bytes, checkBytes } from '../io/bytes.js';
import { within } from '../memory/scopes.js';
import { NAMED } from '../nn/module.js';
import { buffer, parameter } from '../ops/state.js';
import { empty } from '../tensor/from-data.js';
import { addressOf, elementsAt, type Tensor } from '../tensor/tensor.js';
import {
  dtypeOf,
  type ExternalData,
  elementsOf,
  floatsOf,
  locate,
  locationOf,
  rawOf,
  tensorProto,
} from './elements.js';
import { allNodes, flatten, isOwnDomain, makersIn, nameOf, prune } from './graph.js';
import type { GraphProto, ModelProto, TensorProto, ValueInfoProto } from './model.js';
import { describeValue, Network, Source, type ValueInfo } from './network.js';
import { probe } from './probe.js';
import { LOAD, malformed, quote, readModel } from './protobuf.js';
import { Binder, checkSupport } from './steps.js';
import { Usage, untieStatistics } from './weights.js';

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

function opsetOf({ opsetImport, functions, irVersion = 0 }: ModelProto): number {
  const imports = [opsetImport, ...functions.map((body) => body.opsetImport)].flat();
  if (!imports.length && (irVersion < 1 || irVersion > 2))
    malformed('the model names no opset, so it may be cut short');
  return imports.find(({ domain }) => isOwnDomain(domain))?.version ?? 1;
}

function cut(graph: GraphProto, outputs: string[]): void {
  const described = new Map([graph.valueInfo, graph.output, graph.input].flat().map((info) => [nameOf(info), info]));
  const known = new Set([...makersIn(graph.node).keys(), ...[...graph.input, ...graph.initializer].map(nameOf)]);
  const unknown = outputs.filter((name) => !known.has(name));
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

/** Takes the elements out of the file, and gives what makes a tensor of them. */
function constantOf(proto: TensorProto, usage: Usage): () => Tensor {
  proto.rawData = proto.rawData?.slice();
  const elements = elementsOf(proto, (value) => usage.isMarker(nameOf(proto), value));
  const dtype = dtypeOf(proto.dataType);
  return () => {
    const x = empty('onnx', proto.dims, dtype);
    elementsAt(addressOf('onnx', x)).set(elements);
    return x;
  };
}

function typeOf(elemType: number | undefined, shape: ValueInfo['shape'] = null): ValueInfoProto['type'] {
  const dim = shape?.map((size) => (typeof size === 'number' ? { dimValue: size } : size ? { dimParam: size } : {}));
  return { tensorType: { elemType, shape: dim && { dim } } };
}

function build(bytes: Uint8Array, outputs: string[] | null, files: ExternalData, _dequantizes: boolean): Network {
  const model = readModel(bytes);
  const opset = opsetOf(model);
  const flat = flatten(model);
  const { graph } = flat;
  if (outputs) cut(graph, outputs);
  if (!graph.output.length) malformed('the graph has no output');
  prune(graph);
  untieStatistics(flat);
  resolve(graph, bytes.length, files);
  prune(graph);
  checkSupport(graph, opset);

  const inputs = graph.input.map(describeValue);
  const constants = new Map<string, () => Tensor>();
  const binder = new Binder(opset, (steps) => steps);
  for (const proto of graph.initializer) binder.types.set(nameOf(proto), proto.dataType ?? 0);
  const inputTypes = graph.input.map(({ type }) => type?.tensorType?.elemType);
  const [runner, outputTypes] = binder.graph(graph, inputTypes);
  const run: Source['run'] = (given, weights, training) =>
    runner(given, {
      training,
      find: (name) => weights.get(name),
      constant: (name) => (constants.get(name) as () => Tensor)(),
    });

  const usage = new Usage(flat, binder.types);
  const weights = new Map<string, Tensor>();
  try {
    for (const proto of graph.initializer) {
      const [name, kind] = [nameOf(proto), usage.kindOf(proto)];
      if (kind === 'constant') constants.set(name, constantOf(proto, usage));
      else {
        const make = kind === 'buffer' ? buffer : parameter;
        within(LOAD, () => weights.set(name, make(floatsOf(proto))).size);
        proto.rawData = undefined;
      }
    }
    const isDescribed = ({ type }: ValueInfoProto) => type?.tensorType?.shape;
    const shapes =
      !outputs || graph.output.every(isDescribed) ? [] : probe(inputs, (given) => run(given, weights, false));
    graph.output = graph.output.map((info, at) =>
      isDescribed(info) ? info : { name: info.name, type: typeOf(outputTypes[at], shapes[at]) },
    );
    const needed = new Set([...allNodes(graph).flatMap(({ input }) => input), ...graph.output.map(nameOf)]);
    const network = new Network(new Source({ ...model, graph, functions: [] }, opset, binder.types, needed, run));
    for (const [name, state] of weights) network[NAMED].set(name, state);
    return network.eval();
  } catch (error) {
    for (const state of weights.values()) state.dispose();
    throw error;
  }
}

/**
 * Reads an ONNX model as a module in evaluation mode, whose float weights are parameters. For a model with several outputs,
 * TypeScript needs `load<Tensor[]>(bytes)`.
 */
export async function load<Output extends Tensor | Tensor[] = Tensor>(
  bytes: Bytes,
  options?: LoadOptions,
  ...surplus: never[]
): Promise<Network<Output>> {
  const table = { outputs: option(null, checkNames), externalData: option({}, checkFiles), dequantize: flag(false) };
  const { outputs, externalData, dequantize } = readOptions(LOAD, options, surplus, table);
  return build(checkBytes(LOAD, bytes), outputs, externalData, dequantize) as Network<Output>;
}

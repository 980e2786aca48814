// A loaded model goes out as its own graph, with the weights that it has now.
import { isPlainObject } from '../../base/checks.js';
import type { DType } from '../../engine/dtype.js';
import { within } from '../../memory/scopes.js';
import { NAMED } from '../../nn/module.js';
import type { Tensor } from '../../tensor/tensor.js';
import { dtypeOf, elementsOf } from '../elements.js';
import { allNodes, nameOf, nodeProto, readsOf, subgraphsOf } from '../graph.js';
import {
  type AttributeProto,
  attributeTypeOf,
  declaredShapeOf,
  ELEMENT_TYPES,
  FLOAT,
  type GraphProto,
  INT64,
  type ModelProto,
  type NodeProto,
  type TensorProto,
  type ValueInfoProto,
} from '../model.js';
import { type Network, SOURCE } from '../network.js';
import { attributeProto, namer, tensorProto, valueInfo } from './messages.js';
import { type Draft, IR_VERSION, PRODUCER } from './protobuf.js';
import { LEAST_OPSET, type Surroundings, upgrade } from './upgrade.js';

/** One whose `forward` has been replaced is a module like any other. */
export const isLoaded = (model: object): model is Network<Tensor | Tensor[]> =>
  SOURCE in model && !Object.hasOwn(model, 'forward');

/** Half precision runs as float32 here, and would round away what training has changed. */
const isHalf = (type = 0) => /float16/.test(ELEMENT_TYPES[type]);
const widened = (type?: number) => (isHalf(type) ? FLOAT : type);

const widenedTensor = (proto: TensorProto): Draft<TensorProto> =>
  isHalf(proto.dataType) ? tensorProto(nameOf(proto), 'float32', proto.dims, elementsOf(proto)) : proto;

/** The values that depend on the inputs of a graph. */
function fedIn(main: GraphProto): Set<string> {
  const nodes = allNodes(main);
  const fed = new Set([main, ...nodes.flatMap(subgraphsOf)].flatMap(({ input }) => input.map(nameOf)));
  for (const node of nodes)
    if (readsOf(node).some((name) => fed.has(name))) for (const name of node.output) fed.add(name);
  return fed;
}

/** What a call gives for each input, by name. */
const examplesOf = (network: Network<Tensor | Tensor[]>, args: readonly unknown[]) =>
  new Map(isPlainObject(args[0]) ? Object.entries(args[0]) : network.inputs.map(({ name }, at) => [name, args[at]]));

/** The inputs of the file. A runtime demands them all, so one that a cut has left unused stays only if the call has it. */
export function inputsOf(network: Network<Tensor | Tensor[]>, args: readonly unknown[]): ValueInfoProto[] {
  const [{ model, needed }, examples] = [network[SOURCE], examplesOf(network, args)];
  return model.graph.input.filter((info) => needed.has(nameOf(info)) || examples.get(nameOf(info)));
}

/** A file must say how many dims each input and output has. A call shows that, where the model's own did not. */
function ranksOf(network: Network<Tensor | Tensor[]>, args: readonly unknown[]): number[] {
  return within('onnx.save', () => {
    const outputs = [network.forward(...(args as Tensor[]))].flat();
    const inputs = inputsOf(network, args).map((info) => examplesOf(network, args).get(nameOf(info)) as Tensor);
    return [...inputs, ...outputs].map((x) => x.ndim);
  });
}

/** `names` are those of the inputs and then of the outputs. It gives nothing if a node is too old to upgrade. */
export function ownModel(
  network: Network<Tensor | Tensor[]>,
  args: readonly unknown[],
  names: string[],
): Draft<ModelProto> | undefined {
  const { model, opset, types, needed } = network[SOURCE];
  const main = { ...model.graph, input: inputsOf(network, args) };
  const fresh = namer(new Set([...types.keys(), ...names]));
  const initializer: Draft<TensorProto>[] = [];
  const dtypeIn = (name: string): DType => dtypeOf(types.get(name));
  const surroundings: Surroundings = {
    opset,
    fresh,
    isRead: (name) => !!name && needed.has(name),
    dtypeOf: dtypeIn,
    constant: (...content) => nameOf(initializer[initializer.push(tensorProto(fresh('constant'), ...content)) - 1]),
  };

  // An input or an output that changes its name or its type gets a node, and a value that has its new name makes way.
  const ends = [...main.input, ...main.output];
  const isInput = (at: number) => at < main.input.length;
  const isCast = (at: number) => isInput(at) && ELEMENT_TYPES[types.get(nameOf(ends[at])) ?? 0] === 'int32';
  const staying = new Set(names.filter((name, at) => name === nameOf(ends[at]) && !isCast(at)));
  const moved = new Map(
    names.filter((name) => types.has(name) && !staying.has(name)).map((name) => [name, fresh(name)]),
  );
  const renamed = (name: string) => moved.get(name) ?? name;
  const bridges = ends.map((info, at): Draft<NodeProto>[] => {
    const [inner, outer] = [[renamed(nameOf(info))], [names[at]]];
    if (staying.has(names[at])) return [];
    if (!isInput(at)) return [{ opType: 'Identity', input: inner, output: outer }];
    const attribute = [attributeProto('to', 'i', widened(types.get(nameOf(info))))];
    return [{ opType: 'Cast', input: outer, output: inner, attribute }];
  });

  const fed = fedIn(main);
  let isTooOld = false;

  function rewriteAttribute(proto: AttributeProto): AttributeProto {
    const { name = '', g, t, i } = proto;
    return {
      ...proto,
      type: attributeTypeOf(proto),
      i: /^(to|dtype|output_dtype)$/.test(name) ? widened(i) : i,
      t: t && (widenedTensor(t) as TensorProto),
      g: g && (rewrite(g) as GraphProto),
    };
  }

  /** The node as the module runs it in evaluation mode. */
  function asItRuns(node: NodeProto): NodeProto[] {
    const { opType, input, output } = node;
    const attribute = node.attribute.map(rewriteAttribute);
    const isStored = (from: number) => input.slice(from).every((name) => !name || !fed.has(name));
    if (opType === 'Dropout' && isStored(2)) return [{ ...node, attribute, input: input.slice(0, 2) }];
    if (opType === 'BatchNormalization' && isStored(3) && !output.slice(3).some(surroundings.isRead)) {
      const statistics = [1, 2].flatMap((at) =>
        output[at] ? nodeProto('Identity', [input[at + 2]], [output[at]]) : [],
      );
      const kept = attribute.filter(({ name }) => name !== 'training_mode');
      return [{ ...node, attribute: kept, output: [output[0]] }, ...statistics];
    }
    if (opType !== 'Cast' || !isHalf(types.get(output[0]))) return [{ ...node, attribute }];
    const rounded = [fresh(output[0])];
    return [{ ...node, output: rounded }, nodeProto('Cast', rounded, output, attribute)];
  }

  function rewrite(graph: GraphProto) {
    const declare = (info: ValueInfoProto) => {
      const [name, type, dims] = [renamed(nameOf(info)), widened(types.get(nameOf(info))), declaredShapeOf(info)];
      // That of a sequence is left to be inferred.
      if (!info.type?.tensorType) return { name };
      return dims ? valueInfo(name, type, dims) : { name, type: { tensorType: { elemType: type } } };
    };
    const node = graph.node
      .flatMap(asItRuns)
      .flatMap((old) => {
        const upgraded = upgrade(old, surroundings);
        isTooOld ||= !upgraded;
        return upgraded ?? [];
      })
      .map((each) => ({ ...each, input: each.input?.map(renamed), output: each.output?.map(renamed) }));
    return { name: graph.name || 'main', node, input: graph.input.map(declare), output: graph.output.map(declare) };
  }

  const { name, node } = rewrite(main);
  if (isTooOld) return;
  for (const proto of main.initializer) {
    const own = nameOf(proto);
    const weight = network[NAMED].get(own);
    const written = weight ? tensorProto(own, dtypeIn(own), proto.dims, weight.data()) : widenedTensor(proto);
    initializer.push({ ...written, name: renamed(own) });
  }
  const ranks = ends.every(declaredShapeOf) ? [] : ranksOf(network, args);
  const infos = ends.map((info, at) =>
    valueInfo(
      names[at],
      isCast(at) ? INT64 : widened(types.get(nameOf(info))),
      declaredShapeOf(info) ?? Array(ranks[at]).fill(null),
    ),
  );
  const count = main.input.length;
  return {
    irVersion: Math.max(model.irVersion ?? 0, IR_VERSION),
    producerName: PRODUCER,
    opsetImport: [{ version: Math.max(opset, LEAST_OPSET) }],
    metadataProps: model.metadataProps,
    graph: {
      name,
      initializer,
      node: [...bridges.slice(0, count).flat(), ...node, ...bridges.slice(count).flat()],
      input: infos.slice(0, count),
      output: infos.slice(count),
    },
  };
}

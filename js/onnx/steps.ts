// Binds each node of a graph to its operator, once, and runs the steps that result.
import { WengertError } from '../base/errors.js';
import { isPinned, within } from '../memory/scopes.js';
import { sizeOf } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import { bindControl, isControl } from './control.js';
import { elementsOf, rawOf, tensorProto } from './elements.js';
import { allNodes, isOwnDomain, nameOf, readsOf } from './graph.js';
import { ATTRIBUTE_FIELDS, type AttributeProto, attributeTypeOf, type GraphProto, type NodeProto } from './model.js';
import { type Attribute, bind, type NodeDefinition } from './operator.js';
import { operatorNamed } from './ops/index.js';
import { malformed, quote } from './protobuf.js';

/** What a graph runs in. */
export interface Context {
  training: boolean;
  /** Whether the model has been converted to float64, which its constants and its casts must then follow. */
  isWide: boolean;
  /** A value from outside the graph: of a graph around it, or a weight. */
  find(name: string): Tensor | undefined;
  /** A new tensor for a constant. */
  constant(name: string): Tensor;
}

export interface Step {
  node: NodeProto;
  /** Its inputs, and what it looks up in the context. */
  reads: string[];
  /** An output may be one of the values that it reads. */
  run(inputs: (Tensor | undefined)[], context: Context): readonly Tensor[];
}

/** Gives a graph's outputs for its inputs. */
export type Runner = (inputs: readonly Tensor[], context: Context) => Tensor[];

export function checkSupport(graph: GraphProto, opset: number): void {
  const missing = allNodes(graph).flatMap(({ opType = '', domain }) =>
    !isOwnDomain(domain) ? `${domain}.${opType}` : operatorNamed(opType) || isControl(opType) ? [] : opType,
  );
  if (missing.length)
    malformed(
      `the model, of opset ${opset}, has ops that are not supported: ${[...new Set(missing)].sort().join(', ')}`,
    );
}

function attributeOf(proto: AttributeProto): Attribute {
  const field = ATTRIBUTE_FIELDS[attributeTypeOf(proto)];
  if (field === 't' && proto.t) {
    const { dataType = 0, dims, dataLocation } = proto.t;
    if (sizeOf(dims) > 1 || dataLocation) malformed(`the attribute ${quote(proto.name)} must hold one element`);
    proto.t = tensorProto(nameOf(proto), dataType, dims, rawOf(proto.t).slice());
    return { type: dataType, shape: dims, data: elementsOf(proto.t) };
  }
  if (!field || field === 't' || field === 'g') return malformed(`the attribute ${quote(proto.name)} is not supported`);
  return proto[field] ?? (field === 's' ? '' : 0);
}

/** Adds the node to the message of an error that `act` throws. */
function blaming<T>({ name, opType, output }: NodeProto, act: () => T): T {
  try {
    return act();
  } catch (error) {
    if (error instanceof WengertError && !error.message.includes('(in the '))
      error.message += ` (in the ${opType} node ${name ? quote(name) : `that gives ${quote(output[0])}`})`;
    throw error;
  }
}

/** Runs steps in order, and frees each value after its last use. */
export function runnerOf(steps: readonly Step[], inputs: readonly string[], outputs: readonly string[]): Runner {
  const seen = new Set(outputs);
  const isLast = (name: string) => !seen.has(name) && seen.add(name);
  const ending = [...steps]
    .reverse()
    .map(({ node, reads }) => [...node.output, ...reads].filter(isLast))
    .reverse();
  return (given, outer) =>
    within('onnx', () => {
      const values = new Map(inputs.map((name, at) => [name, given[at]]));
      /** How many names each tensor that was made here has. */
      const holders = new Map<Tensor, number>();
      const find = (name: string) => values.get(name) ?? outer.find(name);
      const context = { ...outer, find };
      const settled = (x: Tensor) => (outer.isWide && x?.dtype === 'float32' ? x.to('float64') : x);
      /** A constant is made where it is first read, so that it is known even in the body of a loop. */
      const get = (name: string) => {
        if (!name) return undefined;
        if (!find(name))
          hold(
            name,
            within('onnx', () => settled(outer.constant(name))),
            true,
          );
        return find(name);
      };
      const hold = (name: string, x: Tensor, isNew: boolean) => {
        values.set(name, x);
        if (isNew || holders.has(x)) holders.set(x, (holders.get(x) ?? 0) + 1);
      };
      steps.forEach(({ node, reads, run }, at) => {
        const operands = node.input.map(get);
        const results = blaming(node, () => within('onnx', () => run(operands, context).map(settled)));
        const old = reads.map(find);
        node.output.forEach((name, i) => {
          if (name) hold(name, results[i], !old.includes(results[i]));
        });
        for (const name of ending[at]) {
          const x = values.get(name) as Tensor;
          const count = holders.get(x);
          // A fused step that falls back on its nodes may want a constant again.
          values.delete(name);
          if (count) holders.set(x, count - 1);
          if (count === 1 && !isPinned(x)) x.dispose();
        }
      });
      return outputs.map(get) as Tensor[];
    });
}

/** Binds graphs, and notes the element type of each value on the way. */
export class Binder {
  /** The values that depend on an input of a graph. */
  readonly #fed = new Set<string>();

  /** `rewrite` may put faster steps in the place of a graph's. It is called when that first runs. */
  constructor(
    readonly opset: number,
    readonly types: Map<string, number>,
    readonly rewrite: (steps: Step[], outputs: string[]) => Step[],
  ) {}

  #step(node: NodeProto): Step {
    const op = node.opType ?? '';
    const plain = node.attribute.filter(({ g }) => !g);
    const definition: NodeDefinition = {
      op,
      opset: this.opset,
      attributes: new Map(plain.map((proto) => [nameOf(proto), attributeOf(proto)])),
      types: node.input.map((name) => this.types.get(name)),
      stored: node.input.map((name) => !this.#fed.has(name)),
      outputs: node.output.reduce((count, name, at) => (name ? at + 1 : count), 0),
    };
    const operator = operatorNamed(op);
    if (operator && plain.length < node.attribute.length) malformed(`${op} takes no graph`);
    const bound = operator && bind(operator, definition);
    const { types, run } = bound
      ? { types: bound.types, run: ((inputs, { training }) => bound.run(inputs, training)) as Step['run'] }
      : bindControl(node, definition, this);
    node.output.forEach((name, at) => {
      if (name) this.types.set(name, types[at] ?? malformed(`${op} has no output ${at}`));
    });
    const reads = readsOf(node);
    if (reads.some((name) => this.#fed.has(name))) for (const name of node.output) this.#fed.add(name);
    return { node, reads, run };
  }

  graph({ node, input, output }: GraphProto, inputTypes: readonly (number | undefined)[]): [Runner, types: number[]] {
    const [inputs, outputs] = [input.map(nameOf), output.map(nameOf)];
    if (inputs.length !== inputTypes.length)
      malformed(`a subgraph has ${inputs.length} inputs, but is given ${inputTypes.length}`);
    inputs.forEach((name, at) => {
      if (name) this.types.set(name, inputTypes[at] ?? malformed(`nothing is given for ${quote(name)}`));
    });
    for (const name of inputs) this.#fed.add(name);
    const steps = node.map((each) => blaming(each, () => this.#step(each)));
    let runner: Runner | undefined;
    const run: Runner = (given, context) => {
      runner ??= runnerOf(this.rewrite(steps, outputs), inputs, outputs);
      return runner(given, context);
    };
    return [run, outputs.map((name) => this.types.get(name) ?? malformed('an output has no name'))];
  }
}

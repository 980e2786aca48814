// Brings a model to the one form that the rest of the loader takes: no functions, no Constant nodes, every tensor an
// initializer of the main graph, every name unique, and each node after those that it reads.
import { fail } from '../base/errors.js';
import { tensorProto } from './elements.js';
import type { AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto } from './model.js';
import { FLOAT, INT64 } from './model.js';
import { LOAD, malformed, quote } from './protobuf.js';

/** Of subgraphs and calls together. */
const MAX_NESTING = 32;
/** Functions that each call the next twice would fill the memory from a file of a kilobyte. */
const MAX_INLINED = 2 ** 19;

/** What a name counts for against that. */
const costOf = (name = '') => 1 + (name.length >> 6);

export const nameOf = ({ name = '' }: { name?: string }): string => name;
export const isOwnDomain = (domain?: string): boolean => !domain || domain === 'ai.onnx';
export const subgraphsOf = (node: NodeProto): GraphProto[] => node.attribute.flatMap(({ g }) => g ?? []);

/** The nodes of a graph and of its subgraphs. Each comes after those that it reads, or that are inside it. */
export const allNodes = (graph: GraphProto): NodeProto[] =>
  graph.node.flatMap((node) => [...subgraphsOf(node).flatMap(allNodes), node]);

export const nodeProto = (opType: string, input: string[], output: string[], attribute: AttributeProto[] = []) => ({
  opType,
  input,
  output,
  attribute,
});

export const attributeProto = (name: string, value: Partial<AttributeProto>): AttributeProto => ({
  name,
  floats: [],
  ints: [],
  strings: [],
  ...value,
});

/** The names that a node reads: its inputs, and what its subgraphs take from outside. */
export function readsOf(node: NodeProto): string[] {
  const captured = subgraphsOf(node).flatMap((graph) => {
    const own = new Set([...graph.input.map(nameOf), ...graph.node.flatMap(({ output }) => output)]);
    return graph.node.flatMap(readsOf).filter((name) => !own.has(name));
  });
  return [...node.input.filter(Boolean), ...new Set(captured)];
}

export const makersIn = (nodes: NodeProto[]): Map<string, NodeProto> =>
  new Map(nodes.flatMap((node) => node.output.filter(Boolean).map((name) => [name, node])));

/** Keeps the file's order where that is valid. */
function sorted(nodes: NodeProto[]): NodeProto[] {
  const makers = makersIn(nodes);
  const done = new Set<NodeProto>();
  const begun = new Set<NodeProto>();
  const path: [node: NodeProto, unread: string[]][] = [];
  const visit = (node: NodeProto | undefined, name?: string) => {
    if (!node || done.has(node)) return;
    if (begun.has(node)) malformed(`the graph has a cycle: ${quote(name)} depends on itself`);
    begun.add(node);
    path.push([node, readsOf(node)]);
  };
  for (const root of nodes) {
    for (visit(root); path.length; ) {
      const [node, unread] = path[path.length - 1];
      const name = unread.pop();
      if (name) visit(makers.get(name), name);
      else {
        done.add(node);
        path.pop();
      }
    }
  }
  return [...done];
}

/** Drops the nodes, initializers and notes that no output needs. */
export function prune(graph: GraphProto, needed = new Set<string>()): void {
  for (const output of graph.output) needed.add(nameOf(output));
  const isNeeded = (node: NodeProto) => {
    if (!node.output.some((name) => name && needed.has(name))) return false;
    for (const name of node.input) needed.add(name);
    for (const inner of subgraphsOf(node)) prune(inner, needed);
    return true;
  };
  graph.node = graph.node.reverse().filter(isNeeded).reverse();
  graph.initializer = graph.initializer.filter((proto) => needed.has(nameOf(proto)));
  graph.valueInfo = graph.valueInfo.filter((info) => needed.has(nameOf(info)));
}

/** Gives names that no value has yet. */
export class Names {
  readonly #counts = new Map<string, number>();

  /** `wish` itself if it is free. */
  fresh(wish: string): string {
    let name = wish;
    for (let count = this.#counts.get(wish) ?? 0; this.#counts.has(name); name = `${wish}_${count}`)
      this.#counts.set(wish, ++count);
    this.#counts.set(name, 0);
    return name;
  }
}

function valueOfConstant(node: NodeProto): TensorProto {
  const { name, t, f = 0, i = 0, floats, ints } = node.attribute[0] ?? attributeProto('no value', {});
  // The greatest int64 has been rounded up.
  const longs = (list: number[]) => BigInt64Array.from(list, (n) => BigInt(n) - BigInt(n === 2 ** 63));
  if (name === 'value_float') return tensorProto('', FLOAT, [], Float32Array.of(f));
  if (name === 'value_floats') return tensorProto('', FLOAT, [floats.length], Float32Array.from(floats));
  if (name === 'value_int') return tensorProto('', INT64, [], longs([i]));
  if (name === 'value_ints') return tensorProto('', INT64, [ints.length], longs(ints));
  return t ?? malformed(`a Constant with ${name} is not supported`);
}

/** A graph or a function's body, while it is being renamed. */
interface Scope {
  names: Map<string, string>;
  outer?: Scope;
  /** The attributes of the call that it is inside. */
  given?: Map<string, AttributeProto>;
  depth: number;
}

export interface Flattened {
  graph: GraphProto;
  names: Names;
  /** The initializers that were Constant nodes. */
  inline: Set<string>;
}

export function flatten({ graph: main, functions }: ModelProto): Flattened {
  const names = new Names();
  const inline = new Set<string>();
  const initializer: TensorProto[] = [];
  /** A function's tensor is one weight, however often that is called. */
  const hoisted = new Map<object, string>();
  const keyOf = (domain = '', name = '', overload = '') => JSON.stringify([domain, name, overload]);
  const bodies = new Map(functions.map((body) => [keyOf(body.domain, body.name, body.overload), body]));
  const calling = new Set<object>();
  let inlined = 0;

  function spend(count: number): void {
    if (calling.size) inlined += count;
    if (inlined > MAX_INLINED)
      fail('Limit', LOAD, `its functions may expand to ${MAX_INLINED} nodes and names at most`);
  }

  function declare(scope: Scope, name: string, prefix = ''): string {
    spend(costOf(name));
    if (scope.names.has(name)) malformed(`two values have the name ${quote(name)}`);
    const unique = name && names.fresh(prefix + name);
    if (name) scope.names.set(name, unique);
    return unique;
  }

  function find(scope: Scope | undefined, name: string): string {
    if (!scope) malformed(`nothing gives the value ${quote(name)}`);
    spend(costOf(name));
    return name && (scope.names.get(name) ?? find(scope.outer, name));
  }

  function hoist(source: object, name: string, make: () => TensorProto): NodeProto[] {
    const first = hoisted.get(source);
    if (first) return [nodeProto('Identity', [first], [name])];
    hoisted.set(source, name);
    initializer.push({ ...make(), name });
    return [];
  }

  function expand(node: NodeProto, scope: Scope): NodeProto[] {
    spend(costOf(`${node.domain}${node.opType}${node.overload}`) + node.attribute.length);
    const [input, output] = [node.input, node.output].map((list) => list.map((name) => find(scope, name)));
    const attribute = node.attribute.flatMap((own) => {
      const { name, refAttrName, g } = own;
      if (g) return { ...own, g: renamed(g, { ...scope, names: new Map(), outer: scope, depth: scope.depth + 1 }) };
      if (!refAttrName) return own;
      const given = scope.given?.get(refAttrName);
      if (given?.g) malformed('a graph as the attribute of a function is not supported');
      return given ? { ...given, name } : [];
    });
    for (const { ints, floats, strings } of attribute) spend((ints.length + floats.length + strings.length) >> 4);
    if (node.opType === 'Constant' && isOwnDomain(node.domain) && output[0]) {
      inline.add(output[0]);
      return hoist(attribute[0]?.t ?? {}, output[0], () => valueOfConstant({ ...node, attribute }));
    }
    const body = bodies.get(keyOf(node.domain, node.opType, node.overload));
    if (!body) return [{ ...node, input, output, attribute }];
    if (calling.has(body)) malformed(`the function ${quote(body.name)} calls itself, which is a cycle`);
    if (input.length > body.input.length || output.length > body.output.length)
      malformed(`a call of ${quote(body.name)} has more inputs or outputs than that function`);
    calling.add(body);
    spend(body.input.length + body.attributeProto.length);
    const inner: Scope = {
      names: new Map(body.input.map((name, at) => [name, input[at] ?? ''])),
      given: new Map([...body.attributeProto, ...attribute].map((each) => [nameOf(each), each])),
      depth: scope.depth + 1,
    };
    const nodes = expandAll(body.node, inner, `${(node.name || node.opType)?.slice(0, 200)}/`);
    calling.delete(body);
    return nodes.concat(output.map((name, at) => nodeProto('Identity', [find(inner, body.output[at])], [name])));
  }

  function expandAll(nodes: NodeProto[], scope: Scope, prefix = ''): NodeProto[] {
    if (scope.depth > MAX_NESTING) fail('Limit', LOAD, `graphs and calls may nest ${MAX_NESTING} deep at most`);
    for (const { output } of nodes) for (const name of output) declare(scope, name, prefix);
    return nodes.flatMap((node) => expand(node, scope));
  }

  function renamed(graph: GraphProto, scope: Scope): GraphProto {
    if (graph.sparseInitializer.length) malformed('sparse initializers are not supported');
    spend(graph.input.length + graph.valueInfo.length);
    const aliases = graph.initializer.flatMap((proto) => hoist(proto, declare(scope, nameOf(proto)), () => proto));
    // Old files list their weights among the inputs.
    const input = graph.input
      .filter((info) => !scope.names.has(nameOf(info)))
      .map((info) => ({ ...info, name: declare(scope, nameOf(info)) }));
    const node = aliases.concat(expandAll(graph.node, scope));
    const rename = (info: ValueInfoProto) => ({ ...info, name: find(scope, nameOf(info)) });
    const made = makersIn(node);
    const output = graph.output.map(rename).map((info) => {
      if (!scope.outer || made.has(info.name)) return info;
      // The outputs of a subgraph must be its own.
      const name = names.fresh(info.name);
      node.push(nodeProto('Identity', [info.name], [name]));
      return { ...info, name };
    });
    const valueInfo = graph.valueInfo.filter((info) => scope.names.has(nameOf(info))).map(rename);
    return { ...graph, initializer: [], input, node: sorted(node), output, valueInfo };
  }

  return { graph: { ...renamed(main as GraphProto, { names: new Map(), depth: 0 }), initializer }, names, inline };
}

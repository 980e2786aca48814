// Tells a model's tensors apart, by how they are used: parameters, buffers and constants.
import { sizeOf } from '../tensor/from-data.js';
import { isFloatType, readerOf } from './elements.js';
import { allNodes, type Flattened, makersIn, nameOf, subgraphsOf } from './graph.js';
import type { GraphProto, NodeProto, TensorProto } from './model.js';
import { type Role, roleOf } from './operator.js';
import { operatorNamed } from './ops/index.js';

/** The ops whose result has the values of their data, and no others. */
const MOVERS = /^(Identity|Reshape|Flatten|Transpose|Squeeze|Unsqueeze|Expand|Tile|Slice|Gather|Split|Concat)$/;
/** The ops whose operands are weights, whatever their size and values. */
const LAYERS = /^(Conv|ConvTranspose|Gemm|MatMul|PRelu|.*Normalization)$/;
const RECURRENT = /^(LSTM|GRU|RNN)$/;

type Use = [node: NodeProto, at: number];

function roleAt([{ opType = '' }, at]: Use): Role {
  const operator = operatorNamed(opType);
  if (operator) return roleOf(operator, at);
  return (opType === 'If' || opType === 'Loop') && at < 2 ? 'fixed' : 'data';
}

function usesIn(nodes: NodeProto[]): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  for (const node of nodes) {
    node.input.forEach((name, at) => {
      if (!uses.get(name)?.push([node, at])) uses.set(name, [[node, at]]);
    });
  }
  return uses;
}

/**
 * PyTorch's exporters store equal tensors once, such as the biases of a new model, or a batch norm's variance and scale.
 * Training must not tie them. The older exporter leaves each name on an Identity. The copies share their `rawData`.
 */
export function untie({ graph, names }: Flattened, producer?: string): void {
  const tensors = new Map(graph.initializer.map((proto) => [nameOf(proto), proto]));
  graph.node = graph.node.filter(({ name = '', opType, input: [from], output: [to] }) => {
    const proto = producer === 'pytorch' && opType === 'Identity' && /^Identity_\d+$/.test(name) && tensors.get(from);
    // A matrix that it has named itself may be the transpose of a weight that two layers do share.
    if (!proto || !to || !isFloatType(proto.dataType) || (to.startsWith('onnx::') && proto.dims.length > 1))
      return true;
    graph.initializer.push({ ...proto, name: to });
    return false;
  });
  const uses = usesIn(allNodes(graph));
  const isStatistic = (use: Use) => roleAt(use) === 'statistic';
  for (const proto of [...graph.initializer]) {
    const all = uses.get(nameOf(proto)) ?? [];
    for (const [node, at] of all.every(isStatistic) ? [] : all.filter(isStatistic)) {
      node.input[at] = names.fresh(nameOf(proto));
      graph.initializer.push({ ...proto, name: node.input[at] });
    }
  }
}

// What a value is used for, as bits.
const DATA = 1;
const STATISTIC = 2;
const LAYER = 4;
const INITIAL_STATE = 8;
/** Its very value counts, and not only that it is past the end. */
const NOT_AN_END = 16;
const ARITHMETIC = 32;
/** The scale or the shift of a norm that must have them, and gets ones and zeros where it learns none. */
const AFFINE = 64;

function holdsOnly(proto: TensorProto, fits: (value: number) => boolean): boolean {
  const read = readerOf(proto);
  for (let i = sizeOf(proto.dims); i--; ) if (!fits(read(i))) return false;
  return true;
}

const isAll = (proto: TensorProto, wanted: number) => holdsOnly(proto, (value) => value === wanted);

/** Zeros, with ones or with one very negative number. */
function isMask(proto: TensorProto): boolean {
  let other = 0;
  const isTwoValued = holdsOnly(proto, (value) => {
    other ||= value;
    return value === 0 || value === other;
  });
  return isTwoValued && (other <= -100 || (other === 1 && !isAll(proto, 1)));
}

export class Usage {
  readonly #bits = new Map<string, number>();
  readonly #inline: Set<string>;

  /** `types` has the element type of every value. */
  constructor({ graph, inline }: Flattened, types: ReadonlyMap<string, number>) {
    this.#inline = inline;
    const nodes = allNodes(graph);
    const makers = makersIn(nodes);
    const bits = this.#bits;
    const mark = (name: string, more: number) => bits.set(name, (bits.get(name) ?? 0) | more);
    const graphs: GraphProto[] = [graph, ...nodes.flatMap(subgraphsOf)];
    /** What depends on the values of the inputs, and not only on their shapes. */
    const varying = new Set(graphs.flatMap(({ input }) => input.map(nameOf)));
    for (const node of nodes) {
      const varies = node.input.some((name, at) => varying.has(name) && roleAt([node, at]) !== 'like');
      if (varies || subgraphsOf(node).some(({ output }) => output.some((info) => varying.has(nameOf(info)))))
        for (const name of node.output) if (name) varying.add(name);
    }
    const isWeighted = (name: string) => {
      const { opType = '', input = [] } = makers.get(name) ?? {};
      return LAYERS.test(opType) && !varying.has(input[1]);
    };
    for (const info of graph.output) mark(nameOf(info), DATA | NOT_AN_END);
    for (const node of nodes.reverse()) {
      const { opType = '', input, output } = node;
      const varies = output.some((name) => varying.has(name));
      const isFloat = output.some((name) => isFloatType(types.get(name)));
      const after = output.reduce((all, name) => all | (bits.get(name) ?? 0), 0);
      for (const inner of subgraphsOf(node))
        for (const info of inner.output) mark(nameOf(info), NOT_AN_END | (varies ? DATA : after));
      const isBias = opType === 'Add' && input.some(isWeighted);
      input.forEach((name, at) => {
        const role = roleAt([node, at]);
        const moves = role === 'data' && (MOVERS.test(opType) || opType === 'Cast');
        let use = role === 'statistic' ? STATISTIC : 0;
        if (role === 'data') use = varies ? DATA : isFloat ? after & (DATA | STATISTIC) : 0;
        if (moves) use |= after & ~(DATA | STATISTIC | (varies ? LAYER : 0));
        else if (opType !== 'Slice' && role !== 'like') use |= NOT_AN_END;
        if (/^(Add|Sub|Mul|Div|Mod|Pow|Sum|MatMul)$/.test(opType) || (opType === 'Cast' && isFloat)) use |= ARITHMETIC;
        if (LAYERS.test(opType) || isBias) use |= LAYER;
        if (/^(Instance|Layer)Normalization$/.test(opType)) use |= AFFINE;
        if (RECURRENT.test(opType)) use |= at === 5 || at === 6 ? INITIAL_STATE : LAYER;
        mark(name, use);
      });
    }
  }

  kindOf(proto: TensorProto): 'parameter' | 'buffer' | 'constant' {
    const name = nameOf(proto);
    const bits = this.#bits.get(name) ?? 0;
    const size = sizeOf(proto.dims);
    if (!proto.rawData) return 'parameter'; // it was quantised
    if (!isFloatType(proto.dataType) || !proto.dims.length || !size) return 'constant';
    if (!(bits & DATA)) return bits & STATISTIC ? 'buffer' : 'constant';
    if (bits & AFFINE && this.#inline.has(name) && (isAll(proto, 0) || isAll(proto, 1))) return 'constant';
    if (bits & LAYER) return 'parameter';
    const isBlank = (this.#inline.has(name) || bits & INITIAL_STATE) && isAll(proto, 0);
    return size === 1 || isBlank || isMask(proto) ? 'constant' : 'parameter';
  }

  /** Whether an integer of this tensor that is past int32 may saturate, without a wrong result. */
  isMarker(name: string, value: number): boolean {
    const bits = this.#bits.get(name) ?? 0;
    return !(bits & NOT_AN_END) || (Math.abs(value) >= 2 ** 63 && !(bits & ARITHMETIC));
  }
}

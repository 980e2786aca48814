// Rewrites a quantised graph so that it computes with the real numbers that its integers stand for.
import { sizeOf } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import { constantOf, readerOf, tensorProto } from './elements.js';
import { allNodes, attributeProto, type Flattened, makersIn, nameOf, nodeProto, prune, subgraphsOf } from './graph.js';
import {
  type AttributeProto,
  ELEMENT_TYPES,
  FLOAT,
  type GraphProto,
  type NodeProto,
  type TensorProto,
  UINT8,
} from './model.js';
import { bind, type Operator } from './operator.js';
import { operatorNamed } from './ops/index.js';

/** The ops that give the same whether their first input is dequantised before them or after. */
const COMMUTING = /^(Identity|Reshape|Flatten|Transpose|Squeeze|Unsqueeze|Slice|Gather|MaxPool|DepthToSpace)$/;
const MAX_CHAIN = 256;

/** A quantised value, its scale, and its zero point or ''. */
type Quantised = [value: string, scale: string, zero: string];

/** A new weight, which is still to be computed: the operands and the attributes of a DequantizeLinear. */
export type Recipe = [operands: (TensorProto | undefined)[], attributes: AttributeProto[]];

export function weightOf([operands, attributes]: Recipe): Tensor {
  const op = 'DequantizeLinear';
  const { run } = bind(operatorNamed(op) as Operator, {
    op,
    opset: 21,
    attributes: new Map(attributes.map(({ name = '', i = 0 }) => [name, i])),
    types: operands.map((proto) => proto?.dataType),
    outputs: 1,
  });
  return run(
    operands.map((proto) => proto && constantOf(proto)()),
    false,
  )[0];
}

/** Gives the recipes by name. */
export function dequantize({ graph: main, names }: Flattened, opset: number): Map<string, Recipe> {
  const recipes = new Map<string, Recipe>();
  const tensors = new Map(main.initializer.map((proto) => [nameOf(proto), proto]));
  const makers = makersIn(allNodes(main));
  const weights = new Map<string, string>();
  let nodes: NodeProto[] = [];

  function emit(op: string, input: string[], attribute?: AttributeProto[]): string {
    const name = names.fresh(`${input[0].slice(0, 100)}/${op}`);
    nodes.push(nodeProto(op, input, [name], attribute));
    return name;
  }

  /** NaN for all but a constant of one element. */
  function scalar(name = ''): number {
    const proto = tensors.get(name);
    return !name ? 0 : proto && sizeOf(proto.dims) === 1 ? readerOf(proto)(0) : NaN;
  }

  /** Quantising also holds a value to a range, on which tools rely when they drop a Relu or a Clip. */
  function clipped(x: string, scale: string, zero: string, type = tensors.get(zero)?.dataType ?? UINT8): string {
    const [, unsigned, bits] = /^(u?)int(\d+)/.exec(ELEMENT_TYPES[type]) ?? [];
    const least = (unsigned ? 0 : -(2 ** (+bits - 1))) - scalar(zero);
    const bounds = [least, least + 2 ** +bits - 1].map((bound) => bound * scalar(scale)).sort((a, b) => a - b);
    if (opset < 11)
      return emit(
        'Clip',
        [x],
        bounds.map((f, at) => attributeProto(at ? 'max' : 'min', { type: 1, f })),
      );
    const limits = bounds.map((bound) => tensorProto(names.fresh('bound'), FLOAT, [], Float32Array.of(bound)));
    main.initializer.push(...limits);
    return emit('Clip', [x, ...limits.map(nameOf)]);
  }

  /** Scales and zero points that are single numbers count by their values, and have no axis. */
  function keyOf([value, scale, zero]: Quantised, attribute: AttributeProto[]): string {
    const isPerTensor = !Number.isNaN(scalar(scale) + scalar(zero));
    return JSON.stringify(isPerTensor ? [value, scalar(scale), scalar(zero)] : [value, scale, zero, attribute]);
  }

  function weight(quantised: Quantised, attribute: AttributeProto[]): string {
    const operands = quantised.map((name) => tensors.get(name));
    const key = keyOf(quantised, attribute);
    const name = weights.get(key) ?? names.fresh(`${quantised[0]}/float`);
    if (!weights.has(key))
      main.initializer.push(tensorProto(name, operands[1]?.dataType ?? FLOAT, operands[0]?.dims ?? []));
    weights.set(key, name);
    recipes.set(name, [operands, attribute]);
    return name;
  }

  const along = (i: number) => [attributeProto('axis', { type: 2, i })];
  const isConstant = (quantised: string[]) => quantised.every((name) => !name || tensors.has(name));

  /** A product of the operands as floats. `op` ends in Conv or in MatMul. */
  function product({ opType = '', attribute }: NodeProto, a: Quantised, b: Quantised, bias: string[] = []): string {
    const isConv = opType.includes('Conv');
    const operands = [real(a, along(-2)), real(b, along(isConv ? 0 : -1)), ...bias];
    return emit(isConv ? 'Conv' : 'MatMul', operands, attribute);
  }

  /** A bias is int32, at the product of the operands' scales. */
  function biasOf([, aScale, , , bScale, , , , bias]: string[]): string[] {
    if (!bias) return [];
    const { dims } = tensors.get(bScale) as TensorProto;
    const read = readerOf(tensors.get(bScale) as TensorProto);
    const scales = Float32Array.from({ length: sizeOf(dims) }, (_, i) => read(i) * scalar(aScale));
    const scale = tensorProto(names.fresh('scale'), FLOAT, dims, scales);
    tensors.set(nameOf(scale), scale);
    return [weight([bias, nameOf(scale), ''], along(0))];
  }

  /** The float twins that the graph being rewritten can see. */
  let twins = new Map<string, string | undefined>();

  /** The float that a quantised value was made from, if there is one. Each is made once, and so are its weights. */
  function twin(quantised: Quantised, attribute: AttributeProto[], depth = 0): string | undefined {
    const key = keyOf(quantised, attribute);
    if (!twins.has(key)) twins.set(key, newTwin(quantised, attribute, depth));
    return twins.get(key);
  }

  function newTwin(quantised: Quantised, attribute: AttributeProto[], depth: number): string | undefined {
    const [value, scale, zero] = quantised;
    if (isConstant(quantised) && Number.isNaN(scalar(value))) return weight(quantised, attribute);
    const maker = makers.get(value);
    if (!maker || depth > MAX_CHAIN) return undefined;
    const { opType = '', input, output } = maker;
    const isSame = (own: string, other = '') => own === other || scalar(own) === scalar(other);
    const hasScaleAt = (at: number) => isSame(scale, input[at]) && isSame(zero, input[at + 1]);
    const isPerTensor = !Number.isNaN(scalar(scale) + scalar(zero));
    if (opType === 'DynamicQuantizeLinear') return `${output}` === `${quantised}` ? input[0] : undefined;
    if (opType === 'QuantizeLinear' && hasScaleAt(1)) {
      // A file from quantisation-aware training has its float weights.
      if (tensors.has(input[0])) return input[0];
      const type = maker.attribute.find(({ name }) => name === 'output_dtype')?.i || undefined;
      return isPerTensor && tensors.get(scale)?.dataType === FLOAT
        ? clipped(input[0], scale, input[2], type)
        : input[0];
    }
    if (
      /^QLinear(Conv|MatMul)$/.test(opType) &&
      isPerTensor &&
      hasScaleAt(6) &&
      isConstant([input[1], input[4], input[8]])
    )
      return clipped(
        product(maker, input.slice(0, 3) as Quantised, input.slice(3, 6) as Quantised, biasOf(input)),
        scale,
        input[7],
      );
    const before =
      COMMUTING.test(opType) &&
      value === output[0] &&
      scalar(scale) > 0 &&
      twin([input[0], scale, zero], [], depth + 1);
    return before ? emit(opType, [before, ...input.slice(1)], maker.attribute) : undefined;
  }

  const real = (quantised: Quantised, attribute: AttributeProto[]): string =>
    twin(quantised, attribute) ?? emit('DequantizeLinear', quantised.filter(Boolean), opset < 13 ? [] : attribute);

  /** Dynamic quantisation writes `Cast(MatMulInteger(a, b)) * (aScale * bScale)`. */
  function dynamic(cast: string, scales: string): string | undefined {
    const [converter, scaler] = [makers.get(cast), makers.get(scales)];
    const maker = makers.get(converter?.input[0] ?? '');
    if (converter?.opType !== 'Cast' || scaler?.opType !== 'Mul' || !/^(MatMul|Conv)Integer$/.test(maker?.opType ?? ''))
      return undefined;
    const [a, b, aZero = '', bZero = ''] = (maker as NodeProto).input;
    const [first, second] = scaler.input;
    const isSwapped = makers.get(a)?.output[1] === second || makers.get(b)?.output[1] === first;
    const [aScale, bScale] = isSwapped ? [second, first] : [first, second];
    const isFlat = (scale: string) =>
      tensors.has(scale) ? !Number.isNaN(scalar(scale)) : makers.get(scale)?.opType === 'DynamicQuantizeLinear';
    const byColumn = maker?.opType === 'MatMulInteger' && tensors.get(bScale)?.dims.length === 1 && tensors.has(b);
    return isFlat(aScale) && (isFlat(bScale) || byColumn)
      ? product(maker as NodeProto, [a, aScale, aZero], [b, bScale, bZero])
      : undefined;
  }

  function rewrite(graph: GraphProto): void {
    const outer = [nodes, twins] as const;
    [nodes, twins] = [[], new Map(twins)];
    for (const node of graph.node) {
      const { opType, input, output, attribute } = node;
      const [first, second, third = ''] = input;
      subgraphsOf(node).forEach(rewrite);
      // In the order of the graph, so that a long chain of products is no deep recursion.
      if (/^QLinear(Conv|MatMul)$/.test(opType ?? '') && input.length > 7) twin([output[0], input[6], input[7]], []);
      const float =
        opType === 'DequantizeLinear' && second
          ? twin([first, second, third], attribute)
          : opType === 'Mul' && (dynamic(first, second) ?? dynamic(second, first));
      nodes.push(float ? nodeProto('Identity', [float], output) : node);
    }
    graph.node = nodes;
    [nodes, twins] = outer;
  }

  rewrite(main);
  prune(main);
  // A weight takes over the name of its quantised form, if that has gone.
  const taken = new Set(main.initializer.map(nameOf));
  const renamed = new Map<string, string>();
  for (const proto of main.initializer) {
    const recipe = recipes.get(nameOf(proto));
    const name = recipe?.[0][0]?.name ?? '';
    if (!recipe || taken.has(name)) continue;
    taken.add(name);
    renamed.set(nameOf(proto), name);
    recipes.set(name, recipe);
    proto.name = name;
  }
  for (const node of allNodes(main)) node.input = node.input.map((name) => renamed.get(name) ?? name);
  main.valueInfo = [];
  return recipes;
}

// From a graph to the messages of a file: every value gets a name, and the constants and the state become initializers.

import { ARRAY_OF, type DType, isFloat } from '../../engine/dtype.js';
import { MAX_DIMS } from '../../engine/interface.js';
import type { State } from '../../ops/state.js';
import { sizeOf } from '../../tensor/from-data.js';
import { Names } from '../graph.js';
import {
  ATTRIBUTE_FIELDS,
  type AttributeProto,
  type GraphProto,
  type NodeProto,
  type TensorProto,
  type ValueInfoProto,
} from '../model.js';
import { type Attributes, type Graph, isGraph, type Shape, TYPE_NUMBERS, type Value } from './graph.js';
import type { Draft } from './protobuf.js';

/** Gives names that differ from one another, and from those that are `taken`. */
export function namer(taken: Iterable<string>): (wanted: string) => string {
  const names = new Names();
  for (const name of taken) names.fresh(name);
  return (wanted) => names.fresh(wanted);
}

export function tensorProto(name: string, dtype: DType, dims: Shape, data: ArrayLike<number>): Draft<TensorProto> {
  const Elements = ARRAY_OF[dtype];
  const elements =
    dtype === 'int32'
      ? BigInt64Array.from(data as number[], BigInt)
      : data instanceof Elements
        ? data
        : new Elements(data);
  return { name, dims, dataType: TYPE_NUMBERS[dtype], rawData: new Uint8Array(elements.buffer) };
}

export const attributeProto = (
  name: string,
  field: (typeof ATTRIBUTE_FIELDS)[number],
  value: unknown,
): Draft<AttributeProto> => ({
  name,
  type: ATTRIBUTE_FIELDS.indexOf(field),
  [field as string]: value,
});

export function valueInfo(
  name: string,
  elemType: number | undefined,
  dims: NonNullable<Value['dims']>,
): Draft<ValueInfoProto> {
  const dim = dims.map((extent) =>
    typeof extent === 'number' ? { dimValue: extent } : { dimParam: extent ?? undefined },
  );
  return { name, type: { tensorType: { elemType, shape: { dim } } } };
}

/** `names` are those of the inputs and then of the outputs. */
export function graphProto(main: Graph, names: string[], stateNames: Map<State, string>): Draft<GraphProto> {
  const fresh = namer(names);
  const known = new Map<Value | string, string>([...main.inputs, ...main.outputs].map((value, i) => [value, names[i]]));
  const reserved = new Map(Array.from(stateNames, ([state, name]) => [state, fresh(name)]));
  const initializer: Draft<TensorProto>[] = [];
  const fillings: Draft<NodeProto>[] = [];

  /** One value throughout is not spelt out, and so does not load as a parameter, unless it may be a shape. */
  function initialize(name: string, dtype: DType, shape: Shape, data: ArrayLike<number>): string {
    const size = sizeOf(shape);
    if (data.length === size) initializer.push(tensorProto(name, dtype, shape, data));
    else if (!size || (size <= MAX_DIMS && !isFloat(dtype))) initialize(name, dtype, shape, Array(size).fill(data[0]));
    else {
      const input = [constantName(dtype, [], data), constantName('int32', [shape.length], shape)];
      fillings.push({ opType: 'Expand', input, output: [name] });
    }
    return name;
  }

  /** Equal constants are one, apart from floats that would load as a parameter. */
  function constantName(dtype: DType, shape: Shape, data: ArrayLike<number>): string {
    const key = isFloat(dtype) && shape.length ? '' : `${dtype} ${shape} ${Object.is(data[0], -0)} ${data}`;
    const name = known.get(key) ?? initialize(fresh('constant'), dtype, shape, data);
    if (key) known.set(key, name);
    return name;
  }

  function nameOf(value: Value | undefined, hint = 'input'): string {
    if (!value) return '';
    const { substitute, state, dtype, shape, data } = value;
    if (substitute) return nameOf(substitute);
    const name =
      known.get(value) ??
      (state
        ? initialize(reserved.get(state) ?? fresh(state.name || 'weight'), dtype, shape, state.data())
        : data
          ? constantName(dtype, shape, data)
          : fresh(hint));
    known.set(value, name);
    return name;
  }

  function attributeOf([name, value]: [string, Attributes[string]]): Draft<AttributeProto> {
    if (isGraph(value)) return attributeProto(name, 'g', describe(value, name));
    const field =
      typeof value === 'string' ? 's' : typeof value !== 'number' ? 'ints' : /alpha|epsilon/.test(name) ? 'f' : 'i';
    return attributeProto(name, field, value);
  }

  function describe({ inputs, steps, outputs }: Graph, name: string) {
    const declare = (value: Value) => valueInfo(nameOf(value), TYPE_NUMBERS[value.dtype], value.dims ?? value.shape);
    const input = inputs.map(declare);
    const node = steps.map(({ type, inputs, outputs, attributes }) => ({
      opType: type,
      input: inputs.map((value) => nameOf(value)),
      attribute: Object.entries(attributes).map(attributeOf),
      output: outputs.map((value) => nameOf(value, type)),
    }));
    return { name, input, node, output: outputs.map(declare) };
  }

  const graph = describe(main, 'main');
  return { ...graph, node: [...fillings, ...graph.node], initializer };
}

// A graph of ONNX operators as it is being built, before anything in it has a name.
import { fail, WengertError } from '../../base/errors.js';
import type { DType } from '../../engine/dtype.js';
import type { State } from '../../ops/state.js';
import { SAVE } from './protobuf.js';

export type Shape = readonly number[];

/** A tensor in a graph. The dtype int32 stands for ONNX's int64. */
export class Value {
  /** Known if it is a constant, or stands for a tensor of the engine. */
  declare shape: Shape;
  /** The elements of a constant. One alone stands for all of them. */
  declare data?: ArrayLike<number>;
  declare state?: State;
  /** Whether it is the shape of a Reshape, in which -1 may stand for one extent. */
  declare isTarget?: boolean;
  /** What takes the place of a constant that turns out to depend on the batch. */
  declare substitute?: Value;
  /** Of an input or an output, with a name or `null` for an extent that is open. */
  declare dims?: readonly (number | string | null)[];

  constructor(readonly dtype: DType) {}
}

export type Attributes = Record<string, number | string | Shape | Graph>;

export interface Step {
  type: string;
  inputs: (Value | undefined)[];
  outputs: Value[];
  attributes: Attributes;
}

export interface Graph {
  inputs: Value[];
  steps: Step[];
  outputs: Value[];
}

export const isGraph = (attribute: Attributes[string]): attribute is Graph => !!(attribute as Graph).steps;

/** ONNX's number for each dtype. */
export const TYPE_NUMBERS: Partial<Record<DType, number>> = { float32: 1, uint8: 2, int32: 7, bool: 9, float64: 11 };

let steps: Step[] = [];

/** The steps that `build` emits, and what it gives. */
export function collect<T>(build: () => T): [Step[], T] {
  const outer = steps;
  steps = [];
  try {
    return [steps, build()];
  } finally {
    steps = outer;
  }
}

/** An output must come from a step of its own graph, and from one that gives no other. */
export function graphOf(inputs: Value[], build: () => Value[]): Graph {
  const [steps, outputs] = collect(() => build().map((x) => Object.assign(op('Identity', x), { shape: x.shape })));
  return { inputs, steps, outputs };
}

/** Drops the steps that no output needs. `live` receives the values that remain. */
export function prune(graph: Graph, live = new Set<Value | undefined>()): Set<Value | undefined> {
  for (const output of graph.outputs) live.add(output);
  const isLive = ({ inputs, outputs, attributes }: Step) => {
    if (!outputs.some((output) => live.has(output))) return false;
    for (const input of inputs) live.add(input?.substitute ?? input);
    for (const body of Object.values(attributes).filter(isGraph)) prune(body, live);
    return true;
  };
  graph.steps = graph.steps.reverse().filter(isLive).reverse();
  return live;
}

export function emit(type: string, inputs: Step['inputs'], attributes: Attributes, dtypes: DType[]): Value[] {
  const outputs = dtypes.map((dtype) => new Value(dtype));
  steps.push({ type, inputs, outputs, attributes });
  return outputs;
}

export const variable = (dtype: DType, shape: Shape): Value => Object.assign(new Value(dtype), { shape });

export const constant = (data: ArrayLike<number>, dtype: DType, shape: Shape = [data.length]): Value =>
  Object.assign(variable(dtype, shape), { data });

export const scalar = (value: number, dtype: DType = 'int32'): Value => constant([value], dtype, []);

/** The value of a scalar constant. */
export const numberIn = ({ data, shape }: Value): number | undefined => (data && !shape.length ? data[0] : undefined);

export function cast(x: Value, dtype: DType): Value {
  if (x.dtype === dtype) return x;
  if (x.dtype === 'float64' && dtype === 'float32' && numberIn(x) !== undefined)
    return scalar(numberIn(x) as number, dtype);
  return Object.assign(emit('Cast', [x], { to: TYPE_NUMBERS[dtype] as number }, [dtype])[0], { shape: x.shape });
}

/** The caller's op that is being written. */
export const blamed = { op: '' };

export const refuse = (why: string, kind: WengertError['kind'] = 'Format'): never =>
  fail(kind, SAVE, `${blamed.op} ${why}`);

/** What `write` gives, or its refusal. A full heap says nothing about what can be written, so that is thrown. */
export function attempt<T>(write: () => T): T | WengertError {
  try {
    return write();
  } catch (error) {
    if (error instanceof WengertError && error.kind !== 'OutOfMemory') return error;
    throw error;
  }
}

// What ONNX Runtime has kernels for.
const TAKES_ANY_DTYPE =
  /^(Identity|Reshape|Unsqueeze|Transpose|Expand|Concat|Slice|Pad|Gather.*|Equal|And|Or|Not|Shape)$/;
const LACKS_FLOAT64 = /^(Tan|Asin|Acos|Atan|Sinh|Cosh|Erf|Conv.*)$/;

/** A number is a scalar in the dtype of the other operands, and a list is int64. */
type Argument = Value | number | Shape | undefined;

/** Applies an operator that has one output. Its attributes come last. */
export function op(type: string, ...args: (Argument | Attributes)[]): Value {
  const attributes = (args.at(-1)?.constructor === Object ? args.pop() : {}) as Attributes;
  const first = +(type === 'Where');
  const { dtype } = args.slice(first).find((arg) => arg instanceof Value) as Value;
  if (dtype === 'float64' && LACKS_FLOAT64.test(type))
    refuse(`needs ${type}, which ONNX Runtime lacks for float64. Convert with to('float32')`, 'DType');
  const working = (dtype === 'bool' || dtype === 'uint8') && !TAKES_ANY_DTYPE.test(type) ? 'int32' : dtype;
  const inputs = (args as Argument[]).map((arg, i) => {
    if (arg instanceof Value) return i >= first && arg.dtype === dtype ? cast(arg, working) : arg;
    return typeof arg === 'number' ? scalar(arg, working) : arg && constant(arg, 'int32');
  });
  const own = /^(Equal|Less|Greater|Is)/.test(type) ? 'bool' : /^(Arg|Shape)/.test(type) ? 'int32' : undefined;
  return cast(emit(type, inputs, attributes, [own ?? working])[0], own ?? dtype);
}

type Operand = Value | number;

export const add = (a: Operand, b: Operand): Value => op('Add', a, b);
export const sub = (a: Operand, b: Operand): Value => op('Sub', a, b);
export const mul = (a: Operand, b: Operand): Value => op('Mul', a, b);
export const div = (a: Operand, b: Operand): Value => op('Div', a, b);
export const less = (a: Operand, b: Operand): Value => op('Less', a, b);
export const equal = (a: Operand, b: Operand): Value => op('Equal', a, b);
export const where = (condition: Value, a: Operand, b: Operand): Value => op('Where', condition, a, b);
export const permute = (x: Value, perm: Shape): Value => op('Transpose', x, { perm });
export const range = (count: number): Value => op('Range', 0, scalar(count), 1);

export const reshape = (x: Value, shape: Shape): Value =>
  op(
    'Reshape',
    x,
    Object.assign(constant(shape, 'int32'), { isTarget: true }),
    shape.includes(0) ? { allowzero: 1 } : {},
  );

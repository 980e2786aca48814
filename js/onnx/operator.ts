// What an operator is, and how a node of a graph is bound to one. The operators themselves are in ops/.
//
// Shape arithmetic needs no operators of its own. The engine computes an op at once unless an operand is a placeholder,
// even under jit and vmap, and Shape gives a tensor with values. So all that comes of shapes and constants is *known*,
// and can be read to steer a Reshape or a Slice.
import { fail, WengertError } from '../base/errors.js';
import { wasm } from '../engine/engine.js';
import { isState } from '../ops/state.js';
import { tensor } from '../tensor/from-data.js';
import { addressOf, type Tensor } from '../tensor/tensor.js';

/** An attribute that is a tensor. `type` is ONNX's number for the type of its elements. */
export interface Literal {
  type: number;
  shape: readonly number[];
  data: ArrayLike<number>;
}

/** An int64 beyond int32 may come as any number that is as far out. */
export type Attribute = number | string | readonly number[] | readonly string[] | Literal;

/** A node, as the file has it. */
export interface NodeDefinition {
  op: string;
  opset: number;
  attributes: ReadonlyMap<string, Attribute>;
  /** ONNX's element type of each input, with `undefined` for one that is left out. */
  types: readonly (number | undefined)[];
  /** For each input, whether it comes of the file alone, and of no input of a graph. */
  stored?: readonly boolean[];
  /** How many outputs it has, up to the last that has a name. */
  outputs: number;
}

const isList = (value: unknown, isItem: (item: unknown) => boolean) => Array.isArray(value) && value.every(isItem);
const isNumber = (value: unknown) => typeof value === 'number';
const isText = (value: unknown) => typeof value === 'string';

/** What an operator sees of its node. An attribute that it does not ask for is refused. */
export class Node {
  readonly opset: number;
  readonly types: readonly (number | undefined)[];
  readonly outputs: number;
  /** The element type of each output. The last stands for the rest. */
  results: readonly number[];
  /** Whether the module is in training mode. It is valid only while the operator runs. */
  training = false;
  readonly unread: Set<string>;

  constructor(readonly definition: NodeDefinition) {
    ({ opset: this.opset, types: this.types, outputs: this.outputs } = definition);
    this.results = [this.types[0] ?? 1];
    this.unread = new Set(definition.attributes.keys());
  }

  refuse(why: string): never {
    return fail('Format', 'onnx', `${this.definition.op} ${why}`);
  }

  has(name: string): boolean {
    return this.definition.attributes.has(name);
  }

  isStored(input: number): boolean {
    return !!this.definition.stored?.[input];
  }

  /** For the attributes that change no result. */
  ignore(...names: string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  gives(...types: (number | undefined)[]): void {
    this.results = types.map((type) => type ?? 1);
  }

  /** With no fallback, the attribute is required. */
  #read<T>(name: string, fits: (value: unknown) => boolean, fallback?: T): T {
    this.ignore(name);
    const value = this.definition.attributes.get(name);
    if (value === undefined) return fallback ?? this.refuse(`lacks the attribute ${name}`);
    return fits(value) ? (value as T) : this.refuse(`with this ${name} is not supported`);
  }

  int(name: string, fallback?: number): number {
    return this.#read(name, Number.isInteger, fallback);
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, +fallback) !== 0;
  }

  float(name: string, fallback?: number): number {
    return this.#read(name, isNumber, fallback);
  }

  ints(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#read(name, (value) => isList(value, Number.isInteger), fallback);
  }

  /** A list of numbers, or one number as a list. */
  floats(name: string, fallback?: readonly number[]): readonly number[] {
    return [this.#read(name, (value) => isList([value].flat(), isNumber), fallback)].flat();
  }

  text(name: string, fallback?: string): string {
    return this.#read(name, isText, fallback);
  }

  texts(name: string, fallback?: readonly string[]): readonly string[] {
    return this.#read(name, (value) => isList(value, isText), fallback);
  }

  literal(name: string, fallback?: Literal): Literal {
    return this.#read(name, (value) => !!(value as Literal).data, fallback);
  }

  /** What `table` has for a string attribute, which by default is the table's first key. */
  choice<T>(name: string, table: Record<string, T>, fallback = Object.keys(table)[0]): T {
    const key = this.text(name, fallback);
    return Object.hasOwn(table, key) ? table[key] : this.refuse(`with the ${name} "${key}" is not supported`);
  }
}

/**
 * What an input is for.
 *
 * - `data`: a tensor to compute with. A float weight here is a parameter.
 * - `fixed`: a tensor that is not trained, such as a mask, a bound or a quantiser's scale.
 * - `statistic`: a running statistic. A weight here is a buffer.
 * - `like`: a tensor of which only the shape and the type count.
 * - `steering`: values that the host reads, which must be known.
 */
export type Role = 'data' | 'fixed' | 'statistic' | 'like' | 'steering';

// biome-ignore lint/suspicious/noExplicitAny: the words of the signature say which inputs are tensors and which are numbers.
export type Compute = (...inputs: any[]) => Tensor | readonly (Tensor | undefined)[];

/**
 * A row of the table. The signature has a word for each input: its role, or for one that steers, ONNX's name for it. That
 * one comes as an array of numbers, and from the attribute of the same name in the opsets that have that instead. A word
 * ends in `?` if the input is optional, and in `*` if it repeats. `build` reads the attributes, once, at load.
 */
export type Operator = readonly [signature: string, build: (node: Node) => Compute];

export type Operators = Readonly<Record<string, Operator>>;

/** The word for input `at`, or '' if the operator takes no such input. */
function wordAt([signature]: Operator, at: number): string {
  const words = signature.split(' ');
  return words[at] ?? (signature.endsWith('*') ? words[words.length - 1] : '');
}

const nameIn = (word: string) => word.replace(/[?*]/, '');

export function roleOf(operator: Operator, at: number): Role {
  const name = nameIn(wordAt(operator, at));
  return /^(data|fixed|statistic|like)$/.test(name) ? (name as Role) : 'steering';
}

/** Whether the host can read the tensor, which it cannot if that depends on the arguments of jit, vmap or a loop. */
export const isKnown = (x: Tensor): boolean => !!wasm.has_values(addressOf('onnx', x));

/** A node that is ready to run. */
export interface Bound {
  /** ONNX's element type of each output. */
  types: number[];
  /** An output may be one of the inputs itself. Temporaries are left to the caller's scope. */
  run(inputs: readonly (Tensor | undefined)[], training: boolean): Tensor[];
}

/** The most elements that shape arithmetic is expected to have in one tensor. */
const SMALL = 256;

const isConstant = (x?: Tensor) => !x || (isKnown(x) && x.size <= SMALL && !isState(x) && !x.requiresGrad);

/** Throws `Format` for an attribute, a value of one, an input or an output that the operator does not have. */
export function bind(operator: Operator, definition: NodeDefinition): Bound {
  const { op, types, outputs } = definition;
  const node = new Node(definition);
  const count = Math.max(types.length, operator[0] ? operator[0].split(' ').length : 0);
  const takers = Array.from({ length: count }, (_, at): ((x?: Tensor) => unknown) => {
    const word = wordAt(operator, at);
    const name = nameIn(word);
    const steers = roleOf(operator, at) === 'steering';
    if (types[at] === undefined) {
      const values = steers && node.has(name) ? node.floats(name) : undefined;
      if (!values && word && !word.endsWith('?')) node.refuse(`lacks input ${at}`);
      return () => values;
    }
    if (!word) node.refuse(`has no input ${at}`);
    if (!steers) return (x) => x;
    return (x) =>
      isKnown(x as Tensor)
        ? Array.from((x as Tensor).data())
        : fail('Trace', op, `its input ${name} depends on the data, so it cannot run under jit or vmap, or in a loop`);
  });
  const compute = operator[1](node);
  node.ignore('consumed_inputs');
  for (const name of node.unread) node.refuse(`with the attribute ${name} is not supported`);

  const evaluate = (inputs: readonly (Tensor | undefined)[]) => {
    const results = [compute(...takers.map((take, at) => take(inputs[at])))].flat().slice(0, outputs);
    if (results.length < outputs) node.refuse(`with ${outputs} outputs is not supported`);
    return results as Tensor[];
  };
  return {
    types: Array.from({ length: outputs }, (_, at) => node.results[at] ?? node.results.at(-1)),
    run(inputs, training) {
      node.training = training;
      try {
        const results = evaluate(inputs);
        // The body of a loop or a branch defers whatever uses a tensor from outside it. Copies that it makes stay known.
        if (results.every(isKnown) || !inputs.every(isConstant)) return results;
        return evaluate(inputs.map((x) => x && tensor(x.data(), { shape: x.shape, dtype: x.dtype })));
      } catch (error) {
        // A node whose inputs have the wrong rank or length can trip the operator's own arithmetic on shapes.
        if (error instanceof WengertError || !(error instanceof TypeError || error instanceof RangeError)) throw error;
        return fail('Shape', op, `its inputs do not fit it (${error.message})`);
      }
    },
  };
}

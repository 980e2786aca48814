// The module that `load` gives.
import { checkNoMore, isPlainObject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { type DType, isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { Module, NAMED } from '../nn/module.js';
import { isState } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { dtypeOf } from './elements.js';
import { nameOf } from './graph.js';
import { declaredShapeOf, type GraphProto, type ModelProto, type ValueInfoProto } from './model.js';
import { quote } from './protobuf.js';

/** An input or an output of a model. */
export interface ValueInfo {
  /** Its name in the graph. */
  name: string;
  /** An open dim is its name, or `null`. The shape itself is `null` if not even the number of dims is known. */
  shape: (number | string | null)[] | null;
  /** What it is here: int32 for int64, and float32 for half precision. */
  dtype: DType;
}

export function describeValue(info: ValueInfoProto): ValueInfo {
  const [name, type] = [nameOf(info), info.type?.tensorType];
  if (!type)
    fail('Format', 'onnx.load', `${quote(name)} is no tensor. Sequences, maps and optionals are not supported`);
  return { name, shape: declaredShapeOf(info) ?? null, dtype: dtypeOf(type.elemType, quote(name)) };
}

/** What a loaded model was made from. A class, so that `clone()` shares it. */
export class Source {
  constructor(
    /**
     * The model as it runs: flattened (see graph.ts), cut and dequantised. A constant has `rawData`. An initializer that has
     * none is the weight of its name.
     */
    readonly model: ModelProto & { graph: GraphProto },
    /** The version of ONNX's own domain. */
    readonly opset: number,
    /** The element type of every value. */
    readonly types: ReadonlyMap<string, number>,
    /** The inputs that an output depends on. */
    readonly needed: ReadonlySet<string>,
    readonly run: (inputs: Tensor[], weights: ReadonlyMap<string, Tensor>, training: boolean) => Tensor[],
  ) {}
}

export const SOURCE = Symbol('source');

const OP = 'forward';

const showValue = ({ shape, dtype }: ValueInfo) =>
  `${dtype} ${shape ? `[${shape.map((dim) => dim ?? '?').join(', ')}]` : 'of any shape'}`;

function checkInput(info: ValueInfo, given: unknown): Tensor {
  const { name, shape, dtype } = info;
  const what = `the input ${quote(name)}`;
  const x = checkTensor(OP, what, given);
  const fault = `${what} must be ${showValue(info)}, but is ${x.dtype} ${showShape(x.shape)}`;
  // The model may have been converted to either float.
  if (x.dtype !== dtype && !(isFloat(x.dtype) && isFloat(dtype))) fail('DType', OP, `${fault}. Convert it with to()`);
  if (shape && (x.ndim !== shape.length || shape.some((dim, at) => typeof dim === 'number' && dim !== x.shape[at])))
    fail('Shape', OP, fault);
  return dtype === 'float64' ? x.to(dtype) : x;
}

/** A loaded ONNX model. Its parameters and buffers have their names in the file. */
export class Network<Output extends Tensor | Tensor[] = Tensor> extends Module {
  /** What `forward` takes, in order. */
  readonly inputs: readonly ValueInfo[];
  /** What `forward` gives, in order. */
  readonly outputs: readonly ValueInfo[];
  /** @internal */
  readonly [SOURCE]: Source;
  /** @internal */
  readonly [NAMED] = new Map<string, Tensor>();

  /** @internal */
  constructor(source: Source) {
    super();
    this[SOURCE] = source;
    this.inputs = source.model.graph.input.map(describeValue);
    this.outputs = source.model.graph.output.map(describeValue);
  }

  /** Runs the graph on tensors in the order of `inputs`, or on one record by name. Several outputs come as an array. */
  forward(...inputs: Tensor[] | [Readonly<Record<string, Tensor>>]): Output {
    const { needed, run } = this[SOURCE];
    const names = this.inputs.map(nameOf);
    const refuse = (fault: string) =>
      fail('Argument', OP, `${fault}. The inputs are ${names.map(quote).join(', ') || 'none'}`);
    const record = inputs.length === 1 && isPlainObject(inputs[0]) && inputs[0];
    if (!record && inputs.length > names.length) refuse(`it was given ${inputs.length} arguments`);
    const given = new Map<string, unknown>(record ? Object.entries(record) : inputs.map((x, at) => [names[at], x]));
    for (const name of given.keys()) if (!names.includes(name)) refuse(`there is no input ${quote(name)}`);
    return within(OP, () => {
      const checked = this.inputs.map((info) => {
        const x = given.get(info.name);
        if (x === undefined && needed.has(info.name)) refuse(`the input ${quote(info.name)} is missing`);
        return x === undefined ? x : checkInput(info, x);
      });
      const outputs = run(checked as Tensor[], this[NAMED], this.training).map((y) => (isState(y) ? y.clone() : y));
      return (outputs.length === 1 ? outputs[0] : outputs) as Output;
    });
  }

  /** The values that the graph's nodes give, in order. The `outputs` option of `load` takes their names. */
  values(...surplus: never[]): {
    /** Its name in the graph. */
    name: string;
    /** The type of the node that gives it, such as 'Conv'. */
    op: string;
  }[] {
    checkNoMore('values', surplus);
    const { node } = this[SOURCE].model.graph;
    return node.flatMap(({ opType: op = '', output }) => output.filter(Boolean).map((name) => ({ name, op })));
  }

  /** Its inputs, outputs and weights, for people to read. */
  override summary(...surplus: never[]): string {
    const [, ...weights] = super.summary(...surplus).split('\n');
    const list = (title: string, infos: readonly ValueInfo[]) =>
      infos.map((info) => `${title} ${info.name}: ${showValue(info)}`);
    const title = `ONNX model, opset ${this[SOURCE].opset}`;
    return [title, ...list('input', this.inputs), ...list('output', this.outputs), ...weights].join('\n');
  }
}

// What a form is: the way that one op of the engine is written in ONNX.
import type { DType } from '../../../engine/dtype.js';
import type { Shape, Value } from '../graph.js';

// biome-ignore lint/suspicious/noExplicitAny: each op's descriptor says what its attributes are.
export type Settings = Record<string, any>;

/** A function inside a node. */
export interface Body {
  /** The shape of each of its inputs, and of each of its results. */
  inputs: Shape[];
  outputs: Shape[];
  write(inputs: Value[]): Value[];
}

/** A node of the trace. The shape and the dtype are those of its first output. */
export interface Call {
  shape: Shape;
  dtype: DType;
  /** Of all its outputs. */
  shapes: Shape[];
  bodies: Body[];
  /** Whether the next node checks one of its outputs, and throws. */
  isChecked: boolean;
  /** Writes its decomposition for other inputs. */
  decompose(inputs: (Value | undefined)[]): Value[];
}

/**
 * The name of an operator that takes the same inputs, or a function that emits some. An optional input that was not given is
 * `undefined`. A function that gives nothing leaves the node to its decomposition.
 */
export type Form = string | ((inputs: Value[], settings: Settings, call: Call) => Value | Value[] | undefined | false);

export type Forms = Record<string, Form>;

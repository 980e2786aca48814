// A tape as data, and as a Graphviz picture.
import { showShape } from '../base/checks.js';
import type { DType } from '../engine/dtype.js';
import type { Operation } from '../ops/operation.js';
import type { Tensor } from '../tensor/tensor.js';

/** What `Tape.toJSON()` gives. Operations name their tensors by key, and no values are included. */
export interface TapeJSON {
  /** Marks the data as a tape. */
  format: 'wengert-tape';
  /** The version of this format. */
  version: 1;
  /** Each tensor that an operation takes or makes, once. */
  tensors: {
    /** What the operations call it. */
    key: number;
    /** The name that it was given, or `null`. */
    name: string | null;
    /** The extent of each dimension. */
    shape: number[];
    /** The type of the elements. */
    dtype: DType;
    /** Whether a tape follows it. */
    requiresGrad: boolean;
  }[];
  /** The operations, in the order that they ran. */
  operations: {
    /** The op's name. */
    op: string;
    /** The tensors that it took. */
    inputs: number[];
    /** The tensor that it made, or the first of them. */
    output: number;
    /** All the tensors that it made. */
    outputs: number[];
    /** The tensors whose values the rule reads. */
    saved: number[];
    /** An infinite or NaN number is written as a string, since JSON has none. */
    attributes: Operation['attributes'];
    /** The derivative in words, or why there is none. */
    rule: string;
    /** The output of the forward operation that this one came from. */
    origin: number | null;
  }[];
}

export function toJSON(operations: readonly Operation[]): TapeJSON {
  const tensors = new Map<number, TapeJSON['tensors'][number]>();
  const list = ({ key, name, shape, dtype, requiresGrad }: Tensor): number => {
    if (!tensors.has(key)) tensors.set(key, { key, name, shape: [...shape], dtype, requiresGrad });
    return key;
  };
  const portable = (value: Operation['attributes'][string]) =>
    typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
  const listed = operations.map(({ op, inputs, output, outputs, saved, attributes, rule, origin }) => ({
    op,
    inputs: inputs.map(list),
    output: list(output),
    outputs: outputs.map(list),
    saved: saved.map(list),
    attributes: Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, portable(value)])),
    rule,
    origin: origin?.output.key ?? null,
  }));
  return { format: 'wengert-tape', version: 1, tensors: [...tensors.values()], operations: listed };
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replace(/\r?\n|\r/g, '\\n')}"`;

/** Leaves are ellipses, operations are boxes, and the operations of a backward pass are dashed. */
export function toDot({ tensors, operations }: TapeJSON): string {
  const makers = new Map(operations.flatMap((operation) => operation.outputs.map((key) => [key, operation] as const)));
  const nodes = tensors.map(({ key, name, shape, dtype }) => {
    const maker = makers.get(key);
    const label = quoted([name, maker?.op, `${dtype}${showShape(shape)}`].filter(Boolean).join('\n'));
    return `  t${key} [label=${label}${maker ? ', shape=box' : ''}${maker?.origin ? ', style=dashed' : ''}];`;
  });
  // Several outputs fan out from a point, so that the edges do not multiply.
  const edges = operations.flatMap(({ inputs, output, outputs }) => {
    if (outputs.length === 1) return inputs.map((input) => `  t${input} -> t${output};`);
    const into = inputs.map((input) => `  t${input} -> n${output} [arrowhead=none];`);
    return [`  n${output} [shape=point];`, ...into, ...outputs.map((key) => `  n${output} -> t${key};`)];
  });
  return ['digraph tape {', '  rankdir=LR;', ...nodes, ...edges, '}', ''].join('\n');
}

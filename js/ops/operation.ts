// A node of a tape, as callers see it.

import type { Source } from '../base/errors.js';
import { type Address, check, readAddress, readInt, readSource, readText, wasm } from '../engine/engine.js';
import { NODE } from '../engine/layout.js';
import { makeRoom } from '../memory/clock.js';
import { share, type Tensor } from '../tensor/tensor.js';
import { receiveTensors } from '../tensor/transfer.js';
import { readAttribute } from './attributes.js';
import { clausesOf, type RuleClause, withoutMarks } from './rule.js';
import { signatureAt } from './signature.js';

/** One recorded operation. Its tensors are handles of their own; compare them with others by `key`. */
export interface Operation {
  /** The op's name. */
  op: string;
  /** Where its derivatives come from, as the manual's table of ops says. A later release may add classes. */
  class: string;
  /** The tensors that it took, in the order of its arguments. */
  inputs: Tensor[];
  /** What the op calls each input, such as `x` or `w`; `null` where it has no name, as in a checkpoint. */
  operands: (string | null)[];
  /** The tensor that it made, or the first of them. */
  output: Tensor;
  /** All the tensors that it made. Most ops make one, and `split`, `sort` or a checkpoint may make more. */
  outputs: Tensor[];
  /** Those of the inputs and the outputs whose values the rule reads. */
  saved: Tensor[];
  /** The arguments that are not tensors, by name. */
  attributes: Record<string, number | number[] | string | boolean>;
  /** The derivative in words, where `g` is the cotangent and `y` the output; or why there is none. */
  rule: string;
  /** The same rule in parts, for a program that fills in its symbols. */
  clauses: RuleClause[];
  /** For a node of a derivative, the forward operation whose rule made it; else `null`. */
  origin: Operation | null;
  /** For a node of a tensor program, or of its derivative, the text that it came from; else `null`. */
  source: Source | null;
  /** The functions that it calls: one for a checkpoint, a custom op or a loop, two for `cond`, and none for most ops. */
  bodies: OperationBody[];
}

/** A function inside an operation. Its tensors have shapes, dtypes and keys, but only its constants have values. */
export interface OperationBody {
  /** What stands for the operation's inputs, in their order. A row stands for a stack, and nothing for a predicate. */
  inputs: Tensor[];
  /** What it applies, in order. */
  operations: Operation[];
  /** What it gives for each of the operation's outputs. */
  outputs: Tensor[];
}

const addressesAt = (first: Address, length: number): Address[] =>
  Array.from({ length }, (_, i) => readAddress(first + 4 * i));

/** A node's inputs, with 0 for an optional operand that was not given. */
export const inputsAt = (node: Address): Address[] =>
  addressesAt(readAddress(node + NODE.in), readInt(node + NODE.count));

export function outputsAt(node: Address): Address[] {
  const first = readAddress(node + NODE.outs);
  return first ? addressesAt(first, readInt(node + NODE.outCount)) : [readAddress(node + NODE.out)];
}

function bodiesAt(op: string, node: Address, known: Map<Address, Operation>): OperationBody[] {
  const bodies: OperationBody[] = [];
  for (;;) {
    const body = check(op, wasm.node_body(node, bodies.length));
    if (!body) return bodies;
    const posted = receiveTensors();
    const gap = posted.findIndex((tensor) => !tensor);
    const operations = Array.from({ length: wasm.trace_length(body) }, (_, i) =>
      operationAt(wasm.trace_node(body, i) >>> 0, known),
    );
    bodies.push({ inputs: posted.slice(0, gap), operations, outputs: posted.slice(gap + 1) });
  }
}

/** `known` makes each node one object, however often it is an origin. */
export function operationAt(node: Address, known = new Map<Address, Operation>()): Operation {
  const found = known.get(node);
  if (found) return found;
  const name = readText(wasm.node_name(node) >>> 0);
  const { class: kind, rule, params } = signatureAt(readAddress(node + NODE.op));
  const attributes: Operation['attributes'] = {};
  for (const param of params) {
    const value = param.isTensor ? undefined : readAttribute(readAddress(node + NODE.attrs), param);
    if (value !== undefined) attributes[param.name] = value;
  }
  makeRoom(name);
  check(name, wasm.node_saved(node));
  const saved = receiveTensors();
  const origin = readAddress(node + NODE.origin);
  const outputs = outputsAt(node).map(share);
  const inputs = inputsAt(node);
  const operands = params.filter((param) => param.isTensor);
  const list = operands.find((param) => param.kind === 'list');
  const operation = {
    op: name,
    class: kind,
    inputs: inputs.filter(Boolean).map(share),
    operands: inputs.flatMap((input, i) => (input ? [(operands[i] ?? list)?.name ?? null] : [])),
    output: outputs[0],
    outputs,
    saved,
    attributes,
    rule: withoutMarks(rule),
    clauses: clausesOf(rule),
    origin: origin ? operationAt(origin, known) : null,
    source: readSource(node + NODE.source),
    bodies: bodiesAt(name, node, known),
  };
  known.set(node, operation);
  return operation;
}

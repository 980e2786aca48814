// A node of a tape, as callers see it.
import { type Address, check, readAddress, readInt, readSource, wasm } from './engine.js';
import type { Source } from './errors.js';
import { NODE } from './layout.js';
import { receiveTensors } from './mail.js';
import { readAttribute } from './ops/attributes.js';
import { signatureAt } from './ops/signature.js';
import { makeRoom } from './spill/sweep.js';
import { share, type Tensor } from './tensor.js';

/** One recorded operation. Its tensors are handles of their own; compare them with others by `key`. */
export interface Operation {
  /** The op's name. */
  op: string;
  /** The tensors that it took, in the order of its arguments. */
  inputs: Tensor[];
  /** The tensor that it made. */
  output: Tensor;
  /** Those of the inputs and the output whose values the rule reads. */
  saved: Tensor[];
  /** The arguments that are not tensors, by name. */
  attributes: Record<string, number | number[] | string | boolean>;
  /** The derivative in words, where `g` is the cotangent and `y` the output; or why there is none. */
  rule: string;
  /** For a node of a derivative, the forward operation whose rule made it; else `null`. */
  origin: Operation | null;
  /** For a node of a tensor program, or of its derivative, the text that it came from; else `null`. */
  source: Source | null;
}

/** A node's inputs, with 0 for an optional operand that was not given. */
export function inputsAt(node: Address): Address[] {
  const first = readAddress(node + NODE.inputs);
  return Array.from({ length: readInt(node + NODE.count) }, (_, i) => readAddress(first + 4 * i));
}

/** `known` makes each node one object, however often it is an origin. */
export function operationAt(node: Address, known = new Map<Address, Operation>()): Operation {
  const found = known.get(node);
  if (found) return found;
  const { name, rule, params } = signatureAt(readAddress(node + NODE.op));
  const attributes: Operation['attributes'] = {};
  for (const param of params) {
    const value = param.isTensor ? undefined : readAttribute(readAddress(node + NODE.attrs), param);
    if (value !== undefined) attributes[param.name] = value;
  }
  makeRoom(name);
  check(name, wasm.node_saved(node));
  const saved = receiveTensors();
  const origin = readAddress(node + NODE.origin);
  const operation = {
    op: name,
    inputs: inputsAt(node).filter(Boolean).map(share),
    output: share(readAddress(node + NODE.output)),
    saved,
    attributes,
    rule,
    origin: origin ? operationAt(origin, known) : null,
    source: readSource(node + NODE.source),
  };
  known.set(node, operation);
  return operation;
}

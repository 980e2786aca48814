// A backward pass, one node at a time.

import { fail, type VjpRefusal } from '../base/errors.js';
import { type Address, check, wasm } from '../engine/engine.js';
import { OWNED, Resource, within } from '../memory/scopes.js';
import { zerosLike } from '../ops/making.js';
import { inputsAt, type Operation, operationAt } from '../ops/operation.js';
import { nameOf, refusalOf } from '../tensor/refusals.js';
import type { Tensor } from '../tensor/tensor.js';
import { receive } from '../tensor/transfer.js';
import { retainRules } from '../transforms/trace.js';

/** One node's part in a backward pass. */
export interface Step {
  /** The node that the pass goes back through. */
  operation: Operation;
  /** The derivative in words, where `g` is the cotangent and `y` the output; or why there is none. */
  rule: string;
  /** The gradient of the operation's output, or of the first of them. */
  cotangent: Tensor;
  /** The gradient of each output, which is zeros for one that the result does not use. */
  cotangents: Tensor[];
  /** What is added to the gradient of each input; `null` where nothing is. */
  contributions: (Tensor | null)[];
  /** For each input, what stops a gradient that it requires; else `null`. */
  refusals: (VjpRefusal | null)[];
}

/** `null` for a node that only an obstacle has reached. */
function takeStep(sweep: Address, node: Address): Step | null {
  const operation = operationAt(node);
  const isGiven = inputsAt(node).map(Boolean);
  check('steps', wasm.reverse_step(sweep));
  const all = receive();
  const arriving = all
    .splice(0, operation.outputs.length)
    .map(({ status, value }) => (status === 'flowing' ? value : null));
  if (!arriving.some(Boolean)) return null;
  const cotangents = arriving.map((value, j) => value ?? zerosLike(operation.outputs[j]));
  const shares = all.filter((_, i) => isGiven[i]);
  return {
    operation,
    rule: operation.rule,
    cotangent: cotangents[0],
    cotangents,
    contributions: shares.map((share) => share.value),
    refusals: shares.map((share, i) =>
      operation.inputs[i].requiresGrad ? refusalOf(share, nameOf(operation.inputs[i])) : null,
    ),
  };
}

function* stepThrough(sweep: Address, rules: Set<object>, resource: () => Resource): Generator<Step, void> {
  try {
    while (!resource().isDisposed) {
      const node = check('steps', wasm.reverse_next(sweep));
      if (!node) return;
      if (rules.size) retainRules(rules);
      const step = within('steps', () => takeStep(sweep, node));
      if (step) yield step;
    }
    fail('Disposed', 'steps', 'the scope in which the steps began has ended');
  } finally {
    resource().dispose();
  }
}

const freeing = (sweep: Address) => () => wasm.reverse_free(sweep);

/** The steps of a sweep, which they then own, as they do the custom rules of its nodes. */
export function stepsOf(sweep: Address, rules: Set<object>): Generator<Step, void> {
  const steps: Generator<Step, void> = stepThrough(sweep, rules, () => resource);
  const resource = new Resource(freeing(sweep)).disposeWhenCollected(steps).disposeWithScope();
  return Object.assign(steps, { [OWNED]: resource });
}

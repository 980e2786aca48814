// A custom rule that computes in JS from `item()` or `data()` has answers that look constant to an outer derivative.
// So each answer is tied to what the rule read, by a path that has no rule, and the outer derivative is refused.
import { type Address, check, readAddress, readKey, wasm } from '../engine/engine.js';
import { TENSOR } from '../engine/layout.js';
import { inputsAt } from '../ops/operation.js';
import { addressOf, adopt, hold, reading, type Tensor } from '../tensor/tensor.js';
import { send } from '../tensor/transfer.js';

interface Origins {
  /** The keys of the differentiated tensors from outside the rule. */
  keys: Set<number>;
  /** Whether a constant of the rule's own making is among them, which is how a number from JS gets in. */
  hasConstant: boolean;
}

/** What the tensors were computed from, since the rule began with `firstKey`. */
function originsOf(op: string, tensors: readonly Tensor[], firstKey: number): Origins {
  const origins: Origins = { keys: new Set(), hasConstant: false };
  for (const tensor of tensors) {
    const reached = new Set<Address>([addressOf(op, tensor)]); // a Set visits what is added while it is being walked
    for (const address of reached) {
      const [key, node] = [readKey(address + TENSOR.key), readAddress(address + TENSOR.node)];
      if (key < firstKey) {
        if (wasm.is_tracked(address)) origins.keys.add(key);
      } else if (!node) origins.hasConstant = true;
      else for (const input of inputsAt(node)) if (input) reached.add(input);
    }
  }
  return origins;
}

/**
 * Runs a rule of the node with these inputs and outputs. A value that it reads is taken to be only logged, if the answers
 * are also computed from that tensor by ops.
 */
export function watchingReads(
  op: string,
  { inputs, outputs }: { inputs: readonly Tensor[]; outputs: readonly Tensor[] },
  rule: () => (Tensor | null)[],
): (Tensor | null)[] {
  const [inputKeys, outputKeys] = [inputs, outputs].map((tensors) => tensors.map((tensor) => tensor.key));
  const firstKey = wasm.next_key();
  const outer = reading.listener;
  const read = new Map<number, Tensor>();
  reading.listener = (tensor) => {
    outer?.(tensor);
    if (tensor.requiresGrad && !read.has(tensor.key)) read.set(tensor.key, hold(op, tensor));
  };
  try {
    const answers = rule();
    if (!read.size) return answers;
    const { keys, hasConstant } = originsOf(
      op,
      answers.filter((answer) => answer !== null),
      firstKey,
    );
    // An output is a function of the inputs, so either may stand for the other.
    const isUsed = (key: number) =>
      keys.has(key) ||
      (outputKeys.includes(key) ? inputKeys : inputKeys.includes(key) ? outputKeys : []).some((kin) => keys.has(kin));
    const hidden = [...read.values()].filter((tensor) => ![...originsOf(op, [tensor], firstKey).keys].every(isUsed));
    if (!hasConstant || !hidden.length) return answers;
    return answers.map((answer) => {
      if (!answer) return null;
      send(op, [answer, ...hidden], op);
      return adopt(check(op, wasm.after_reading(1 + hidden.length)));
    });
  } finally {
    reading.listener = outer;
    for (const tensor of read.values()) tensor.dispose();
  }
}

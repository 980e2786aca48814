// The arguments of one call of a compiled function.
import { isState } from '../ops/state.js';
import type { Tensor } from '../tensor/tensor.js';
import { Structure } from '../tree/structure.js';
import { type Summary, summarize } from './summary.js';

export class Call {
  readonly summary: Summary | undefined;
  /** The tensors that it hands over. State is not among them: like a module, it is part of the signature, and live. */
  readonly operands: Tensor[] = [];
  readonly #args: unknown[];
  #inputs: Structure | undefined;

  constructor(args: unknown[]) {
    this.#args = args;
    this.summary = summarize(args, this.operands);
    if (!this.summary) this.operands = this.inputs.tensors.filter((tensor) => !isState(tensor));
  }

  /** Most replays do without it. */
  get inputs(): Structure {
    this.#inputs ??= new Structure('jit', 'data', this.#args, 'arguments');
    return this.#inputs;
  }
}

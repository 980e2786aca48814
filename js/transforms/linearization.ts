// One recorded call of a function, which can then be differentiated in either direction, any number of times.
import { checkFunction, describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { isDifferentiable } from '../engine/dtype.js';
import { Resource } from '../memory/scopes.js';
import { onesLike } from '../ops/making.js';
import { derivativeOrThrow } from '../tensor/refusals.js';
import { hold, type Tensor } from '../tensor/tensor.js';
import type { Flow } from '../tensor/transfer.js';
import { Structure } from '../tree/structure.js';
import { type Argnums, Differentiated, type Source } from './arguments.js';
import { type Seeds, Trace } from './trace.js';
import type { ZeroOptions } from './zeros.js';

const disposing = (tensors: Tensor[]) => () => {
  for (const tensor of tensors) tensor.dispose();
};

export class Linearization {
  readonly call: Differentiated;
  readonly out: Structure;
  /** Handles of its own on the tensors of `out`. */
  readonly outputs: Tensor[] = [];
  readonly #held: Resource;
  readonly #tape: Trace;

  /** Calls `f`, and gives the linearization, which the caller must free, and what `f` returned. Call it inside a scope. */
  static of<R>(op: string, f: (...args: never[]) => R, args: readonly unknown[], argnums: Argnums): [Linearization, R] {
    checkFunction(op, 'f', f);
    const call = new Differentiated(op, args, argnums);
    const tape = new Trace(op, 'tape');
    try {
      const result = call.record(tape, f);
      return [new Linearization(op, call, tape, result), result];
    } catch (error) {
      tape.free();
      throw error;
    }
  }

  private constructor(
    readonly op: string,
    call: Differentiated,
    tape: Trace,
    result: unknown,
  ) {
    this.call = call;
    this.#tape = tape;
    this.out = new Structure(op, 'gradient', result);
    if (typeof result !== 'object' || result === null) {
      fail('Argument', op, `the function must return a tensor or a tree of them, but gave ${describe(result)}`);
    }
    const held: Tensor[] = [];
    this.#held = new Resource(disposing(held));
    const own = (tensor: Tensor) => held[held.push(hold(op, tensor)) - 1];
    try {
      this.outputs = this.out.tensors.map(own);
      for (const source of call.sources) source.tensor = own(source.tensor);
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** For one that outlives the call that made it. */
  freeOnceForgotten(): void {
    this.#tape.freeOnceForgotten();
    this.#held.disposeWhenCollected(this);
  }

  free(): void {
    this.#tape.free();
    this.#held.dispose();
  }

  #live(): Trace {
    if (!this.#tape.address)
      fail('Disposed', this.op, 'this function was disposed of, by dispose() or at the end of a scope');
    return this.#tape;
  }

  /** Reverse mode: the gradient by each source, from a cotangent or `null` for each output. */
  pull(
    cotangents: readonly (Tensor | null)[],
    { allowZero = false, strongZeros }: ZeroOptions = {},
  ): Map<Source, Tensor | null> {
    const { sources } = this.call;
    const seeds: Seeds = this.outputs.flatMap((output, i) => (cotangents[i] ? [[output, cotangents[i]] as const] : []));
    const flows = this.#live().reverse(
      seeds,
      sources.map((source) => source.tensor),
      strongZeros,
    );
    return new Map(
      sources.map((source) => [
        source,
        derivativeOrThrow(flows.get(source.tensor.key) as Flow, () => source.name, allowZero),
      ]),
    );
  }

  /** Forward mode: the tangent of each output, from a tangent or `null` for each source. */
  push(tangents: readonly (Tensor | null)[], { allowZero = false, strongZeros }: ZeroOptions = {}): (Tensor | null)[] {
    const { sources } = this.call;
    // Whole numbers have no tangent. They are followed all the same, to say so.
    const given = sources.map(
      ({ tensor }, i) => tangents[i] ?? (isDifferentiable(tensor.dtype) ? null : onesLike(tensor)),
    );
    const flows = this.#live().forward(
      sources.map((source) => source.tensor),
      given,
      this.outputs,
      strongZeros,
    );
    const names = () => sources.flatMap((source, i) => (given[i] ? [source.name] : [])).join(' and ');
    const isAnyFlowing = flows.some((flow) => flow.status === 'flowing');
    return flows.map((flow) => derivativeOrThrow(flow, names, allowZero || isAnyFlowing));
  }

  /** Throws if the linearization has been freed. */
  checkLive(): void {
    this.#live();
  }
}

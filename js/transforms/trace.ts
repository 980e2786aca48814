// The engine's traces, and the two sweeps over a tape.

import { callNow } from '../base/checks.js';
import { checkStack, FRAMES_FOR_CLEAN_UP } from '../base/stack.js';
import { type Address, check, wasm } from '../engine/engine.js';
import { TRACE_KINDS } from '../engine/interface.js';
import { Resource } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Flow, receive, send } from '../tensor/transfer.js';
import { sweeping } from './zeros.js';

/** What reverse mode starts from: outputs, each with its cotangent. */
export type Seeds = readonly (readonly [output: Tensor, cotangent: Tensor])[];

const open: Trace[] = [];

/** Keeps custom rules alive for the open traces, which may record nodes that have them. */
export function retainRules(rules: object): void {
  for (const trace of open) trace.rules.add(rules);
}

const freeing = (address: Address) => () => wasm.trace_free(address);

export class Trace {
  /** 0 once it is freed. */
  address: Address;
  /** The custom rules that its nodes may have, and sets of them. Only this keeps them alive once the program yields. */
  rules = new Set<object>();
  /** Whether the last reverse sweep met a value that was computed from parameters outside this trace. */
  metPrecomputed = false;
  readonly #resource: Resource;
  #runs = 0;
  #isFreeRequested = false;

  /** `op` is the function that errors are blamed on. */
  constructor(
    readonly op: string,
    kind: (typeof TRACE_KINDS)[number],
  ) {
    this.address = check(op, wasm.trace_new(TRACE_KINDS.indexOf(kind)));
    this.#resource = new Resource(freeing(this.address));
  }

  /** For a trace that outlives the call that made it. */
  freeOnceForgotten(): void {
    this.#resource.disposeWhenCollected(this);
  }

  /** Runs `fn` with this trace on top of the open ones. */
  run<T>(fn: () => T): T {
    checkStack(this.op, FRAMES_FOR_CLEAN_UP);
    check(this.op, wasm.trace_open(this.address));
    open.push(this);
    this.#runs++;
    try {
      return callNow(this.op, fn);
    } finally {
      wasm.trace_close();
      open.pop();
      this.#runs--;
      if (this.#isFreeRequested) this.free();
    }
  }

  /** Safe to repeat. A trace that is open is freed when it closes. */
  free(): void {
    this.#isFreeRequested = true;
    if (this.#runs) return;
    this.#resource.dispose();
    this.address = 0;
  }

  clear(): void {
    wasm.trace_clear(this.address);
    // A trace that is open inside this one has yet to hand over its nodes.
    this.rules = new Set(open.slice(open.indexOf(this) + 1).flatMap(({ rules }) => [...rules]));
  }

  /** Prepares a reverse sweep, which the caller must free. With no sources, it is by all that requires a gradient. */
  startReverse(seeds: Seeds, sources?: readonly Tensor[]): Address {
    if (this.rules.size) retainRules(this.rules); // a sweep runs the nodes of a checkpoint again
    send(this.op, [...seeds.map(([output]) => output), ...seeds.map(([, cotangent]) => cotangent), ...(sources ?? [])]);
    return check(this.op, wasm.reverse_new(this.address, seeds.length, sources?.length ?? -1));
  }

  /** The flow at each source, by key. If this is the trace's `lastUse`, each value is freed as the sweep passes it. */
  reverse(seeds: Seeds, sources?: readonly Tensor[], strongZeros = false, lastUse = false): Map<number, Flow> {
    const sweep = this.startReverse(seeds, sources);
    try {
      if (lastUse) this.free();
      check(
        this.op,
        sweeping(strongZeros, () => wasm.reverse_run(sweep)),
      );
      this.metPrecomputed = wasm.reverse_met_precomputed(sweep) !== 0;
      return new Map(receive().map((flow) => [flow.key, flow]));
    } finally {
      wasm.reverse_free(sweep);
    }
  }

  /** The flow at each output. */
  forward(
    sources: readonly Tensor[],
    tangents: readonly (Tensor | null)[],
    outputs: readonly Tensor[],
    strongZeros = false,
  ): Flow[] {
    if (this.rules.size) retainRules(this.rules);
    send(this.op, [...sources, ...tangents, ...outputs]);
    check(
      this.op,
      sweeping(strongZeros, () => wasm.forward(this.address, sources.length, outputs.length)),
    );
    return receive();
  }
}

/** Gives `use` a trace that is freed afterwards. */
export function withTrace<T>(op: string, kind: (typeof TRACE_KINDS)[number], use: (trace: Trace) => T): T {
  const trace = new Trace(op, kind);
  try {
    return use(trace);
  } finally {
    trace.free();
  }
}

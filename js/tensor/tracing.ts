// What the rest of the package must tell jit while it traces a function.
import { fail } from '../base/errors.js';
import type { Tensor } from './tensor.js';

export class Tracing {
  /** What the trace depends on besides its arguments. The plan serves only while all of these hold. */
  readonly conditions: (() => boolean)[] = [];
  /** The tensors that the function has made, and the others that it has used. */
  readonly made = new WeakSet<Tensor>();
  readonly used = new Set<Tensor>();
  readonly usedKeys = new Set<number>();
  /** The state that it writes. */
  readonly written = new Set<Tensor>();

  noteUse(tensor: Tensor, key: number): void {
    if (this.made.has(tensor)) return;
    this.used.add(tensor);
    this.usedKeys.add(key);
  }
}

/** Set while a function is being traced. */
export let tracing: Tracing | undefined;

export function whileTracing<T>(notes: Tracing, fn: () => T): T {
  tracing = notes;
  try {
    return fn();
  } finally {
    tracing = undefined;
  }
}

/** Whether `functionalCall` has put other tensors in a module's fields. A plan would not see them, so jit stands aside. */
export let hasStandIns = false;

export function withStandIns<T>(fn: () => T): T {
  const had = hasStandIns;
  hasStandIns = true;
  try {
    return fn();
  } finally {
    hasStandIns = had;
  }
}

/** Guards a change that a compiled function could not make again at each call. */
export function refuseUnderJit(op: string, change: string): void {
  if (tracing) fail('Trace', op, `${change} cannot be replayed by jit. Do it outside the compiled function`);
}

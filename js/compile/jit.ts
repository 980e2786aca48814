// jit: trace a function once for each signature, then replay it with one call into the engine.
import { callNow, checkFunction } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { readOptions, whole } from '../base/options.js';
import { wasm } from '../engine/engine.js';
import { disposable, Resource, within } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { hasStandIns } from '../tensor/tracing.js';
import { CapturedScope } from '../transforms/captured-scope.js';
import type { Holding } from '../transforms/products.js';
import { Call } from './call.js';
import { Plan } from './plan.js';
import { signatureOf } from './signature.js';
import { areEqual, type Summary } from './summary.js';

/** What `jit` gives. */
export type Compiled<Args extends unknown[], R> = Holding<{
  (...args: Args): R;
  /** The kernels that a call with these arguments runs, as text for people to read. With none, those of the last call. */
  plan(...args: Args | []): string;
}>;

/** Options of `jit`. */
export interface JitOptions {
  /** How many plans to keep, each for one signature; by default 16. The least recently used goes first. */
  maxPlans?: number;
}

/** A plan that is dropped costs about as much as this many replays save. */
const REPLAYS_FOR_A_DROP = 16;

const releasing = (captured: CapturedScope | undefined) => () => captured?.release();

interface Entry {
  plan: Plan;
  /** Those of the calls that it serves. */
  signature?: string;
  summary?: Summary;
}

/** The plans of one function, the most recently used first. */
class Plans {
  #entries: Entry[] | undefined = [];
  /** Until the function is traced, what it closes over is not known, so all the tensors around it are held. */
  readonly #captured = CapturedScope.here();
  readonly #holding = new Resource(releasing(this.#captured));
  /** The plans that were dropped, less what replays have saved since. It is NaN once the caller has been warned. */
  #debt = 0;

  constructor(readonly most: number) {
    this.#captured?.retain();
    if (this.#captured) this.#holding.disposeWhenCollected(this);
  }

  get #live() {
    return (
      this.#entries ??
      fail('Disposed', 'jit', 'the compiled function was disposed of, by dispose() or at the end of a scope')
    );
  }

  checkLive(): void {
    this.#live;
  }

  get last(): Plan {
    return (
      this.#live[0]?.plan ??
      fail('Argument', 'jit', 'there is no plan yet. Call the function, or pass its arguments to plan()')
    );
  }

  run(f: (...args: never[]) => unknown, call: Call): unknown {
    return this.for(f, call).run(call);
  }

  for(f: (...args: never[]) => unknown, call: Call): Plan {
    const { summary } = call;
    let at = summary ? this.#live.findIndex((entry) => areEqual(summary, entry.summary) && entry.plan.fits(call)) : -1;
    if (at < 0) {
      const signature = signatureOf(call.inputs);
      at = this.#live.findIndex((entry) => entry.signature === signature && entry.plan.fits(call));
      if (at < 0) return this.#add(f, call, signature);
    }
    this.#debt = Math.max(0, this.#debt - 1 / REPLAYS_FOR_A_DROP);
    if (at > 0) this.#live.unshift(...this.#live.splice(at, 1));
    return this.last;
  }

  #add(f: (...args: never[]) => unknown, call: Call, signature: string): Plan {
    const plan = new Plan(f, call);
    if (!this.#entries) plan.free(); // f disposed of its own compiled form
    // If f changed an instance among its arguments, which a replay would not do, the plan serves this call only.
    const entry: Entry = { plan };
    this.#live.unshift(entry);
    for (const dropped of this.#live.splice(this.most)) {
      dropped.plan.free();
      if (++this.#debt > this.most) this.#warn();
    }
    if (!this.#captured?.hasEnded) this.#holding.dispose();
    if (signatureOf(call.inputs) === signature) Object.assign(entry, { signature, summary: call.summary });
    return plan;
  }

  #warn(): void {
    this.#debt = NaN;
    console.warn(
      `jit: a function has more signatures than its ${this.most} plans, so it is traced over and over, which can be ` +
        'slower than not compiling it. Pad to fewer shapes, pass numbers that change as tensors, or raise { maxPlans }',
    );
  }

  free(): void {
    for (const { plan } of this.#entries ?? []) plan.free();
    this.#entries = undefined;
    this.#holding.dispose();
  }
}

function frontOf(f: (...args: never[]) => unknown, plans: Plans) {
  const checkUnwatched = () =>
    wasm.is_unwatched() || fail('Trace', 'jit', 'plan() cannot compile under a tape or a transform');
  const compiled = (...args: never[]) => {
    plans.checkLive();
    // What f stores in its arguments outlives the call too.
    if (hasStandIns || !wasm.is_unwatched()) return within('jit', () => [callNow('jit', f, ...args), args])[0];
    return plans.run(f, new Call(args));
  };
  const plan = (...args: unknown[]) =>
    String(args.length && checkUnwatched() ? plans.for(f, new Call(args)) : plans.last);
  return Object.assign(compiled, { plan });
}

/**
 * Compiles `f`: forward pass, backward pass, optimizer step and all. Parameters, buffers, the learning rate and the
 * random state are live at every call. Whatever else `f` closes over is fixed when it is traced, and arguments that are
 * not tensors are part of the signature, so pass what changes as a tensor. Under a tape or a transform it acts as `f`.
 * @example
 * ```js
 * const w = wg.parameter(0);
 * const sgd = new wg.optim.SGD([w], { lr: 0.25 });
 * const step = wg.jit((target) => sgd.minimize(() => w.sub(target).square()));
 * step(wg.tensor(8)); // traces, compiles and runs
 * step(wg.tensor(8)); // only runs
 * console.log(w.item()); // 6
 * ```
 */
export function jit<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: Args) => R,
  options?: JitOptions,
  ...surplus: never[]
): Compiled<Args, R> {
  checkFunction('jit', 'f', f);
  const plans = new Plans(readOptions('jit', options, surplus, { maxPlans: whole(16) }).maxPlans);
  return disposable(frontOf(f as never, plans), () => plans.free()) as never;
}

// jit: trace a function once for each signature, then replay it with one call into the engine.
import { callNow, checkFunction, checkNoMore } from '../checks.js';
import { wasm } from '../engine.js';
import { fail } from '../errors.js';
import { isTypedArray } from '../from-data.js';
import { disposable, within } from '../owners.js';
import { isState } from '../state.js';
import { Structure } from '../structure.js';
import { isTensor, type Tensor } from '../tensor.js';
import type { Holding } from '../transforms/products.js';
import { Plan } from './plan.js';

/** What `jit` gives. */
export type Compiled<Args extends unknown[], R> = Holding<{
  (...args: Args): R;
  /** The kernels that a call with these arguments runs, as text for people to read. With none, those of the last call. */
  plan(...args: Args | []): string;
}>;

const MOST_PLANS = 16;

const identities = new WeakMap<object, number>();
const symbols = new Map<symbol, number>();
let lastIdentity = 0;

function identityOf<Key>(
  known: { get(key: Key): number | undefined; set(key: Key, id: number): void },
  key: Key,
): string {
  if (!known.get(key)) known.set(key, ++lastIdentity);
  return `#${known.get(key)}`;
}

/** All that a trace may depend on in one part of the arguments. */
function fingerprint(value: unknown): string {
  if (isTensor(value) && !isState(value)) return `${value.dtype}[${value.shape}]${value.requiresGrad ? '*' : ''}`;
  if (isTypedArray(value)) return `${value.constructor.name}[${[].join.call(value)}]`;
  if (typeof value === 'symbol') return identityOf(symbols, value);
  if (typeof value === 'function' || (typeof value === 'object' && value !== null))
    return identityOf(identities, value);
  return typeof value === 'string' ? JSON.stringify(value) : `${typeof value} ${Object.is(value, -0) ? '-0' : value}`;
}

/** The plans of one function, the most recently used first. */
class Plans {
  #entries: { signature: string; plan: Plan }[] | undefined = [];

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

  for(f: (...args: never[]) => unknown, inputs: Structure): Plan {
    const signature = inputs.signature(fingerprint);
    const at = this.#live.findIndex((entry) => entry.signature === signature && entry.plan.fits());
    if (at === 0) return this.last;
    const entry = at > 0 ? this.#live.splice(at, 1)[0] : { signature, plan: new Plan(f, inputs) };
    if (!this.#entries) entry.plan.free(); // f disposed of its own compiled form
    this.#live.unshift(entry);
    for (const { plan } of this.#live.splice(MOST_PLANS)) plan.free();
    return entry.plan;
  }

  free(): void {
    for (const { plan } of this.#entries ?? []) plan.free();
    this.#entries = undefined;
  }
}

function frontOf(f: (...args: never[]) => unknown, plans: Plans) {
  const inputsOf = (args: unknown[]) => new Structure('jit', 'data', args, 'arguments');
  const checkUnwatched = () =>
    wasm.is_unwatched() || fail('Trace', 'jit', 'plan() cannot compile under a tape or a transform');
  const compiled = (...args: never[]) => {
    plans.checkLive();
    if (!wasm.is_unwatched()) return within('jit', () => callNow('jit', f, ...args));
    const inputs = inputsOf(args);
    return plans.for(f, inputs).run(inputs);
  };
  const plan = (...args: unknown[]) =>
    String(args.length && checkUnwatched() ? plans.for(f, inputsOf(args)) : plans.last);
  return Object.assign(compiled, { plan });
}

/**
 * Compiles `f`: forward pass, backward pass, optimizer step and all. Parameters, buffers, the learning rate and the
 * random state are live at every call. Whatever else `f` closes over is fixed when it is traced, and arguments that are
 * not tensors are part of the signature, so pass what changes as a tensor. Under a tape or a transform it acts as `f`.
 */
export function jit<Args extends unknown[] = Tensor[], R = Tensor>(
  f: (...args: Args) => R,
  ...surplus: never[]
): Compiled<Args, R> {
  checkNoMore('jit', surplus);
  checkFunction('jit', 'f', f);
  const plans = new Plans();
  return disposable(frontOf(f as never, plans), () => plans.free()) as never;
}

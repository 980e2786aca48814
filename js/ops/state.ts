// Parameters and buffers: the only things that change.
import { checkNoMore, checkOptions, reject } from '../base/checks.js';
import { type Address, check, wasm } from '../engine/engine.js';
import { makeRoom } from '../memory/clock.js';
import { Resource, within } from '../memory/scopes.js';
import { fromData, label, type TensorLike, type TensorOptions } from '../tensor/from-data.js';
import { getRandomState, setRandomState } from '../tensor/random.js';
import { addressOf, exchange, hold, isDisposed, isTensor, PERMIT, Tensor } from '../tensor/tensor.js';
import { type Tracing, tracing } from '../tensor/tracing.js';
import { send } from '../tensor/transfer.js';
import { full } from './making.js';

const releaser = (address: Address) => () => wasm.retire(address);

/** A tensor that can be written to, and that outlives scopes. Whatever took its value before a write keeps that value. */
export class State extends Tensor {
  readonly #resource: Resource;

  /** @internal */
  constructor(permit: typeof PERMIT, address: Address) {
    super(permit, address);
    this.#resource = new Resource(releaser(address)).disposeWhenCollected(this);
  }

  /** Writes a tensor of the same shape, or one number throughout. The dtype stays. A gradient passes through the write only if this is a trainable parameter. */
  assign(value: Tensor | number, ...surplus: never[]): this {
    checkNoMore('assign', surplus);
    if (typeof value !== 'number' && !isTensor(value)) reject('assign', 'the value', 'a tensor or a number', value);
    within('assign', () =>
      assignAll('assign', [this], [isTensor(value) ? value : full(this.shape, value, { dtype: this.dtype })]),
    );
    return this;
  }

  override dispose(): void {
    exchange(this, 0);
    this.#resource.dispose();
  }
}

/** State that is trained: it requires a gradient, unless its module is frozen. */
export class Parameter extends State {}

export const isState = (value: unknown): value is State => isTensor(value) && value instanceof State;
export const isParameter = (value: unknown): value is Parameter => isTensor(value) && value instanceof Parameter;

/** Options of `parameter()` and `buffer()`. */
export type StateOptions = Omit<TensorOptions, 'requiresGrad'>;

function makeState<T extends State>(
  op: string,
  Kind: new (permit: typeof PERMIT, address: Address) => T,
  value: unknown,
  options: StateOptions | undefined,
): T {
  const { shape, dtype, name } = checkOptions(op, options, ['shape', 'dtype', 'name']);
  return within(op, () => {
    const first = label(op, fromData(op, value, { shape, dtype }), name, false);
    const state = new Kind(PERMIT, check(op, wasm.state(addressOf(op, first))));
    return label(op, state, undefined, state instanceof Parameter) as T;
  });
}

/**
 * Makes trainable state from a tensor or from data.
 * @example
 * ```js
 * const w = wg.parameter([1, 2]);
 * w.assign(w.mul(3));
 * console.log([w.toArray(), w.requiresGrad]); // [[3, 6], true]
 * ```
 */
export function parameter(value: Tensor | TensorLike, options?: StateOptions, ...surplus: never[]): Parameter {
  checkNoMore('parameter', surplus);
  return makeState('parameter', Parameter, value, options);
}

/** Makes state that needs no gradient, such as running statistics or a moving average. */
export function buffer(value: Tensor | TensorLike, options?: StateOptions, ...surplus: never[]): State {
  checkNoMore('buffer', surplus);
  return makeState('buffer', State, value, options);
}

export function setTrainable(state: Parameter, trainable: boolean): void {
  if (state.requiresGrad === trainable) return;
  willWrite('freeze', [state]);
  makeRoom('freeze');
  check('freeze', wasm.set_trainable(addressOf('freeze', state), trainable));
}

/** For each transaction that is open, what the states that it wrote held before, and the trace that it began in. */
const journals: [journal: Map<State, Tensor>, began: Tracing | undefined][] = [];

export const isInTransaction = (): boolean => journals.length > 0;

/** Call before a write, so that open transactions can undo it. */
export function willWrite(op: string, states: readonly State[]): void {
  if (tracing) for (const state of states) tracing.written.add(state);
  for (const [journal, began] of journals) {
    if (began !== tracing) continue; // tracing writes nothing, and each replay will say what it writes
    for (const state of states) if (!journal.has(state)) journal.set(state, hold(op, state));
  }
}

/** For each transaction that is open, how to undo the changes that are not to tensors. */
const undoLists: (() => void)[][] = [];

/** Call before changing state that lives in JS, such as a learning rate, so that open transactions can undo it. */
export function willChange(undo: () => void): void {
  for (const list of undoLists) list.unshift(undo);
}

/** Writes values[i] to states[i]: all of them, or on an error none. */
export function assignAll(op: string, states: readonly State[], values: readonly Tensor[]): void {
  willWrite(op, states);
  send(op, [...states, ...values]);
  check(op, wasm.assign(states.length));
}

/** Writes `value` to the state, and gives the function that undoes that. It must be called once, and cannot fail. */
export function assignForNow(op: string, state: State, value: Tensor): () => void {
  const old = hold(op, state);
  try {
    assignAll(op, [state], [value]);
  } catch (error) {
    old.dispose();
    throw error;
  }
  return () => {
    if (!isDisposed(state)) wasm.restore(addressOf(op, state), addressOf(op, old));
    old.dispose();
  };
}

/**
 * Runs `fn` and then `commit`. If either throws, what `fn` wrote and the random state are put back.
 * `commit` must itself change all or nothing, and so can write in place.
 */
export function transaction<T>(op: string, fn: () => T, commit: (result: T) => void = () => {}): T {
  const random = getRandomState();
  const journal = new Map<State, Tensor>();
  const undoList: (() => void)[] = [];
  try {
    let result: T;
    journals.push([journal, tracing]);
    undoLists.push(undoList);
    try {
      result = fn();
    } finally {
      journals.pop();
      undoLists.pop();
    }
    commit(result);
    return result;
  } catch (error) {
    setRandomState(random);
    for (const undo of undoList) undo();
    for (const [state, old] of journal) if (!isDisposed(state)) wasm.restore(addressOf(op, state), addressOf(op, old));
    throw error;
  } finally {
    for (const old of journal.values()) old.dispose();
  }
}

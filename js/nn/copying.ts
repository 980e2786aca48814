// Copies of a module's state, for `clone` and `to`.
import { fail } from '../base/errors.js';
import type { DType } from '../engine/dtype.js';
import { wasm } from '../engine/engine.js';
import { buffer, isInTransaction, isParameter, parameter, type State, setTrainable } from '../ops/state.js';
import { exchange, peek } from '../tensor/tensor.js';

/** A copy of each state, frozen if it is: all of them, or on an error none. A copy takes no room until one of the two is written. */
export function copyAll(states: Iterable<State>, dtype?: DType): Map<State, State> {
  const copies = new Map<State, State>();
  try {
    for (const state of new Set(states)) {
      const copy = (isParameter(state) ? parameter : buffer)(state, { dtype, name: state.name ?? undefined });
      copies.set(state, copy);
      setTrainable(copy, state.requiresGrad);
    }
    return copies;
  } catch (error) {
    for (const copy of copies.values()) copy.dispose();
    throw error;
  }
}

/**
 * Each handle takes over a copy in the new dtype, so all who hold it see the change. The old state is retired, and so a
 * plan that used it is traced again.
 */
export function convertAll(states: Iterable<State>, dtype: DType): void {
  // A tape, or a transaction that is undone, would come back to the old value.
  if (isInTransaction() || !wasm.is_unwatched()) fail('Trace', 'to', 'call it outside of steps and transforms');
  for (const [state, copy] of copyAll(states, dtype)) {
    state.dispose();
    exchange(state, peek(copy));
    state.dispose = () => {
      exchange(state, 0);
      copy.dispose();
    };
  }
}

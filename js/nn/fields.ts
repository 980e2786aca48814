// A layer's weights and settings are plain fields, which may be replaced. A compiled function must notice that.

import { wasm } from '../engine/engine.js';
import { isState } from '../ops/state.js';
import { isTensor, peek } from '../tensor/tensor.js';
import { type Tracing, tracing } from '../tensor/tracing.js';

export const namesOf = new WeakMap<object, string[]>();
const noted = new WeakMap<Tracing, Set<object>>();

/** Call at the end of a layer's constructor. The fields that a subclass adds later are its own affair. */
export function declareFields(layer: object): void {
  namesOf.set(layer, Object.keys(layer));
}

/** Call in a layer's `forward`. A trace then serves only while the layer's fields are as they are now. */
export function dependOnFields(layer: object): void {
  if (!tracing) return;
  const layers = noted.get(tracing) ?? new Set();
  if (layers.has(layer)) return;
  noted.set(tracing, layers.add(layer));
  const { made, conditions } = tracing;
  const fields = layer as Record<string, unknown>;
  // A weight that the function has made, or was passed, is put there again at each call.
  const isTraced = (value: unknown) =>
    isTensor(value) && !isState(value) && (made.has(value) || (peek(value) !== 0 && !wasm.has_values(peek(value))));
  const names = (namesOf.get(layer) ?? []).filter((name) => !isTraced(fields[name]));
  const values = names.map((name) => fields[name]);
  conditions.push(() => names.every((name, i) => fields[name] === values[i]));
}

// All that a trace may depend on in the arguments of a call, as text. A plan serves the calls that share it.

import { DISPOSE } from '../base/dispose.js';
import { getDefaultDtype } from '../engine/default-dtype.js';
import { isState } from '../ops/state.js';
import { isTypedArray } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { GradientMap, obstaclesOf } from '../tree/gradient-map.js';
import { isRegistered, type Node, type Structure } from '../tree/structure.js';

const identities = new WeakMap<object, number>();
const symbols = new Map<symbol, number>();
let lastIdentity = 0;

function numberOf<Key>(
  known: { get(key: Key): number | undefined; set(key: Key, id: number): void },
  key: Key,
): string {
  if (!known.get(key)) known.set(key, ++lastIdentity);
  return `#${known.get(key)}`;
}

/** A primitive by its value, and all else by its identity. */
export function identify(value: unknown): string {
  if (typeof value === 'symbol') return numberOf(symbols, value);
  if (typeof value === 'function' || (typeof value === 'object' && value !== null)) return numberOf(identities, value);
  return typeof value === 'string' ? JSON.stringify(value) : `${typeof value} ${Object.is(value, -0) ? '-0' : value}`;
}

/** The position at which `item` was first met, which is a new one if that is now. */
function firstMet<T>(positions: Map<T, number>, item: T): number {
  if (!positions.has(item)) positions.set(item, positions.size);
  return positions.get(item) as number;
}

/**
 * What an instance shows, at any depth. Modules, optimizers and the like are live, so they go by identity, and so do the
 * tensors that are not `handles` of the call, which a plan holds as constants.
 */
function contentOf(instance: object, handles: ReadonlyMap<Tensor, number>): string {
  const objects = new Map([[instance, 0]]); // a Map visits what is added while it is being walked
  const name = (value: unknown): string => {
    if (isTensor(value) && handles.has(value)) return `t${handles.get(value)}`;
    const opens = typeof value === 'object' && value !== null && !(DISPOSE in value);
    return opens ? `@${firstMet(objects, value)}` : identify(value);
  };
  let text = '';
  for (const object of objects.keys()) {
    text += identify(Object.getPrototypeOf(object));
    const bytes = object instanceof ArrayBuffer ? new Uint8Array(object.slice(0)) : object;
    if (isTypedArray(bytes)) text += `[${[].join.call(bytes)}]`;
    else if (object instanceof Date || object instanceof RegExp) text += `[${object.valueOf()}]`;
    else if (object instanceof Map || object instanceof Set) text += `[${[...object.entries()].flat().map(name)}]`;
    else text += `{${Object.entries(object).flat().map(name)}}`;
  }
  return text;
}

export function signatureOf({ root, tensors }: Structure): string {
  // JS tells handles apart, and a tape goes by keys. So it matters which of either are the same.
  const handles = new Map<Tensor, number>();
  const keys = new Map<number, number>();
  const leaves = tensors.map((tensor) =>
    isState(tensor)
      ? identify(tensor)
      : `${tensor.dtype}[${tensor.shape}]${tensor.requiresGrad ? '*' : ''}${firstMet(handles, tensor)}=${firstMet(keys, tensor.key)}`,
  );
  const nameKey = (key: unknown, map: unknown): string => {
    if (map instanceof GradientMap && keys.has(key as number)) return `k${keys.get(key as number)}`;
    return isTensor(key) && handles.has(key) ? `t${handles.get(key)}` : identify(key);
  };
  const describe = (node: Node): string => {
    if (node.kind === 'tensor') return leaves[node.index];
    const { value } = node;
    if (node.kind === 'other') {
      if (typeof value !== 'object' || value === null || DISPOSE in value) return identify(value);
      return isTypedArray(value) ? contentOf(value, handles) : identify(value) + contentOf(value, handles);
    }
    const { container, children } = node;
    if (Array.isArray(value) && !isRegistered(container)) return `[${children.map(([, child]) => describe(child))}]`;
    const parts = children.map(([key, child]) => `${nameKey(key, value)}:${describe(child)}`);
    if (value instanceof GradientMap)
      parts.push(`(${Array.from(obstaclesOf(value), ([key, { op }]) => nameKey(key, value) + op)})`);
    // A registered class may rebuild itself from fields that it does not flatten.
    if (isRegistered(container)) parts.push(contentOf(value as object, handles));
    if (container.hasSecrets) parts.push(identify(value));
    return `${identify(container)}{${parts}}`;
  };
  return getDefaultDtype() + describe(root);
}

// A short cut to a plan. Most calls pass only tensors, primitives and modules, perhaps in arrays and records. Those are
// summed up in a flat list, which takes a fraction of the time of a Structure and its signature. Calls with the same
// summary have the same signature.
import { DISPOSE } from '../base/dispose.js';
import { readInt, readKey, wasm } from '../engine/engine.js';
import { TENSOR } from '../engine/layout.js';
import { isState } from '../ops/state.js';
import { addressOf, isTensor, type Tensor } from '../tensor/tensor.js';
import { ARRAY, containerOf, MODULE, RECORD } from '../tree/structure.js';
import { identify } from './signature.js';

/** Aliases are found in quadratic time. */
const MOST_OPERANDS = 256;
const MOST_DEPTH = 8;

/** Each starts a part of a summary, and equals no argument. */
const IS_TENSOR = {};
const IS_ARRAY = {};
const IS_RECORD = {};
const IS_LIVE = {};

/** It holds no object of the caller's, so a plan may keep it. */
export type Summary = unknown[];

export function areEqual(a: Summary, b: Summary | undefined): boolean {
  if (a.length !== b?.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

/** Gives `undefined` for arguments of any other kind. Else `operands` gets the tensors that the call hands over. */
export function summarize(args: unknown[], operands: Tensor[]): Summary | undefined {
  const summary: Summary = [wasm.default_dtype()];
  const keys: number[] = [];
  for (const arg of args) if (!add(arg, summary, operands, keys, 0)) return undefined;
  return summary;
}

function add(value: unknown, summary: Summary, operands: Tensor[], keys: number[], depth: number): boolean {
  if (isTensor(value) && !isState(value)) {
    const address = addressOf('jit', value);
    const key = readKey(address + TENSOR.key);
    const [dtype, ndim] = [readInt(address + TENSOR.dtype), readInt(address + TENSOR.shape)];
    summary.push(IS_TENSOR, dtype, wasm.is_tracked(address), operands.indexOf(value), keys.indexOf(key), ndim);
    for (let dim = 1; dim <= ndim; dim++) summary.push(readInt(address + TENSOR.shape + 4 * dim));
    keys.push(key);
    return operands.push(value) <= MOST_OPERANDS;
  }
  if (value === null || (typeof value !== 'object' && typeof value !== 'function')) {
    summary.push(value);
    return true;
  }
  const container = typeof value === 'function' || isTensor(value) ? null : containerOf(value);
  if (container === null || (container === MODULE && DISPOSE in value)) {
    summary.push(IS_LIVE, identify(value));
    return true;
  }
  if (depth === MOST_DEPTH || (container !== ARRAY && container !== RECORD)) return false;
  const names = container === RECORD ? Object.keys(value) : undefined;
  const { length } = names ?? (value as unknown[]);
  summary.push(names ? IS_RECORD : IS_ARRAY, length);
  for (let i = 0; i < length; i++) {
    if (names) summary.push(names[i]);
    const child = (value as Record<string | number, unknown>)[names ? names[i] : i];
    if (!add(child, summary, operands, keys, depth + 1)) return false;
  }
  return true;
}

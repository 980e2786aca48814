// Running a module with other tensors in the place of its state.
import { callNow, checkFunction, isPlainObject, reject, showShape } from '../base/checks.js';
import { fail, WengertError } from '../base/errors.js';
import { wasm } from '../engine/engine.js';
import { within } from '../memory/scopes.js';
import { assignForNow, isState, type State } from '../ops/state.js';
import { addressOf, checkTensor, type Tensor } from '../tensor/tensor.js';
import { withStandIns } from '../tensor/tracing.js';
import { dependOnFields } from './fields.js';
import { isBuffer, Module, membersOf, type Place, partsOf, statesOf } from './module.js';

const OP = 'functionalCall';

type Undo = () => void;

const isPlain = (tensor: Tensor): boolean => !tensor.requiresGrad && !isState(tensor);

const isConstant = (tensor: Tensor): boolean => isPlain(tensor) && wasm.has_values(addressOf(OP, tensor)) !== 0;

/** A state dict has a tied weight under each name, as two tensors of one value. */
const areSame = (a: Tensor, b: Tensor): boolean =>
  a.key === b.key || (isConstant(a) && isConstant(b) && within(OP, () => a.eq(b).all().item<boolean>()));

/** What takes the place of each state. One name of a tied weight stands for all. */
function standInsFor(module: Module, record: Readonly<Record<string, Tensor>>): Map<State, Tensor> {
  if (!isPlainObject(record)) reject(OP, 'the tensors', 'a record by dotted name', record);
  const states = statesOf(module);
  const standIns = new Map<State, Tensor>();
  for (const [name, given] of Object.entries(record)) {
    const what = JSON.stringify(name);
    const state = states.get(name) ?? fail('Argument', OP, `the module has no parameter or buffer ${what}`);
    const tensor = checkTensor(OP, what, given);
    if (showShape(tensor.shape) !== showShape(state.shape))
      fail('Shape', OP, `${what} must have the shape ${showShape(state.shape)}, not ${showShape(tensor.shape)}`);
    if (!areSame(standIns.get(state) ?? tensor, tensor))
      fail('Argument', OP, `${what} is tied to another of the names, but is another tensor. Give only one of them`);
    standIns.set(state, tensor);
  }
  return standIns;
}

function put([name, member, holder, key]: Place, tensor: Tensor): Undo {
  if (holder instanceof Set) {
    const items = [...holder];
    const fill = (values: unknown[]) => {
      holder.clear();
      for (const value of values) holder.add(value);
    };
    fill(items.map((item) => (item === member ? tensor : item)));
    return () => fill(items);
  }
  const set = (value: unknown) =>
    holder instanceof Map ? holder.set(key, value) : Reflect.set(holder, key as string, value);
  if (!set(tensor)) fail('Argument', OP, `"${name}" is in an object that cannot be written to`);
  return () => set(member);
}

/**
 * `forward` may write to a buffer, and cannot to a plain tensor. So the buffer itself holds that tensor's value for the
 * call, unless this would lose a gradient, or nothing may be written here, as under vmap.
 */
function lend(state: State, tensor: Tensor): Undo | undefined {
  if (tensor.dtype !== state.dtype || !isPlain(tensor) || !isBuffer(state)) return undefined;
  try {
    return assignForNow(OP, state, tensor);
  } catch (error) {
    if (error instanceof WengertError && error.kind === 'Trace') return undefined;
    throw error;
  }
}

/**
 * Runs `module.forward(...args)` with the record's tensors in the place of the parameters and buffers of those names, and
 * then puts those back. What `forward` writes to a replaced buffer goes to its stand-in if that is a `wg.buffer()`, and else
 * is dropped.
 */
export function functionalCall<M extends Module>(
  module: M,
  record: Readonly<Record<string, Tensor>>,
  ...args: Parameters<M['forward']>
): ReturnType<M['forward']> {
  if (!(module instanceof Module)) reject(OP, 'the module', 'a wg.nn.Module', module);
  checkFunction(OP, "the module's forward", module.forward);
  const standIns = standInsFor(module, record);
  const places = membersOf(module);
  // A compiled function depends on the fields as they are between calls.
  for (const part of [module, ...partsOf(module)]) dependOnFields(part);
  const run = () => {
    const undos: Undo[] = [];
    try {
      for (const [state, tensor] of standIns) {
        const undo = lend(state, tensor);
        if (!undo) continue;
        undos.push(undo);
        standIns.delete(state);
      }
      for (const place of places) {
        const tensor = standIns.get(place[1] as State);
        if (tensor) undos.push(put(place, tensor));
      }
      // What forward stores in its arguments or its fields outlives the call too.
      return [callNow(OP, () => module.forward(...args)), args, module];
    } finally {
      for (const undo of undos.reverse()) undo();
    }
  };
  return within(OP, () => withStandIns(run))[0] as ReturnType<M['forward']>;
}

// One call of one target with some of its arguments spoilt, and all that must hold afterwards.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { isTensor } from '../../dist/tensor/tensor.js';
import { assertProper, assertSound, freeAll, held, watched } from './engine.mjs';
import { stateOf, World } from './world.mjs';

const isRecord = (value) => value?.constructor === Object;

/** What a caller would do next with a result: call it, run it forward, or have it minimize. */
function sequelOf(result) {
  if (result instanceof wg.nn.Module) return (...args) => result.forward(...args);
  if (result instanceof wg.optim.Optimizer) return (...args) => result.minimize(...args);
  return [result].flat().findLast((item) => typeof item === 'function');
}

/** The options that a call takes, which its refusal of an unknown one lists. */
async function optionsAt(target, path) {
  const error = await attempt(target, [{ path: [...path, 'unheardOf'], value: () => 1 }]);
  return /Its options are (.*)/.exec(error?.message)?.[1].split(', ') ?? [];
}

/** The path of every argument, entry and option, and of one more than there are. */
export async function placesOf(target) {
  const { args, next } = target.prepare(new World());
  const places = [];
  const visit = async (value, path) => {
    if (path.length > 1) places.push(path);
    const keys = Array.isArray(value) ? [...value.keys(), value.length] : isRecord(value) ? Object.keys(value) : [];
    if (isRecord(value) || (path.length === 2 && value === undefined)) keys.push(...(await optionsAt(target, path)));
    for (const key of new Set(keys)) await visit(value?.[key], [...path, key]);
  };
  await visit(args, ['args']);
  if (next) await visit(next, ['next']);
  freeAll();
  return places;
}

/** Copies what it changes, since the rest may be the world's own. */
function replaced(holder, [key, ...path], value) {
  if (key === undefined) return value;
  const isListed = Array.isArray(holder) && holder.length < 1000 && typeof key === 'number';
  const copy = isListed ? [...holder] : isRecord(holder) ? { ...holder } : {};
  return Object.assign(copy, { [key]: replaced(copy[key], path, value) });
}

/** These leave what their callbacks make to the caller, or keep the plan or the steps that they have made. */
const UNSCOPED = /^(jit|Tape#run|detectAnomaly|profile|tree\.map|fit|nn\.Sequential.*|optim\.warmupSchedule)$/;
/** These promise nothing about the state that a forward pass has written before it throws. */
const WRITES_AS_IT_GOES = /^(Tape#run|detectAnomaly|profile|tree\.map|fit|scope|nn\.\w+(#forward)?)$/;

/** Gives the error that the call threw, if any. */
async function attempt(target, changes) {
  wg.manualSeed(1);
  const world = new World();
  const spoil = (call, { path, value }) => replaced(call, path, value(world));
  const { call, args, next } = changes.reduce(spoil, target.prepare(world));
  const things = [...world.made.values()];
  const takesCallback = changes.some(({ value }) => String(value) === 'w.loss');

  /** A step that throws must have leaked nothing and changed nothing. */
  const step = async (task) => {
    const [state, before] = [stateOf(things), held()];
    wg.resetPeakMemory();
    try {
      const [result] = watched(() => [task()]);
      return result instanceof Promise ? [await result] : [result];
    } catch (error) {
      assertProper(error);
      if (error.kind === 'Limit') assert.ok(wg.memory().peakBytes - before.bytes < 2 ** 20, `it works first: ${error}`);
      if (!UNSCOPED.test(target.name)) assert.ok(held().tensors <= before.tensors, `it leaks, and throws ${error}`);
      if (!WRITES_AS_IT_GOES.test(target.name) && !takesCallback) assert.deepEqual(stateOf(things), state);
      throw error;
    }
  };
  try {
    let [result] = await step(() => call(...args));
    const sequel = next && sequelOf(result);
    if (sequel) [result] = await step(() => sequel(...next));
    if (target.name === 'customOp') await step(() => wg.hessian(sequel)(...next));
    if (target.name === 'Tape#record') await step(() => world.tape.backward(result, { seed: 1 }));
    if (/batches|steps/.test(target.name)) await step(() => wg.scope(() => result[Symbol.iterator]().next()));
    if (isTensor(result)) await step(() => String(result));
  } catch (error) {
    assertProper(error);
    return error;
  }
}

/** Each change is `{ path, value }`, with one of BAD_VALUES. Gives the error that the call threw, if any. */
export async function trial(target, changes) {
  try {
    return await attempt(target, changes);
  } finally {
    assertSound();
  }
}

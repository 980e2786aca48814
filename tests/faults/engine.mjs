// The engine that these tests abuse, and its accounts.
import assert from 'node:assert/strict';
import { createContext, Script } from 'node:vm';
import * as wg from 'wengert';
import { wasm } from '../../dist/engine/engine.js';
import { rootScope } from '../../dist/memory/scopes.js';
import { linkEveryOp } from '../../dist/ops/families.js';
import { SpilledStorage } from '../../dist/spill/storage.js';

/** What would be left to a finalizer, which here is never run: it could hide a leak. */
const lasting = [];
FinalizationRegistry.prototype.register = (_, resource) => void (resource && lasting.push(resource));

// A huge size that is within the limits then fails at once, where it would take seconds to fill.
await wg.init({ maxMemory: 2 ** 26 });

/** The counts of tensors and their bytes. A debug build also counts every other allocation. */
export function held() {
  const { tensors, bytes } = wg.memory();
  return { tensors, bytes, allocated: wasm.allocated_bytes?.() };
}

/** Frees everything that the program could still refer to. */
export function freeAll() {
  for (const owned of lasting.splice(0)) owned.dispose();
  for (const owned of rootScope.members.splice(0)) owned.dispose();
  SpilledStorage.moveAllOut();
}

// The inbox and the outbox only grow, and a family stays once it is linked. So that comes before anything is counted.
wg.parseProgram('input x');
linkEveryOp('test');
wg.cond(true, Math.abs, Math.abs, 0);
wg.scope(() => void wg.cat(wg.zeros([2 ** 16]).split(1)));
wg.scope(() => void wg.jit(wg.sin)(wg.tensor(1)));
const EMPTY = held();

/** Frees everything, after which the engine must be empty, have nothing open, and work. */
export function assertSound() {
  freeAll();
  assert.deepEqual(held(), EMPTY, 'memory has leaked');
  assert.ok(wasm.is_unwatched(), 'a trace or a mode was left open');
  wg.scope(() => {
    assert.equal(
      wg
        .grad((x) => x.softplus().mul(2))(0)
        .item(),
      1,
    );
    assert.throws(() => wg.ones([2]).add(wg.ones([3])), { kind: 'Shape', op: 'add', source: null });
  });
}

/** Thrown by callbacks, and so the one error that need not be a WengertError. */
export class Mine extends Error {}

export function assertProper(error) {
  if (!(error instanceof Mine || (error instanceof wg.WengertError && typeof error.kind === 'string'))) throw error;
}

const context = createContext({});
const script = new Script('task()');

/** Turns a hang into a failure. No call here needs more than a few seconds. */
export function watched(task) {
  context.task = task;
  return script.runInContext(context, { timeout: 120_000 });
}

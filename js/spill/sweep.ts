// Automatic memory. Finalizers never run in a loop that does not yield, so the engine cannot wait to hear that a tensor
// is garbage. Instead, tensors that pile up and lie idle are spilled into JS objects, which the garbage collector frees.

import { type Address, readAddress, u32, wasm } from '../engine/engine.js';
import { TENSOR, USAGE } from '../engine/layout.js';
import { CLOCK_MASK, clock } from '../memory/clock.js';
import { scalePressure } from '../memory/finalizers.js';
import {
  isKept,
  isPinned,
  type Owned,
  Resource,
  rootScope,
  type Scope,
  scopes,
  setSpillHooks,
} from '../memory/scopes.js';
import { memory } from '../memory/usage.js';
import { addressOf, exchange, isTensor, lastUse, peek, spilledOf, type Tensor } from '../tensor/tensor.js';
import { ResidentPlan } from './resident-plan.js';
import { restoreCounts, Spilled } from './spilled.js';
import { bytesOf, SpilledStorage, sharersOf, storageOf } from './storage.js';

/**
 * The bytes that a handle counts for, on top of its elements. It is far more than a handle takes, so that many small
 * tensors are spilled early: they are then still in the cache, and young enough for a cheap garbage collection.
 */
const weightOfHandle = (scope: Scope): number => (scope.isCrowded ? 2 ** 17 : 2 ** 11);
const CALLS_BETWEEN_POLLS = 256;
/** The end of a scope frees its tensors at no cost, so a scope may hold this many bytes before any is spilled. */
const SCOPE_ALLOWANCE = 2 ** 27;
const since = (time: number): number => (clock.now - time) & CLOCK_MASK;
const bytesHeld = (): number => u32[clock.bytesAt];

let mostHeap = 0;
let budget = 30 * 2 ** 20;

// ---- Spilling ----

/** The tensors that must not be spilled, because the engine refers to them by address. */
const locked = new Set<Address>();

/** Keeps a new tensor at its address until the open scope ends, even if it is disposed of, and gives that address. */
export function lockInScope(op: string, tensor: Tensor): Address {
  const address = wasm.retain(addressOf(op, tensor)) >>> 0;
  locked.add(address);
  new Resource(() => {
    locked.delete(address);
    wasm.release(address);
  }).disposeWithScope();
  return address;
}

/** The address of a tensor that could be spilled, which is one with values that no trace has made; else 0. */
function spillableAddress(owned: Owned): Address {
  const address = isTensor(owned) ? peek(owned) : 0;
  const isSpillable = address && storageOf(address) && !readAddress(address + TENSOR.node);
  return isSpillable && !(locked.size && locked.has(address)) ? address : 0;
}

function spill(tensor: Tensor, scope: Scope): Spilled {
  const spilled = new Spilled(peek(tensor), isKept(tensor) || isPinned(tensor) ? rootScope : scope);
  wasm.release(exchange(tensor, 0, spilled));
  return spilled;
}

/** Spills tensors that no scope owns, and that are unlikely to be used again. */
export function spillNow(tensors: readonly Tensor[]): void {
  for (const tensor of tensors)
    if (spillableAddress(tensor)) bytesInJs += spill(tensor, rootScope).storage?.moveOut() ?? 0;
}

/** A tensor that is often restored must be idle for longer, so that weights which are used in turn stay in the engine. */
function isIdle(tensor: Tensor, patience: number): boolean {
  const idleness = since(lastUse(tensor));
  if (idleness <= patience) return false;
  const count = restoreCounts.get(tensor) ?? 0;
  return count < 3 || idleness > patience * 32 ** (count - 2);
}

/**
 * Spills the tensors that have been idle for more than `patience` calls, and unlists all that are spilled. Gives
 * the bytes that spilling the rest could free.
 */
function scan(scope: Scope, patience = CLOCK_MASK): number {
  const handle = weightOfHandle(scope);
  let bytes = 0;
  const members: Owned[] = [];
  for (const owned of scope.members) {
    if (!isTensor(owned)) {
      if (!owned.isDisposed) members.push(owned);
      continue;
    }
    const address = spillableAddress(owned);
    if (address && isIdle(owned, patience)) spill(owned, scope);
    else if (address) bytes += handle + bytesOf(address) / sharersOf(address);
    const spilled = spilledOf(owned);
    if (spilled && (scope === rootScope || !isPinned(owned))) spilled.unlistedFrom = isKept(owned) ? rootScope : scope;
    else if (spilled || peek(owned)) members.push(owned);
  }
  scope.members = members;
  scope.membersAtScan = scope.members.length;
  return bytes;
}

function sweep(scope: Scope, patience: number): void {
  scope.isCrowded = scope.members.length * weightOfHandle(scope) > budget / 2;
  scope.sweptAt = clock.now;
  scope.bytesAfterSweep = scan(scope, patience);
  bytesInJs += SpilledStorage.moveAllOut();
}

// ---- The room in JS ----

let bytesInJs = 0;
let unreported = 0;

/**
 * Whether to stop spilling, since a program that keeps every tensor would use up the machine's memory. Browsers refuse
 * buffers before that, but Node does not. There, the fall in `arrayBuffers` tells how much has been collected.
 */
function isJsFull(): boolean {
  if (bytesInJs < 2 ** 27) return false; // asking is slow
  const { process } = globalThis as { process?: { memoryUsage?(): { arrayBuffers: number } } };
  const reported = process?.memoryUsage?.().arrayBuffers ?? 0;
  bytesInJs = Math.max(0, Math.min(bytesInJs, reported, reported - unreported));
  unreported = reported - bytesInJs;
  return bytesInJs > Math.max(mostHeap, 2 ** 30);
}

// ---- When to spill ----

function poll(): void {
  const hasGrown = bytesHeld() > clock.limit;
  let members = 0;
  for (const scope of new Set(scopes)) {
    // Going through a long list at fixed intervals would take quadratic time.
    const due = hasGrown ? 0 : Math.max(budget / weightOfHandle(scope), scope.membersAtScan / 2);
    if (scope.members.length - scope.membersAtScan > due) {
      const bytes = scan(scope);
      const isAllowed = scope !== rootScope && scope.sweptAt === undefined && bytes < SCOPE_ALLOWANCE;
      scope.bytesAfterSweep = Math.min(scope.bytesAfterSweep, bytes);
      // A program that disposes of its tensors is never swept. The first sweep spills nothing, and only notes the time.
      if (!isAllowed && bytes - scope.bytesAfterSweep >= budget && !isJsFull())
        sweep(scope, scope.sweptAt === undefined ? CLOCK_MASK : since(scope.sweptAt));
    }
    members += scope.members.length;
  }
  clock.now &= CLOCK_MASK;
  clock.due = clock.now + CALLS_BETWEEN_POLLS;
  clock.limit = Math.min(hasGrown ? Infinity : clock.limit, bytesHeld() + Math.max(budget / 4, 64 * members));
}

export const spillImports = {
  /** Called when the heap is full, in the middle of a call. Gives whether it has freed anything. */
  evict(wanted: number): boolean {
    const held = () => memory().bytes + memory().tensors;
    const before = held();
    try {
      if (wanted >>> 0 < mostHeap && ResidentPlan.evictOne()) return true;
      const open = [...new Set(scopes)];
      const immovable = open.reduce((bytes, scope) => bytes - scan(scope), bytesHeld());
      if (immovable + (wanted >>> 0) > mostHeap) return false;
      // Only spilling makes the garbage collector run. So after one refusal, the count starts again from zero.
      if (isJsFull()) bytesInJs = unreported = 0;
      else for (const scope of open) sweep(scope, 0);
    } catch {
      // An exception must not unwind through C, which reports the full heap.
    }
    return held() < before;
  },
};

export function startSpilling(maxMemory: number): void {
  mostHeap = maxMemory;
  scalePressure(maxMemory);
  budget = Math.min(budget, maxMemory / 8); // a small heap must be swept sooner
  clock.bytesAt = (wasm.usage() + USAGE.bytes) >>> 2;
  setSpillHooks({
    relist: (owned) => isTensor(owned) && spilledOf(owned)?.relist(owned),
    freeUnlisted: SpilledStorage.clearAll,
  });
  clock.poll = poll;
  poll();
}

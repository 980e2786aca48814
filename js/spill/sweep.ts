// Automatic memory. Finalizers never run in a loop that does not yield, so the engine cannot wait to hear that a tensor
// is garbage. Instead, tensors that pile up and lie idle are spilled into JS objects, which the garbage collector frees.

import { type Address, readAddress, u32, wasm } from '../engine/engine.js';
import { TENSOR, USAGE } from '../engine/layout.js';
import { CLOCK_MASK, clock } from '../memory/clock.js';
import { weighAgainst } from '../memory/finalizers.js';
import {
  isKept,
  isPinned,
  type Owned,
  outside,
  Resource,
  type Scope,
  scopes,
  watchAbsentees,
} from '../memory/scopes.js';
import { memory } from '../memory/usage.js';
import { addressOf, exchange, isTensor, lastUse, peek, spilledOf, type Tensor } from '../tensor/tensor.js';
import { ResidentPlan } from './resident-plan.js';
import { returns, Spilled } from './spilled.js';
import { bytesOf, SpilledStorage, sharersOf, storageOf } from './storage.js';

/**
 * What a handle counts for. It is far more than one takes, and more still once handles are known to pile up, since a
 * tensor is quick to spill while it is still in the cache, and quick to collect if it dies young.
 */
const weightOfHandle = (scope: Scope): number => (scope.isCrowded ? 2 ** 17 : 2 ** 11);
const CALLS_BETWEEN_LOOKS = 256;
/** A scope soon frees its tensors at no cost, so it may pile up this much before any is spilled. */
const SCOPE_ALLOWANCE = 2 ** 27;
const since = (time: number): number => (clock.now - time) & CLOCK_MASK;
const bytesHeld = (): number => u32[clock.bytesAt];

let mostHeap = 0;
let budget = 30 * 2 ** 20;

// ---- Spilling ----

/** The tensors that the engine knows by address, and not just by key. */
const fixed = new Set<Address>();

/** Keeps a new tensor at its address until the open scope ends, even if it is disposed of, and gives that address. */
export function fixInScope(op: string, tensor: Tensor): Address {
  const address = wasm.retain(addressOf(op, tensor)) >>> 0;
  fixed.add(address);
  new Resource(() => {
    fixed.delete(address);
    wasm.release(address);
  }).goWithScope();
  return address;
}

/** The address of a tensor that could be spilled, which is one with values that no trace has made; else 0. */
function looseAddress(owned: Owned): Address {
  const address = isTensor(owned) ? peek(owned) : 0;
  const isLoose = address && storageOf(address) && !readAddress(address + TENSOR.node);
  return isLoose && !(fixed.size && fixed.has(address)) ? address : 0;
}

function spill(tensor: Tensor, scope: Scope): Spilled {
  const spilled = new Spilled(peek(tensor), isKept(tensor) || isPinned(tensor) ? outside : scope);
  wasm.release(exchange(tensor, 0, spilled));
  return spilled;
}

/** Spills tensors that no scope owns, and that are unlikely to be used again. */
export function spillNow(tensors: readonly Tensor[]): void {
  for (const tensor of tensors) if (looseAddress(tensor)) bytesInJs += spill(tensor, outside).shelf?.moveOut() ?? 0;
}

/** One that keeps coming back earns more patience, so that weights which are used in rotation settle in the engine. */
function isIdle(tensor: Tensor, patience: number): boolean {
  const idleness = since(lastUse(tensor));
  if (idleness <= patience) return false;
  const count = returns.get(tensor) ?? 0;
  return count < 3 || idleness > patience * 32 ** (count - 2);
}

/**
 * Spills the tensors that have lain idle for more than `patience` calls, and strikes off what has left the engine. Gives
 * the bytes that spilling the rest could free.
 */
function takeStock(scope: Scope, patience = CLOCK_MASK): number {
  const handle = weightOfHandle(scope);
  let bytes = 0;
  const members: Owned[] = [];
  for (const owned of scope.members) {
    if (!isTensor(owned)) {
      if (!owned.isDisposed) members.push(owned);
      continue;
    }
    const address = looseAddress(owned);
    if (address && isIdle(owned, patience)) spill(owned, scope);
    else if (address) bytes += handle + bytesOf(address) / sharersOf(address);
    const spilled = spilledOf(owned);
    if (spilled && (scope === outside || !isPinned(owned))) spilled.absentFrom = isKept(owned) ? outside : scope;
    else if (spilled || peek(owned)) members.push(owned);
  }
  scope.members = members;
  scope.membersAtLook = scope.members.length;
  return bytes;
}

function sweep(scope: Scope, patience: number): void {
  scope.isCrowded = scope.members.length * weightOfHandle(scope) > budget / 2;
  scope.sweptAt = clock.now;
  scope.bytesAfterSweep = takeStock(scope, patience);
  bytesInJs += SpilledStorage.moveAllOut();
}

// ---- The room in JS ----

let bytesInJs = 0;
let unreported = 0;

/**
 * A program that holds on to everything would fill the machine. Browsers refuse buffers in the end, but Node does not,
 * so there the fall in its count of buffers tells how much of what was spilled has been collected.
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

function look(): void {
  const hasGrown = bytesHeld() > clock.limit;
  let members = 0;
  for (const scope of new Set(scopes)) {
    // Going through a long list at fixed intervals would take quadratic time.
    const due = hasGrown ? 0 : Math.max(budget / weightOfHandle(scope), scope.membersAtLook / 2);
    if (scope.members.length - scope.membersAtLook > due) {
      const bytes = takeStock(scope);
      const isAllowed = scope !== outside && scope.sweptAt === undefined && bytes < SCOPE_ALLOWANCE;
      scope.bytesAfterSweep = Math.min(scope.bytesAfterSweep, bytes);
      // A program that disposes of its tensors never gets past this. A first sweep only starts the clock.
      if (!isAllowed && bytes - scope.bytesAfterSweep >= budget && !isJsFull())
        sweep(scope, scope.sweptAt === undefined ? CLOCK_MASK : since(scope.sweptAt));
    }
    members += scope.members.length;
  }
  clock.now &= CLOCK_MASK;
  clock.due = clock.now + CALLS_BETWEEN_LOOKS;
  clock.limit = Math.min(hasGrown ? Infinity : clock.limit, bytesHeld() + Math.max(budget / 4, 64 * members));
}

export const spillImports = {
  /** The heap is full, in the middle of a call. Gives whether anything has left it. */
  evict(wanted: number): boolean {
    const held = () => memory().bytes + memory().tensors;
    const before = held();
    try {
      if (wanted >>> 0 < mostHeap && ResidentPlan.evictOne()) return true;
      const open = [...new Set(scopes)];
      const immovable = open.reduce((bytes, scope) => bytes - takeStock(scope), bytesHeld());
      if (immovable + (wanted >>> 0) > mostHeap) return false;
      // Only spilling makes the garbage collector run, so JS gets another chance after each refusal.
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
  weighAgainst(maxMemory);
  budget = Math.min(budget, maxMemory / 8); // a small heap must be swept sooner
  clock.bytesAt = (wasm.usage() + USAGE.bytes) >>> 2;
  watchAbsentees({
    recall: (owned) => isTensor(owned) && spilledOf(owned)?.recall(owned),
    abandon: SpilledStorage.clearAll,
  });
  clock.look = look;
  look();
}

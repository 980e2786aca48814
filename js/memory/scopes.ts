// Scopes. A new tensor, tape or compiled function becomes a member of the innermost open scope. When a scope ends, it
// disposes of its members, except for those that are
//
// - returned, which move to the scope around it;
// - marked by `keep`, which move to the root scope;
// - pinned, since a compiled function or a custom rule closes over them. Those are disposed of at the last `unpin`.
//
// A spilled tensor is taken off the list of members, so that the garbage collector can free it. Such an *unlisted* tensor
// points to its scope instead, and counts as disposed of once that has ended. See js/spill/.

import { callNow, checkNoMore } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { checkStack, FRAMES_FOR_CLEAN_UP } from '../base/stack.js';
import { unwatch, watch } from './finalizers.js';

export const EXPIRE = Symbol('expire');

export interface Owned {
  dispose(): void;
  /** Takes the place of `dispose` at the end of a scope. `op` is the function whose scope that is. */
  [EXPIRE]?(op: string): void;
  readonly isDisposed?: boolean;
}

const kept = new WeakSet<Owned>();
let anyKept = false;

export const isKept = (owned: Owned): boolean => anyKept && kept.has(owned);

/** Finds the Owned that an object stands for: a tensor itself, or the resource behind a tape or a pullback. */
export const OWNED = Symbol('owned');

export class Scope {
  /** What it disposes of, newest last. */
  members: Owned[] = [];
  /** The scope that owns its unlisted tensors: itself while it is open. With none, they count as disposed of. */
  ownerOfUnlisted: Scope | undefined = this;
  /** Its CapturedScope, if it has one, which is disposed of before the members are. */
  captured: Owned | undefined;
  /** When it was last swept for tensors to spill, if ever, and the bytes of those that stayed. */
  sweptAt: number | undefined;
  bytesAfterSweep = 0;
  /** Whether that sweep was due to the number of its tensors, more than to their bytes. */
  isCrowded = false;
  /** How many members it had when it was last scanned. */
  membersAtScan = 0;

  /** `op` is the function that opened it. */
  constructor(readonly op = 'scope') {}

  add(owned: Owned): void {
    // The root scope never ends, so listing a resource there would keep it from being garbage collected.
    if (this !== rootScope || !(owned instanceof Resource)) this.members.push(owned);
  }
}

/** Owns what is made while no scope is open, and what is kept. It never ends. */
export const rootScope = /* @__PURE__ */ new Scope();

/** The open scopes, innermost last. */
export const scopes = [rootScope];
export let current = rootScope;

function enter(scope: Scope): void {
  scopes.push(scope);
  current = scope;
}

function leave(): void {
  scopes.pop();
  current = scopes[scopes.length - 1];
}

/** What scopes need from js/spill/, which is a higher layer. */
interface SpillHooks {
  /** Makes an unlisted tensor a member of its scope again. */
  relist(owned: Owned): void;
  /** Frees the storage that the unlisted tensors of an ended scope still have in the engine. */
  freeUnlisted(scope: Scope): void;
}

let spillHooks: SpillHooks | undefined;

export function setSpillHooks(hooks: SpillHooks): void {
  spillHooks = hooks;
}

/** Each gives what an instance of a registered class holds, which may be in private fields. */
export const flatteners: ((value: object) => unknown)[] = [];

/** All that can be reached from a value through properties, arrays, Maps, Sets and registered classes. */
export function ownedIn(value: unknown): Set<Owned> {
  const found = new Set<Owned>();
  const seen = new Set<object>(); // a Set visits what is added while it is being walked
  const visit = (item: unknown) => {
    if ((typeof item !== 'object' && typeof item !== 'function') || item === null) return;
    const owned = (item as { [OWNED]?: Owned })[OWNED];
    if (owned) found.add(owned);
    else if (!ArrayBuffer.isView(item)) seen.add(item);
  };
  visit(value);
  for (const item of seen) {
    for (const open of flatteners) visit(open(item));
    if (item instanceof Map) for (const key of item.keys()) visit(key);
    for (const child of item instanceof Map || item instanceof Set ? item.values() : Object.values(item)) visit(child);
  }
  return found;
}

/** What compiled functions and custom rules close over. An orphan is one whose scope has ended. */
const pins = new Map<Owned, { count: number; isOrphan: boolean }>();

export const isPinned = (owned: Owned): boolean => pins.size > 0 && pins.has(owned);

export function pin(owned: Owned): void {
  spillHooks?.relist(owned);
  const found = pins.get(owned) ?? { count: 0, isOrphan: false };
  found.count++;
  pins.set(owned, found);
}

export function unpin(owned: Owned): void {
  const found = pins.get(owned);
  if (!found || --found.count) return;
  pins.delete(owned);
  if (!found.isOrphan) return;
  if (isKept(owned)) rootScope.add(owned);
  else owned.dispose();
}

function outlivesScope(owned: Owned): boolean {
  const found = pins.get(owned);
  if (found) found.isOrphan = true;
  return found !== undefined;
}

function end(scope: Scope, returned: Set<Owned> | undefined): void {
  if (returned) for (const owned of returned) spillHooks?.relist(owned);
  scope.ownerOfUnlisted = undefined;
  scope.captured?.dispose();
  const { members } = scope;
  for (let i = members.length - 1; i >= 0; i--) {
    const owned = members[i];
    if (isKept(owned)) rootScope.add(owned);
    else if (returned?.has(owned)) current.add(owned);
    else if (pins.size && outlivesScope(owned)) continue;
    else if (owned[EXPIRE]) owned[EXPIRE](scope.op);
    else owned.dispose();
  }
  scope.members = []; // an unlisted tensor may keep this Scope object alive
  if (scope.sweptAt !== undefined && !scope.ownerOfUnlisted) spillHooks?.freeUnlisted(scope);
}

/** `scope` for the library's own use: `op` is blamed if `fn` is at fault. */
export function within<T>(op: string, fn: () => T): T {
  checkStack(op, FRAMES_FOR_CLEAN_UP);
  const scope = new Scope(op);
  let returned: Set<Owned> | undefined;
  enter(scope);
  try {
    const result = callNow(op, fn);
    if (typeof result === 'object' || typeof result === 'function') returned = ownedIn(result);
    return result;
  } finally {
    leave();
    end(scope, returned);
  }
}

/** Runs `fn` as if no scope were open. */
export function unscoped<T>(fn: () => T): T {
  enter(rootScope);
  try {
    return fn();
  } finally {
    leave();
  }
}

/**
 * Runs `fn`, and frees the tensors, tapes, pullbacks and compiled functions that it made, apart from what it returns and what `keep` marks.
 * Parameters and buffers outlive scopes.
 * @example
 * ```js
 * const before = wg.memory().tensors;
 * const total = wg.scope(() => wg.ones([100]).mul(2).sum());
 * console.log([total.item(), wg.memory().tensors - before]); // [200, 1]
 * ```
 */
export function scope<T>(fn: () => T, ...surplus: never[]): T {
  checkNoMore('scope', surplus);
  return within('scope', fn);
}

/**
 * Lets everything in `value` outlive all the scopes that are open, and gives `value`.
 * @example
 * ```js
 * let squares;
 * wg.scope(() => {
 *   squares = wg.keep(wg.tensor([1, 2]).square());
 * });
 * console.log(squares.toArray()); // [1, 4]
 * ```
 */
export function keep<T>(value: T): T {
  for (const owned of ownedIn(value)) {
    spillHooks?.relist(owned);
    kept.add(owned);
    anyKept = true;
  }
  return value;
}

/** Something in the engine that is freed once. */
export class Resource implements Owned {
  #free: (() => void) | undefined;
  #isWatched = false;

  constructor(free: () => void) {
    this.#free = free;
  }

  /** Disposes of it when the open scope ends. */
  disposeWithScope(): this {
    current.add(this);
    return this;
  }

  /**
   * Disposes of it once `holder` is garbage collected. Registering that costs microseconds. `free` must not refer to any
   * object or function of the caller's, since that might refer to the holder, which would then never be collected.
   */
  disposeWhenCollected(holder: object): this {
    watch(holder, this);
    this.#isWatched = true;
    return this;
  }

  get isDisposed(): boolean {
    return !this.#free;
  }

  dispose(): void {
    const free = this.#free;
    this.#free = undefined;
    if (this.#isWatched) unwatch(this);
    free?.();
  }
}

/** Gives a function a `dispose()`, and makes it a member of the open scope. */
export function disposable<F extends object>(fn: F, free: () => void): F & Disposable & Owned {
  const resource = new Resource(free).disposeWithScope();
  const dispose = () => resource.dispose();
  return Object.assign(fn, { dispose, [DISPOSE]: dispose, [OWNED]: resource });
}

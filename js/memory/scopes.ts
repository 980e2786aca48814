// Who frees what. Everything new joins the innermost open scope, which frees it unless it is passed on.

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
  /** What it frees, newest last. A sweep strikes off the tensors that it spills, which are then its absentees. */
  members: Owned[] = [];
  /** What an absentee joins when it comes back: this scope while it is open. Without an heir, they are disposed of. */
  heir: Scope | undefined = this;
  /** Hears of the scope's end before the tensors go. */
  surroundings: Owned | undefined;
  /** When it was last swept, if ever, and what its tensors then weighed. */
  sweptAt: number | undefined;
  bytesAfterSweep = 0;
  /** Whether that sweep came of the number of its tensors, more than of their bytes. */
  isCrowded = false;
  /** How many members it had when a sweep was last considered. */
  membersAtLook = 0;

  /** `op` is the function that opened it. */
  constructor(readonly op = 'scope') {}

  add(owned: Owned): void {
    // A list would keep a resource from being forgotten.
    if (this !== outside || !(owned instanceof Resource)) this.members.push(owned);
  }
}

/** Has the tensors that no scope will free. It never ends. */
export const outside = /* @__PURE__ */ new Scope();

/** The open scopes, innermost last. */
export const scopes = [outside];
export let current = outside;

function enter(scope: Scope): void {
  scopes.push(scope);
  current = scope;
}

function leave(): void {
  scopes.pop();
  current = scopes[scopes.length - 1];
}

/** What js/spill/ does for the scopes. */
interface Absentees {
  /** Puts an absentee on its scope's list again. */
  recall(owned: Owned): void;
  /** Frees what the absentees of a scope that has ended still have in the engine. */
  abandon(scope: Scope): void;
}

let absentees: Absentees | undefined;

export function watchAbsentees(watcher: Absentees): void {
  absentees = watcher;
}

/** Each gives what an instance of a registered class holds, which may be in private fields. */
export const openers: ((value: object) => unknown)[] = [];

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
    for (const open of openers) visit(open(item));
    if (item instanceof Map) for (const key of item.keys()) visit(key);
    for (const child of item instanceof Map || item instanceof Set ? item.values() : Object.values(item)) visit(child);
  }
  return found;
}

/** What compiled functions and custom rules close over. One whose scope has ended goes with the last that needs it. */
const pins = new Map<Owned, { count: number; isOrphan: boolean }>();

export const isPinned = (owned: Owned): boolean => pins.size > 0 && pins.has(owned);

export function pin(owned: Owned): void {
  absentees?.recall(owned);
  const found = pins.get(owned) ?? { count: 0, isOrphan: false };
  found.count++;
  pins.set(owned, found);
}

export function unpin(owned: Owned): void {
  const found = pins.get(owned);
  if (!found || --found.count) return;
  pins.delete(owned);
  if (!found.isOrphan) return;
  if (isKept(owned)) outside.add(owned);
  else owned.dispose();
}

function outlivesScope(owned: Owned): boolean {
  const found = pins.get(owned);
  if (found) found.isOrphan = true;
  return found !== undefined;
}

function end(scope: Scope, returned: Set<Owned> | undefined): void {
  if (returned) for (const owned of returned) absentees?.recall(owned);
  scope.heir = undefined;
  scope.surroundings?.dispose();
  const { members } = scope;
  for (let i = members.length - 1; i >= 0; i--) {
    const owned = members[i];
    if (isKept(owned)) outside.add(owned);
    else if (returned?.has(owned)) current.add(owned);
    else if (pins.size && outlivesScope(owned)) continue;
    else if (owned[EXPIRE]) owned[EXPIRE](scope.op);
    else owned.dispose();
  }
  scope.members = []; // an absentee may keep the scope itself alive
  if (scope.sweptAt !== undefined && !scope.heir) absentees?.abandon(scope);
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
  enter(outside);
  try {
    return fn();
  } finally {
    leave();
  }
}

/**
 * Runs `fn`, and frees the tensors, tapes, pullbacks and compiled functions that it made, apart from what it returns and what `keep` marks.
 * Parameters and buffers outlive scopes.
 */
export function scope<T>(fn: () => T, ...surplus: never[]): T {
  checkNoMore('scope', surplus);
  return within('scope', fn);
}

/** Lets everything in `value` outlive all the scopes that are open, and gives `value`. */
export function keep<T>(value: T): T {
  for (const owned of ownedIn(value)) {
    absentees?.recall(owned);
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

  /** Frees it when the open scope ends. */
  goWithScope(): this {
    current.add(this);
    return this;
  }

  /**
   * Frees it once `holder` is forgotten, which costs microseconds. `free` must lead to no object or function of the
   * caller's, any of which may lead to the holder.
   */
  goWith(holder: object): this {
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

/** Gives a function a `dispose()`, and a life like a tape's. */
export function disposable<F extends object>(fn: F, free: () => void): F & Disposable & Owned {
  const resource = new Resource(free).goWithScope();
  const dispose = () => resource.dispose();
  return Object.assign(fn, { dispose, [DISPOSE]: dispose, [OWNED]: resource });
}

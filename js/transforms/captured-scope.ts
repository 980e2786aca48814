// A custom rule or a compiled function may close over the tensors of the scope that defines it, and run after that has ended.
import { current, type Owned, pin, rootScope, type Scope, unpin } from '../memory/scopes.js';
import { isTensor } from '../tensor/tensor.js';

/** Pins the tensors of a scope when it ends, and of the scopes around it, until every user has called `release`. */
export class CapturedScope implements Owned {
  /** `undefined` once the scope has ended. */
  #scope: Scope | undefined;
  #users = 0;
  #pinned: Owned[] = [];
  #outer: CapturedScope | undefined;

  private constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** Captures the open scope, if there is one. */
  static here(): CapturedScope | undefined {
    if (current === rootScope) return undefined;
    current.captured ??= new CapturedScope(current);
    return current.captured as CapturedScope;
  }

  get hasEnded(): boolean {
    return !this.#scope;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users) return;
    this.#pinned.splice(0).forEach(unpin);
    this.#outer?.release();
    this.#outer = undefined;
  }

  /** Called as the scope ends. */
  dispose(): void {
    const scope = this.#scope;
    this.#scope = undefined;
    if (!this.#users || !scope) return;
    scope.ownerOfUnlisted = rootScope; // unlisted tensors cannot be pinned, so they are left to the garbage collector
    this.#pinned = scope.members.filter(isTensor);
    this.#pinned.forEach(pin);
    this.#outer = CapturedScope.here();
    this.#outer?.retain();
  }
}

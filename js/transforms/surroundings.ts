// A custom rule or a compiled function may close over the tensors of the scope that defines it, and run after that has ended.
import { current, type Owned, outside, pin, type Scope, unpin } from '../memory/scopes.js';
import { isTensor } from '../tensor/tensor.js';

/** The tensors of one scope and of those around it. They outlive their scopes for as long as they have a user. */
export class Surroundings implements Owned {
  /** Until it ends. */
  #scope: Scope | undefined;
  #users = 0;
  #pinned: Owned[] = [];
  #outer: Surroundings | undefined;

  private constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** Those of the open scope, if there is one. */
  static here(): Surroundings | undefined {
    if (current === outside) return undefined;
    current.surroundings ??= new Surroundings(current);
    return current.surroundings as Surroundings;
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

  /** The scope is ending. */
  dispose(): void {
    const scope = this.#scope;
    this.#scope = undefined;
    if (!this.#users || !scope) return;
    scope.heir = outside; // its absentees cannot be listed, so they are left to the garbage collector
    this.#pinned = scope.members.filter(isTensor);
    this.#pinned.forEach(pin);
    this.#outer = Surroundings.here();
    this.#outer?.retain();
  }
}

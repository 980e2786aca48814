// A custom rule may close over the tensors of the function that defines it, and it runs after that function has returned.
import { current, type Owned, outside, pin, type Scope, unpin } from '../owners.js';
import { isTensor } from '../tensor.js';

/** The tensors of one scope and of those around it. They outlive their scopes for as long as a rule needs them. */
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
    current.add(current.surroundings); // a scope frees the newest first, so this hears of its end before the tensors so far go
    return current.surroundings as Surroundings;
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

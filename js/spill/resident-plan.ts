// The plans that the engine holds. A full heap frees the idle ones, and their functions are traced again when needed.
import { type Address, wasm } from '../engine/engine.js';

const resident = new Set<ResidentPlan>();
let clock = 0;

export class ResidentPlan {
  #lastUse = ++clock;
  #isBusy = false;

  /** The address is 0 once the plan is freed. */
  constructor(public address: Address) {
    resident.add(this);
  }

  /** Frees the least recently used plan, and gives whether there was one. */
  static evictOne(): boolean {
    let oldest: ResidentPlan | undefined;
    for (const plan of resident) if (!plan.#isBusy && (!oldest || plan.#lastUse < oldest.#lastUse)) oldest = plan;
    oldest?.free();
    return oldest !== undefined;
  }

  /** Keeps the plan from being evicted while `fn` runs. */
  use(fn: (address: Address) => void): void {
    this.#lastUse = ++clock;
    this.#isBusy = true;
    try {
      fn(this.address);
    } finally {
      this.#isBusy = false;
    }
  }

  free(): void {
    if (resident.delete(this)) wasm.plan_free(this.address);
    this.address = 0;
  }
}

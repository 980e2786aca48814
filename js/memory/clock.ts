// Counts the calls into the engine, and tells js/spill/ when to look for tensors to spill.
import { checkStack } from '../base/stack.js';
import { u32 } from '../engine/engine.js';

/** The clock wraps round, so as to stay a small integer. */
export const CLOCK_MASK = 2 ** 29 - 1;

export const clock = {
  /** The number of calls so far. A tensor that was used at this time is not spilled, since its address may be in use. */
  now: 0,
  /** `poll` is called once `now` has passed `due`, or the count of bytes at `u32[bytesAt]` has passed `limit`. */
  due: CLOCK_MASK,
  bytesAt: 0,
  limit: Infinity,
  poll: (): void => {},
};

/** Comes before each call that may allocate. Whoever calls it must hold no address of a tensor that could be spilled. */
export function makeRoom(op: string): void {
  checkStack(op, 1);
  if (++clock.now > clock.due || u32[clock.bytesAt] > clock.limit) clock.poll();
}

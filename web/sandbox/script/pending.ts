// What a script has started and not awaited. As in Node, it has not ended until that has.

const pending = new Set<unknown>();
const { setTimeout: later, setInterval: repeat, clearTimeout: cancel } = self;

export function track<Value>(promise: Promise<Value>): Promise<Value> {
  pending.add(promise);
  return promise.finally(() => pending.delete(promise));
}

const tracked =
  (start: typeof later) =>
  (callback: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) => {
    const timer = start(() => {
      if (start === later) pending.delete(timer);
      callback(...values);
    }, delay);
    pending.add(timer);
    return timer;
  };

function clear(timer?: number): void {
  pending.delete(timer);
  cancel(timer);
}

/** To put in place of the worker's own. */
export const timers = {
  setTimeout: tracked(later),
  setInterval: tracked(repeat),
  clearTimeout: clear,
  clearInterval: clear,
};

/** Waits until nothing is pending, and then for a turn in which a rejection that nothing handles can be reported. */
export async function idle(): Promise<void> {
  for (let quiet = 0; quiet < 2; quiet = pending.size ? 0 : quiet + 1) await new Promise((done) => later(done));
}

// Sharing the thread with a page.

/** Short enough to leave a 60 Hz frame time to be drawn. */
const TURN_MS = 10;

/**
 * Resolves in a later task, after timers, input and rendering have had their turn. A message, unlike a timer, is neither
 * held to 4 ms nor throttled in a background tab. The port is closed again, as an open one keeps Node alive.
 */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof MessageChannel === 'undefined') return void setTimeout(resolve); // Jest's jsdom
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** Gives a function to await between pieces of work. It yields on its first call, and then whenever a turn is used up. */
export function takeTurns(): () => Promise<void> {
  let turnEnds = -Infinity;
  return async () => {
    if (performance.now() < turnEnds) return;
    await nextTask();
    turnEnds = performance.now() + TURN_MS;
  };
}

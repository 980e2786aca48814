/**
 * Gives a function that has `task` run once the program next returns to the event loop, however often it is called until
 * then. A microtask would be too soon: finalizers and WeakRefs wait for the event loop too.
 */
export function onYield(task: () => void): () => void {
  let isDue = false;
  const run = () => {
    isDue = false;
    task();
  };
  return () => {
    if (!isDue) setTimeout(run);
    isDue = true;
  };
}

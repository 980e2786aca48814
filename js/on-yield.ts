/** Gives a function that has `task` run once the program next yields, however often it is called until then. */
export function onYield(task: () => void): () => void {
  let isDue = false;
  const run = () => {
    isDue = false;
    task();
  };
  return () => {
    if (!isDue) Promise.resolve().then(run);
    isDue = true;
  };
}

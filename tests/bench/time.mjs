// The clock work.
const SAMPLES = 15;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timeOnce(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

const portable = (result) => (typeof result === 'number' ? result : Array.from(result));

/** The first and fifth results, which show that the work is the same, and a rough time of a step. */
export async function fiveSteps(step) {
  const steps = [];
  for (let i = 0; i < 5; i++) steps.push(await timeOnce(step));
  return { ms: median(steps.map(({ ms }) => ms)), first: portable(steps[0].result), fifth: portable(steps[4].result) };
}

/** The same, with the median milliseconds of a step over about `budgetMs`. */
export async function time(step, budgetMs) {
  const opening = await fiveSteps(step);
  if (opening.ms > Math.max(budgetMs, 500)) return opening; // such long steps have warmed up, and are samples enough

  // A page's clock is coarse, so a sample is a span of time and not a number of steps.
  const meanOver = async (spanMs) => {
    const start = performance.now();
    for (let steps = 1; ; steps++) {
      const result = step();
      if (result instanceof Promise) await result;
      const elapsed = performance.now() - start;
      if (elapsed >= spanMs) return elapsed / steps;
    }
  };

  await meanOver(budgetMs / 2); // lets the platform's compilers warm up
  const samples = [];
  const end = performance.now() + budgetMs;
  while (samples.length < 3 || performance.now() < end) samples.push(await meanOver(budgetMs / SAMPLES));
  return { ...opening, ms: median(samples) };
}

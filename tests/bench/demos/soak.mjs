// Whether a demo's memory stays flat, and its page responsive, over a long run.
import { on, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const SAMPLES = 10;
/** The samples before this one are the warm-up, in which code is compiled and the chart fills. */
const FIRST_WARM = 2;
/** Growth within this is noise. A leak of 20 bytes a step would pass it in ten minutes at 200 steps a second. */
const SLACK_BYTES = 2e6;

/** Functions that send a DevTools command to the page and to its worker. Playwright has none for a worker. */
async function debuggersOf(page) {
  const tools = await page.context().newCDPSession(page);
  const attached = once(tools, 'Target.attachedToTarget');
  await tools.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: false, flatten: false });
  const [{ sessionId }] = await attached;
  let lastId = 0;
  async function sendToWorker(method) {
    const [id, replies] = [++lastId, on(tools, 'Target.receivedMessageFromTarget')];
    await tools.send('Target.sendMessageToTarget', { sessionId, message: JSON.stringify({ id, method }) });
    for await (const [{ message }] of replies) if (JSON.parse(message).id === id) return JSON.parse(message).result;
  }
  return { page: (method) => tools.send(method), worker: sendToWorker };
}

async function liveBytes(send) {
  await send('HeapProfiler.collectGarbage');
  const { usedSize, embedderHeapUsedSize = 0, backingStorageSize = 0 } = await send('Runtime.getHeapUsage');
  return usedSize + embedderHeapUsedSize + backingStorageSize;
}

/** The longest wait for a timer on the page's main thread, over some time. */
function longestStall(page, ms) {
  return page.evaluate(async (ms) => {
    let longest = 0;
    for (let last = performance.now(), end = last + ms; last < end; last = performance.now()) {
      await new Promise((next) => setTimeout(next, 10));
      longest = Math.max(longest, performance.now() - last - 10);
    }
    return longest;
  }, ms);
}

export const SOAK_HEAD = [
  'demo',
  'steps',
  'engine heap, MB',
  'worker’s JS heap, MB',
  'page’s JS heap, MB',
  'longest stall, ms',
];

/**
 * Trains for some minutes, and gives the demo's line of the table: each heap once it is warm, and at the end.
 * @param {import('./targets.mjs').DemoPage} demo
 */
export async function soak(demo, name, minutes) {
  const { page } = demo;
  const debuggers = await debuggersOf(page);
  await demo.set('Steps', 1e9);
  await demo.press('Start');
  const samples = [];
  let stall = 0;
  while (samples.length < SAMPLES) {
    stall = Math.max(stall, await longestStall(page, (minutes * 60_000) / SAMPLES));
    const engine = Number(await page.locator('.figures').getAttribute('data-heap-bytes'));
    samples.push([engine, await liveBytes(debuggers.worker), await liveBytes(debuggers.page)]);
    await sleep(200); // the collections above stall the page too
  }
  const heaps = samples[FIRST_WARM].map((warm, i) => [warm, samples.at(-1)[i]]);
  const sizes = heaps.map((pair) => pair.map((bytes) => (bytes / 1e6).toFixed(1)).join(' → '));
  return {
    cells: [name, (await demo.step()).toLocaleString('en'), ...sizes, Math.round(stall)],
    isMet: (await demo.status()) === 'Training' && heaps.every(([warm, last]) => last - warm < SLACK_BYTES),
  };
}

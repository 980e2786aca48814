// The entry point of a demo's worker.
import { messageOf } from '../ui/format';
import type { Definition, Demo } from './demo';
import type { Call, Report } from './protocol';
import { Trainer } from './trainer';

/** Makes this worker obey its page. */
export function serveTraining<D extends Demo, Data>(definition: Definition<D, Data>): void {
  const send = (report: Report<D>) => postMessage(report);
  const trainer = new Trainer(definition, send);
  let queue = Promise.resolve();
  let isSliceComing = false;

  /** Work is done in turn. While the run trains, a timer brings the next slice, so the page's calls get in first. */
  function enqueue(work: () => Promise<void>): void {
    queue = queue.then(work).then(() => {
      const { rest } = trainer;
      if (rest === null || isSliceComing) return;
      isSliceComing = true;
      setTimeout(enqueue, 1000 * rest, slice);
    });
  }

  async function slice(): Promise<void> {
    await trainer.slice();
    isSliceComing = false;
  }

  async function answer({ method, args }: Call): Promise<void> {
    try {
      send({ kind: 'answer', value: await Reflect.apply(Reflect.get(trainer, method), trainer, args) });
    } catch (error) {
      send({ kind: 'refusal', message: messageOf(error) });
    }
  }

  addEventListener('message', ({ data }: MessageEvent<Call>) => enqueue(() => answer(data)));
}

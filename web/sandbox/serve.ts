// The worker's half of the sandbox.
import * as wg from 'wengert';
import { type Problem, problemsOf } from '../editor/problems';
import { MOST_MEBIBYTES, NOT_DOWNLOADED, type Reply, tooLarge } from './protocol';

/** `problemsOf`, in a learner's terms where the sandbox's small heap is the cause. */
export const explain = (error: unknown): Problem[] =>
  problemsOf(error).map((problem) =>
    problem.kind === 'OutOfMemory'
      ? { ...tooLarge(`it needs more than ${MOST_MEBIBYTES} MiB of memory. Use smaller tensors`), span: problem.span }
      : problem,
  );

/** Answers each request with `job`, on an engine with a small heap. Its tensors are freed, so it must give plain data. */
export function serveSandbox<Request, Result>(job: (request: Request) => Result): void {
  const reply = (message: Reply<Result>) => postMessage(message);
  addEventListener('message', async ({ data }: MessageEvent<Request>) => {
    try {
      await wg.init({ threads: 1, maxMemory: MOST_MEBIBYTES * 2 ** 20 });
      reply('begun');
      wg.scope(() => reply({ result: job(data) }));
    } catch (error) {
      const isMissing = error instanceof wg.WengertError && error.op === 'init' && /not be fetched/.test(error.message);
      reply({ problems: isMissing ? [NOT_DOWNLOADED] : explain(error) });
    }
  });
}

// Runs a user's program off the page's thread, and ends it if it takes too long.
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Problem } from '../editor/problems';
import { MOST_SECONDS, NOT_DOWNLOADED, type Outcome, type Reply, tooLarge } from './protocol';

/** How long a request may keep a newer one waiting. */
const PATIENCE_MS = 1000;

/** How long to wait after a failed download. The wait doubles with each failure in a row. */
const RETRY_MS = { first: 2000, most: 16_000 };

/** One request runs at a time, and only the newest waits. */
class Sandbox<Request, Result> {
  #worker: Worker | undefined;
  #running: Request | undefined;
  #waiting: Request | undefined;
  #isSlow = false;
  #timers: number[] = [];
  /** The latest request, if it failed for want of a download. */
  #unanswered: Request | undefined;
  #failures = 0;

  constructor(
    readonly startWorker: () => Worker,
    readonly report: (request: Request, outcome: Outcome<Result>) => void,
    readonly seconds: number,
  ) {}

  ask(request: Request): void {
    this.#waiting = request;
    this.#advance();
  }

  readonly retry = (): void => {
    if (this.#unanswered !== undefined) this.ask(this.#unanswered);
  };

  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#forget();
  }

  #forget(): void {
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
    this.#running = this.#unanswered = undefined;
    this.#isSlow = false;
  }

  #advance(): void {
    if (this.#waiting === undefined) return;
    if (this.#isSlow) this.stop();
    if (this.#running !== undefined) return;
    this.#forget();
    [this.#running, this.#waiting] = [this.#waiting, undefined];
    this.#worker ??= this.#start();
    this.#worker.postMessage(this.#running);
  }

  #start(): Worker {
    const worker = this.startWorker();
    worker.onmessage = ({ data }: MessageEvent<Reply<Result>>) => {
      if (worker !== this.#worker) return;
      if (data === 'begun') this.#watch();
      else if (data.problems?.[0].kind === NOT_DOWNLOADED.kind) this.#retryLater();
      else this.#finish(data);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      if (worker !== this.#worker) return;
      // A script that could not be fetched gives an event with no message.
      if (event.message) this.#abandon({ kind: 'Error', message: `The engine stopped: ${event.message}.`, span: null });
      else this.#retryLater();
    };
    return worker;
  }

  /** A worker remembers an import that failed, so it takes a new one to try again. */
  #retryLater(): void {
    const request = this.#running;
    this.#abandon(NOT_DOWNLOADED);
    if (this.#running !== undefined) return;
    this.#unanswered = request;
    this.#timers = [window.setTimeout(this.retry, Math.min(RETRY_MS.first * 2 ** this.#failures++, RETRY_MS.most))];
  }

  #watch(): void {
    this.#failures = 0;
    const losePatience = () => {
      this.#isSlow = true;
      this.#advance();
    };
    const giveUp = () => this.#abandon(tooLarge(`it was stopped after ${this.seconds} seconds. Use smaller tensors`));
    this.#timers = [window.setTimeout(losePatience, PATIENCE_MS), window.setTimeout(giveUp, this.seconds * 1000)];
  }

  #abandon(problem: Problem): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#finish({ problems: [problem] });
  }

  #finish(outcome: Outcome<Result>): void {
    if (this.#running !== undefined) this.report(this.#running, outcome);
    this.#forget();
    this.#advance();
  }
}

export interface Sandboxed<Result> {
  /** The latest that there has been. It stays when a later request fails. */
  result: Result | undefined;
  /** Why the latest request failed; empty if it did not. */
  problems: Problem[];
  /** Whether the answer to `request` is still to come. */
  isBusy: boolean;
}

const NO_PROBLEMS: Problem[] = [];

/**
 * Asks a worker that calls `serveSandbox`, each time that `request` is another object, so memoize it. `null` asks nothing.
 * After a failed download it asks again by itself. A request is stopped after `seconds`.
 * `startWorker` is `() => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })`.
 */
export function useSandbox<Request, Result>(
  startWorker: () => Worker,
  request: Request | null,
  seconds = MOST_SECONDS,
): Sandboxed<Result> {
  const [answer, setAnswer] = useState<{ to?: Request; result?: Result; problems?: Problem[] }>({});
  const sandbox = useMemo(
    () =>
      new Sandbox<Request, Result>(
        startWorker,
        (to, { result, problems }) => setAnswer((last) => ({ to, result: problems ? last.result : result, problems })),
        seconds,
      ),
    [],
  );
  useEffect(() => {
    addEventListener('online', sandbox.retry);
    return () => {
      removeEventListener('online', sandbox.retry);
      sandbox.stop();
    };
  }, []);
  useEffect(() => {
    if (request !== null) sandbox.ask(request);
  }, [request]);
  const { to, result, problems = NO_PROBLEMS } = answer;
  return { result, problems, isBusy: request !== null && to !== request };
}

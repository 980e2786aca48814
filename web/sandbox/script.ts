// Runs a visitor's JavaScript in a worker, in a frame that has no origin and no network. So the code cannot reach the
// page, what the site has stored, or any server.

import { type Log, MOST_SCRIPT_SECONDS, type Report, type ScriptProblem } from './script/protocol';
import workerUrl from './script/worker.ts?standalone';

export type { Log, ScriptProblem };

export interface ScriptOptions {
  /** Stops the script, whose problem is then of the kind 'Stopped'. */
  signal?: AbortSignal;
  /** Called with each log as it is made. */
  onLog?: (log: Log) => void;
  /** How long each part may take, not counting the download of the engine. */
  seconds?: number;
}

export interface ScriptOutcome<Result> {
  logs: Log[];
  /** The last `export default`, which must be plain data. The script chose it, so check it before relying on it. */
  result?: Result;
  /** Why the script did not reach its end. */
  problem?: ScriptProblem;
}

const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data:; worker-src data:";

/** The worker takes this frame's origin and policy, and ends with it. WebKit would refuse a blob: URL on an isolated page. */
const FRAME = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<script>
  onmessage = ({ source, data, ports: [port, failures] }) => {
    if (source !== parent) return;
    window.worker = new Worker('data:text/javascript,onmessage = ({ data }) => { onmessage = null; (0, eval)(data); }');
    worker.onerror = ({ message }) => failures.postMessage(message);
    worker.postMessage(data.worker);
    worker.postMessage(data.parts, [port]);
  };
</script>`;

let download: Promise<string> | undefined;

/** The frame can fetch nothing, so the page hands it the worker's text. A download that fails is tried again next time. */
function downloadWorker(): Promise<string> {
  download ??= fetch(workerUrl)
    .then((reply) => (reply.ok ? reply.text() : Promise.reject(new Error(`status ${reply.status}`))))
    .catch((error) => {
      download = undefined;
      throw error;
    });
  return download;
}

/**
 * Runs modules in turn on a new engine. Each may import from 'wengert' and use `await`, and sees the top-level names of
 * those before it, exported or not. The promise is never rejected.
 */
export function runScript<Result = unknown>(
  parts: readonly string[],
  { signal, onLog, seconds = MOST_SCRIPT_SECONDS }: ScriptOptions = {},
): Promise<ScriptOutcome<Result>> {
  return new Promise((resolve) => {
    const frame = document.createElement('iframe');
    const [reports, failures] = [new MessageChannel(), new MessageChannel()];
    const logs: Log[] = [];
    let part = 0;
    let timer: number | undefined;
    let hasEnded = false;

    function end(outcome: Omit<ScriptOutcome<Result>, 'logs'>): void {
      hasEnded = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
      for (const { port1 } of [reports, failures]) {
        port1.onmessage = null;
        port1.close();
      }
      frame.remove();
      resolve({ logs, ...outcome });
    }
    const fail = (kind: string, message: string) => end({ problem: { kind, message, span: null, part } });
    const stop = () => fail('Stopped', 'You stopped it.');
    const giveUp = () =>
      fail('Limit', `It was stopped after ${seconds} seconds. Look for a loop or an await that never ends.`);

    failures.port1.onmessage = ({ data }) => fail('Error', `The sandbox stopped: ${data || 'it could not start'}.`);
    reports.port1.onmessage = ({ data }: MessageEvent<Report>) => {
      if (data.type === 'part') {
        part = data.part;
        clearTimeout(timer);
        timer = window.setTimeout(giveUp, seconds * 1000);
      } else if (data.type === 'log') {
        logs.push(data.log);
        onLog?.(data.log);
      } else end(data.problem ? { problem: data.problem } : { result: data.result as Result });
    };

    if (signal?.aborted) return stop();
    signal?.addEventListener('abort', stop);
    downloadWorker().then(
      (worker) => {
        if (hasEnded) return;
        frame.hidden = true;
        frame.setAttribute('sandbox', 'allow-scripts');
        frame.srcdoc = FRAME;
        frame.onload = () => frame.contentWindow?.postMessage({ worker, parts }, '*', [reports.port2, failures.port2]);
        document.body.append(frame);
      },
      () => fail('Download', 'The engine could not be downloaded. Check your connection, and try again.'),
    );
  });
}

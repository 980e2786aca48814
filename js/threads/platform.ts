// Workers as browsers have them, and as Node does.
import { type Assignment, WORKER_SOURCE } from './worker-source.js';

export interface Platform {
  cores: number;
  /** Starts a worker, which calls `report` with `null` once it is ready, or with what went wrong. Gives a way to end it. */
  spawn(assignment: Assignment, report: (problem: string | null) => void): () => void;
}

interface NodeWorker {
  on(event: 'message', listener: (problem: string | null) => void): void;
  on(event: 'error', listener: (error: Error) => void): void;
  postMessage(assignment: Assignment): void;
  terminate(): void;
  unref(): void;
}

/** Node's modules are reached through this, and not imported, so that bundlers do not see them. */
interface NodeProcess {
  getBuiltinModule?: {
    (name: 'os'): { availableParallelism(): number };
    (name: 'worker_threads'): { Worker: new (source: string, options: object) => NodeWorker };
  };
}

const BLOCKED =
  'its script was blocked. A Content Security Policy must allow `worker-src blob:`, and not require Trusted Types';

function browser(): Platform {
  if (!crossOriginIsolated) {
    throw new Error(
      'the page is not cross-origin isolated. Serve it with `Cross-Origin-Opener-Policy: same-origin` and ' +
        '`Cross-Origin-Embedder-Policy: require-corp`',
    );
  }
  return {
    cores: navigator.hardwareConcurrency || 1,
    spawn(assignment, report) {
      const url = URL.createObjectURL(new Blob([`const port = self;${WORKER_SOURCE}`], { type: 'text/javascript' }));
      const finish = (problem: string | null) => {
        URL.revokeObjectURL(url);
        report(problem);
      };
      let worker: Worker;
      try {
        worker = new Worker(url, { name: 'wengert' });
      } catch (error) {
        finish(`${BLOCKED} (${error})`);
        return () => {};
      }
      worker.onmessage = (event) => finish(event.data);
      worker.onerror = (event) => finish(event.message || BLOCKED);
      worker.postMessage(assignment);
      return () => worker.terminate();
    },
  };
}

function node({ getBuiltinModule }: NodeProcess): Platform {
  if (!getBuiltinModule) throw new Error('threads need Node 20.16, 22.3 or later');
  return {
    cores: getBuiltinModule('os').availableParallelism(),
    spawn(assignment, report) {
      const source = `const port = require('worker_threads').parentPort;${WORKER_SOURCE}`;
      // The program's own options and preloaded modules are not for this worker.
      const worker = new (getBuiltinModule('worker_threads').Worker)(source, { eval: true, execArgv: [], env: {} });
      worker.on('message', report);
      worker.on('error', (error) => report(error.message));
      worker.postMessage(assignment);
      worker.unref();
      return () => worker.terminate();
    },
  };
}

/** Throws the reason if there can be no threads here. */
export function findPlatform(): Platform {
  if (typeof Worker === 'function' && typeof crossOriginIsolated === 'boolean') return browser();
  const { process } = globalThis as { process?: NodeProcess };
  if (process) return node(process);
  throw new Error('this platform has no workers that share memory');
}

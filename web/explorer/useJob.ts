import { useMemo } from 'preact/hooks';
import { type Sandboxed, useSandbox } from '../sandbox/useSandbox';
import type { Jobs } from './worker';

const startWorker = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

/** Keeps a job's result up with a memoized request. Each job has its own worker, so a slow one holds up no other. */
export function useJob<Job extends keyof Jobs>(
  job: Job,
  request: Parameters<Jobs[Job]>[0] | null,
): Sandboxed<ReturnType<Jobs[Job]>> {
  return useSandbox(
    startWorker,
    useMemo(() => request && { job, request }, [request]),
  );
}

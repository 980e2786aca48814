import { useMemo } from 'preact/hooks';
import { type Sandboxed, useSandbox } from '../sandbox/useSandbox';
import type { Change, State } from './state';
import type { Question } from './subject';
import type { Jobs } from './worker';

/** Of a section of the page that has a job of its own. */
export interface SectionProps {
  /** `null` while the program does not run. */
  question: Question | null;
  state: State;
  change: Change;
}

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

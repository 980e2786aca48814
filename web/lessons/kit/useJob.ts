import { useMemo } from 'preact/hooks';
import { type Sandboxed, useSandbox } from '../../sandbox/useSandbox';
import type { Jobs, Request } from '../jobs';

const startWorker = () => new Worker(new URL('../worker.ts', import.meta.url), { type: 'module' });

/** Runs a job in the sandbox, and again whenever its input or `attempt` differs. `null` runs nothing. */
export function useJob<Name extends keyof Jobs>(
  job: Name,
  input: Parameters<Jobs[Name]>[0] | null,
  attempt = 0,
): Sandboxed<ReturnType<Jobs[Name]>> {
  const request = useMemo(
    (): Request | null => (input === null ? null : { job, input }),
    [job, JSON.stringify(input), attempt],
  );
  return useSandbox(startWorker, request);
}

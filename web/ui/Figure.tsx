import type { ComponentChildren } from 'preact';
import type { Sandboxed } from '../sandbox/useSandbox';
import { Notice } from './Notice';

interface Props<Result> {
  label: string;
  job: Sandboxed<Result>;
  /** What stands above the results. */
  controls?: ComponentChildren;
  /** Whether the controls show the job's problems themselves. */
  controlsShowProblems?: boolean;
  children(result: Result): ComponentChildren;
}

/** Something to move, and what the engine makes of it. While the input is at fault, the last results stay, greyed. */
export function Figure<Result>({ label, job, controls, controlsShowProblems, children }: Props<Result>) {
  const [problem] = job.problems;
  return (
    <figure class="card padded stack" aria-label={label} aria-busy={job.isBusy}>
      {controls}
      {problem && !controlsShowProblems && <Notice tone="error">{problem.message}</Notice>}
      {job.result !== undefined ? (
        <div class={problem ? 'stack stale' : 'stack'}>{children(job.result)}</div>
      ) : (
        !problem && <p class="note waiting">Starting the engine…</p>
      )}
    </figure>
  );
}

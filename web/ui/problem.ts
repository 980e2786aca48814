// A message about what failed lasts until the visitor next does something that works, anywhere on the page.
import { useLayoutEffect, useState } from 'preact/hooks';

const listeners = new Set<() => void>();

/** Something that the visitor asked for has worked. */
export function reportSuccess(): void {
  for (const listener of listeners) listener();
}

/** Calls `listener` at each success, until the function that it gives is called. */
export function onSuccess(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** State for such a message, which is empty if there is none. */
export function useProblem(): [string, (problem: string) => void] {
  const [problem, setProblem] = useState('');
  useLayoutEffect(() => onSuccess(() => setProblem('')), []);
  return [problem, setProblem];
}

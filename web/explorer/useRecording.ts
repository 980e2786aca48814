import { useMemo, useRef } from 'preact/hooks';
import type { Recording } from './record';
import type { State } from './state';
import { useJob } from './useJob';

/**
 * Keeps the tape up with the state. A program is broken for most of the time that it is being typed, so while
 * `isEdited` the last one that parsed and the last one that ran are kept. A broken link or example starts afresh.
 */
export function useRecording({ program, values, output, held }: State, isEdited: boolean) {
  const question = useMemo(() => ({ program, values, output, held }), [program, values, output, held]);
  const { result, problems, isBusy } = useJob('record', question);
  const latest = problems.length ? undefined : result;

  const last = useRef<{ parsed?: Recording; ran?: Recording }>({});
  if (!isEdited && !isBusy) last.current = {};
  if (latest) last.current.parsed = latest;
  if (latest?.snapshot) last.current.ran = latest;
  return { ...last.current, isOld: last.current.ran !== latest, isBusy, problems: latest?.problems ?? problems };
}

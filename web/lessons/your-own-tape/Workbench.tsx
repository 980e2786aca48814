// What the parts of the page share: the learner's code, and a way to run it.
import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { runScript } from '../../sandbox/script';
import type { Run } from './checking';
import { type Code, STARTS, type Step } from './steps';
import { KEY, load, type Obstacle, save } from './storage';

interface Work {
  code: Code;
  write(step: Step, text: string): void;
  /** Why the step that was last written in could not be stored. */
  unsaved?: { step: Step; obstacle: Obstacle };
}

const Context = createContext<Work | null>(null);

export const useWork = () => useContext(Context) as Work;

export function Workbench({ children }: { children: ComponentChildren }) {
  const [code, setCode] = useState<Code>(() => ({ ...STARTS, ...load().code }));
  const [unsaved, setUnsaved] = useState<Work['unsaved']>();

  // An older tab follows the newer one, so that typing in it does not bring old code back.
  useEffect(() => {
    const follow = ({ key }: StorageEvent) => key === KEY && setCode((code) => ({ ...code, ...load().code }));
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, []);

  function write(step: Step, text: string): void {
    setCode((code) => ({ ...code, [step]: text }));
    const obstacle = save(step, text);
    setUnsaved(obstacle && { step, obstacle });
  }

  return <Context.Provider value={{ code, write, unsaved }}>{children}</Context.Provider>;
}

/** Runs one task at a time in the sandbox. Its outcome is dropped as soon as `source`, the code that it ran, changes. */
export function useRunner<Outcome>(source: string) {
  const [state, setState] = useState<{ source?: string; outcome?: Outcome; isBusy?: boolean }>({});
  const latest = useRef<AbortController>(null);

  async function start(task: (run: Run) => Promise<Outcome>): Promise<void> {
    latest.current?.abort();
    latest.current = new AbortController();
    const { signal } = latest.current;
    setState((last) => ({ source, outcome: last.source === source ? last.outcome : undefined, isBusy: true }));
    const outcome = await task((parts) => runScript(parts, { signal }));
    if (signal === latest.current?.signal) setState({ source, outcome });
  }

  return {
    outcome: state.source === source ? state.outcome : undefined,
    isBusy: state.isBusy ?? false,
    start,
    stop: () => latest.current?.abort(),
  };
}

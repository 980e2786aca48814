// The controls under an example, its editor, and what it logs.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ScriptEditor } from '../editor/ScriptEditor';
import { type Log, runScript, type ScriptProblem } from '../sandbox/script';

export interface Block {
  figure: HTMLElement;
  /** The code as the page was built, which the editor replaces. */
  listing: HTMLElement;
  /** Its place among the page's examples, from 1. */
  number: number;
  original: string;
  /** As edited. Later examples read it when they run. */
  code: string;
}

interface Run {
  logs: Log[];
  problem?: ScriptProblem;
  /** Present until it ends. */
  stopper?: AbortController;
}

const NO_EDITOR: ScriptProblem = {
  kind: 'Download',
  message: 'The editor could not be downloaded. Check your connection, and reload the page.',
  span: null,
  part: 0,
};

/** `culprit` is the earlier example in which the problem arose, if it did. */
function Trouble({ problem: { kind, message, span }, culprit }: { problem: ScriptProblem; culprit?: Block }) {
  const place = span && `line ${span.line}`;
  return (
    <p class="trouble">
      <strong>{kind}</strong>
      {culprit ? (
        <>
          {' in '}
          <button
            type="button"
            onClick={() => culprit.figure.querySelector<HTMLElement>('.cm-content, pre:not([hidden])')?.focus()}
          >
            an earlier example
          </button>
          {' that this one builds on'}
          {place && `, at ${place}`}
        </>
      ) : (
        place && ` at ${place}`
      )}
      : {message}
    </p>
  );
}

/** `earlier` are the blocks that run first, with their logs left out. */
export function Example({ block, earlier }: { block: Block; earlier: Block[] }) {
  const [code, setCode] = useState(block.code);
  const [editor, setEditor] = useState<{ View: typeof ScriptEditor }>();
  const [isLoading, setLoading] = useState(false);
  const [run, setRun] = useState<Run>();
  const [ranCode, setRanCode] = useState<string>();
  const latest = useRef<AbortController | undefined>(undefined);
  const runButton = useRef<HTMLButtonElement>(null);
  const own = earlier.length;

  useLayoutEffect(() => {
    block.listing.hidden = editor !== undefined;
    block.figure.querySelector<HTMLElement>('.cm-content')?.focus();
  }, [editor]);

  function change(text: string): void {
    block.code = text;
    setCode(text);
  }

  async function edit(): Promise<void> {
    setLoading(true);
    await import('../editor/ScriptEditor').then(
      ({ ScriptEditor }) => setEditor({ View: ScriptEditor }),
      () => setRun({ logs: [], problem: { ...NO_EDITOR, part: own } }),
    );
    setLoading(false);
  }

  async function start(): Promise<void> {
    latest.current?.abort();
    const stopper = new AbortController();
    latest.current = stopper;
    const logs: Log[] = [];
    setRun({ logs, stopper });
    setRanCode(block.code);
    const { problem } = await runScript(
      [...earlier, block].map(({ code }) => code),
      {
        signal: stopper.signal,
        onLog(log) {
          if (log.part !== own) return;
          logs.push(log);
          setRun({ logs, stopper });
        },
      },
    );
    if (latest.current === stopper) setRun({ logs, problem });
  }

  function reset(): void {
    latest.current?.abort();
    latest.current = undefined;
    change(block.original);
    setEditor(undefined);
    setRun(undefined);
    runButton.current?.focus();
  }

  const { logs = [], problem, stopper } = run ?? {};
  const isStale = code !== ranCode;
  const marks = useMemo(() => (problem?.part === own && !isStale ? [problem] : []), [problem, isStale]);
  // Nothing is to blame for a stop or a failed download.
  const culprit = problem && !/^(Stopped|Download)$/.test(problem.kind) ? earlier[problem.part] : undefined;
  const name = `Example ${block.number}`;

  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not part of a form
    <div role="group" aria-label={name} aria-busy={isLoading || stopper !== undefined}>
      {editor && (
        <editor.View value={code} onChange={change} onRun={start} label={name} problems={marks} listsProblems={false} />
      )}
      <div class="row controls">
        <button
          ref={runButton}
          type="button"
          class="button small primary"
          onClick={stopper ? () => stopper.abort() : start}
        >
          {stopper ? 'Stop' : 'Run'}
        </button>
        {!editor && (
          <button type="button" class="button small" onClick={edit}>
            Edit
          </button>
        )}
        {(editor || run) && (
          <button type="button" class="button small" onClick={reset}>
            Reset
          </button>
        )}
        <span>
          {stopper ? 'Running…' : own > 0 && `Continues the ${own === 1 ? 'example' : `${own} examples`} above.`}
        </span>
      </div>
      <div role="status" class={isStale ? 'output outdated' : 'output'}>
        {logs.length > 0 && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          <div class="logs" tabIndex={0}>
            {logs.map(({ level, text }) => (
              <samp class={text.includes('\n') ? `${level} lines` : level}>{text}</samp>
            ))}
          </div>
        )}
        {problem && <Trouble problem={problem} culprit={culprit} />}
        {run && !stopper && !problem && !logs.length && <p>It ran, and logged nothing.</p>}
      </div>
    </div>
  );
}

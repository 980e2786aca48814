// The worker that runs one script.
import * as wg from 'wengert';
import { MOST_MEBIBYTES } from '../protocol';
import { limitedConsole } from './console';
import { type Host, LINE_BREAK, type Linked, link, ParseError } from './link';
import { idle, timers, track } from './pending';
import type { Report, ScriptProblem } from './protocol';
import { show } from './show';

declare function importScripts(url: string): void;

const MOST_BYTES = MOST_MEBIBYTES * 2 ** 20;
const MOST_MESSAGE = 2000;
/** What the stack of an error calls the script. */
const NAME = 'your-script.js';
/** How the browsers complain of what a page or Node would have. */
const LACKING =
  /^ReferenceError:.*\b(document|window|alert|localStorage|require|process|Buffer)\b|^TypeError:.*(\bfetch\b|Load failed|URL is not valid)/;

/** The package, with one thread and a small heap whatever the script asks for. */
const wengert = Object.freeze({
  ...wg,
  init(options?: wg.InitOptions) {
    const maxMemory = Math.min(options?.maxMemory ?? MOST_BYTES, MOST_BYTES);
    return track(wg.init({ ...options, threads: 1, maxMemory }));
  },
});

/** Why these names cannot be imported, if they cannot. */
function refusalOf(specifier: string, names: string[]): string | undefined {
  if (specifier !== 'wengert') return `Only 'wengert' can be imported here, and not '${specifier}'`;
  const missing = names.find((name) => !Object.hasOwn(wengert, name));
  const advice = missing === 'default' ? ". Write import * as wg from 'wengert'" : '';
  return missing && `'wengert' has no export named '${missing}'${advice}`;
}

function describe(error: unknown): { kind: string; message: string } {
  if (error instanceof wg.WengertError) {
    const limit = error.kind === 'OutOfMemory' ? ` (On this page the heap has at most ${MOST_MEBIBYTES} MiB.)` : '';
    return { kind: error.kind, message: error.message + limit };
  }
  if (error instanceof Error) {
    const hint = LACKING.test(String(error)) ? ' (Code here runs in a sandbox with no page, network or files.)' : '';
    return { kind: String(error.name), message: error.message + hint };
  }
  return { kind: 'Error', message: `It threw ${show(error)}` };
}

async function run(parts: string[], report: (report: Report) => void): Promise<void> {
  let part = -1;
  let linked: Linked | undefined;

  /** The innermost line of the script that the error passed through. */
  function placeOf(error: unknown): { part: number; line: number } | undefined {
    if (error instanceof ParseError) return error;
    const line = error instanceof Error && Number.parseInt(String(error.stack).split(`${NAME}:`)[1], 10);
    return line ? linked?.locate(line) : undefined;
  }

  function fail(error: unknown): void {
    const { kind, message } = describe(error);
    const problem: ScriptProblem = {
      kind,
      message: message.slice(0, MOST_MESSAGE),
      span: null,
      part: Math.max(part, 0),
    };
    const place = placeOf(error);
    if (place) {
      const text = parts[place.part].split(LINE_BREAK)[place.line - 1];
      problem.part = place.part;
      problem.span = { line: place.line, column: Math.max(text.search(/\S/), 0) + 1, endColumn: text.length + 1 };
    }
    report({ type: 'end', problem });
    close();
  }

  addEventListener('error', (event) => {
    event.preventDefault();
    fail(event.error ?? new Error(event.message));
  });
  addEventListener('unhandledrejection', (event) => {
    event.preventDefault();
    fail(event.reason);
  });

  const host: Host = {
    async begin(next) {
      await idle();
      // A part's limits start here, and a script can call this too.
      if (next !== part + 1 || next >= parts.length) return;
      part = next;
      report({ type: 'part', part });
      Object.assign(
        console,
        limitedConsole((level, text) => report({ type: 'log', log: { level, text, part } })),
      );
    },
    require(specifier, names, line) {
      const refusal = refusalOf(specifier, names);
      if (refusal) throw new ParseError(refusal, part, line);
      return wengert;
    },
    async import(specifier) {
      const refusal = refusalOf(specifier, []);
      if (refusal) throw new TypeError(refusal);
      return wengert;
    },
    track: (value) => value instanceof Promise && track(value),
    meta: {},
  };

  try {
    linked = link(parts);
    // Unlike eval, a script with an address has its lines in the stack of an error in every browser.
    const script = `self.main = ${linked.code}\n//# sourceURL=${NAME}`;
    importScripts(`data:text/javascript;charset=utf-8,${encodeURIComponent(script)}`);
    const main = Reflect.get(self, 'main') as (host: Host) => Promise<void>;
    Reflect.deleteProperty(self, 'main');
    await main(host);
    await idle();
    report({ type: 'end', result: host.result });
  } catch (error) {
    fail(error);
  }
}

// With these a script could flood the frame, or start work that no limit counts.
for (const name of ['postMessage', 'Worker', 'MessageChannel', 'BroadcastChannel']) Reflect.deleteProperty(self, name);
// Bound now, so that the script cannot get at the port by replacing the method.
addEventListener('message', ({ data, ports: [port] }) => run(data, port.postMessage.bind(port)), { once: true });
Object.assign(self, timers);
Object.assign(Error, { stackTraceLimit: 100 });

// The console of a script, which stops passing logs on once there are too many.
import { type Log, MOST_CHARACTERS, MOST_LOGS } from './protocol';
import { showAll } from './show';

type Write = (level: Log['level'], text: string) => void;

/** The methods to put in place of the console's own. */
export function limitedConsole(write: Write): Partial<Console> {
  let [logs, characters] = [MOST_LOGS, MOST_CHARACTERS];
  let isFull = false;
  const at =
    (level: Log['level']) =>
    (...values: unknown[]) => {
      if (isFull) return;
      const text = showAll(values);
      isFull = logs === 0 || text.length > characters;
      if (logs-- > 0) write(level, text.slice(0, characters));
      characters -= text.length;
      if (isFull) write('limit', `No more is shown: the most is ${MOST_LOGS} logs, or ${MOST_CHARACTERS} characters.`);
    };
  const [log, warn, error] = [at('log'), at('warn'), at('error')];
  const starts = new Map<string, number>();
  const counts = new Map<string, number>();
  const timeLog = (label = 'default') =>
    log(`${label}: ${(performance.now() - (starts.get(label) ?? Number.NaN)).toFixed(1)} ms`);
  return {
    log,
    warn,
    error,
    info: log,
    debug: log,
    trace: log,
    group: log,
    groupCollapsed: log,
    dir: (value) => log(value),
    table: (value) => log(value),
    assert: (holds, ...values) => holds || error('Assertion failed', ...values),
    count: (label = 'default') => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    time: (label = 'default') => starts.set(label, performance.now()),
    timeLog,
    timeEnd: timeLog,
  };
}

// The refusals of text: where it stops being a program, and which of its names mean nothing.
import { describe } from '../base/checks.js';
import { type Source, VjpRefusal, WengertError } from '../base/errors.js';
import { describeOps } from '../ops/signature.js';
import type { Statement } from './statements.js';

const linesOf = (text: string): string[] => text.split(/\r\n|[\n\r\u2028\u2029]/);

/** Turns the engine's Parse error into a refusal that shows the line. Any other error stays as it is. */
export function withCaret(error: unknown, text: string): unknown {
  if (!(error instanceof WengertError && error.kind === 'Parse' && error.source)) return error;
  const SHOWN_AROUND = 60;
  const { line, column } = error.source;
  const from = Math.max(0, column - 1 - SHOWN_AROUND);
  const shown = linesOf(text)[line - 1].slice(from, column + SHOWN_AROUND);
  const indent = shown
    .slice(0, column - 1 - from)
    .replace(/\p{M}|\p{Cf}/gu, '')
    .replace(/[^\t]/gu, ' ');
  const why = error.message.replace(/^.*?line \d+: /, '');
  const refusal = new VjpRefusal('Parse', 'parseProgram', '', why, `${why}\n${shown}\n${indent}^`, error.source);
  return Object.assign(refusal, { line, column });
}

/** The fewest letters to add, drop, change or swap. */
function distance(a: string, b: string): number {
  let [older, above] = [[] as number[], Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + Number(a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1);
    }
    [older, above] = [above, row];
  }
  return above[b.length];
}

/** Gives a function that finds the nearest name. It gives up once a text of nothing but slips has cost too much. */
function suggester(): (name: string, candidates: readonly string[], count?: number) => string {
  let budget = 5e6;
  const plain = (name: string) => name.slice(0, 40).toLowerCase().replaceAll('_', '');
  return (name, candidates, count = candidates.length) => {
    let [nearest, least] = ['', Infinity];
    const typed = plain(name);
    for (let i = 0; i < count; i++) {
      if (budget < 0) return '';
      const candidate = plain(candidates[i]);
      budget -= (typed.length + 4) * (candidate.length + 4);
      // Of two that are equally far, the one that starts alike is likelier, and then the shorter.
      const far = distance(typed, candidate) - (candidate[0] === typed[0] ? 0.5 : 0) + candidate.length / 100;
      if (far < least) [nearest, least] = [candidates[i], far];
    }
    return nearest && `. The nearest name is ${describe(nearest)}`;
  };
}

export const nearestTo = (name: string, names: readonly string[]): string => suggester()(name, names);

/** Throws if any statement has an unknown function or name. */
export function checkRecognized(text: string, all: readonly Statement[]): void {
  if (!all.some((statement) => statement.unknown)) return;
  const [lines, suggest] = [linesOf(text), suggester()];
  const names = all.map(({ name }) => name);
  const functions = describeOps().map(({ name }) => name);
  const defined = new Map(all.map(({ name, source }) => [name, source.line]));
  const statements: { line: number; text: string }[] = [];
  const unknown: (Source & { why: string })[] = [];
  all.forEach(({ source: { line, column, endColumn }, unknown: found }, at) => {
    if (!found) return;
    const { name, isCall } = found;
    const shown = describe(name);
    let why: string;
    if (isCall && defined.has(name)) why = `${shown} is a tensor, not a function. To multiply, write *`;
    else if (isCall) why = `there is no function ${shown}${suggest(name, functions)}`;
    else if (defined.has(name)) why = `${shown} is used before line ${defined.get(name)} has defined it`;
    else if (name === 'e') why = '"e" is not defined. For a power of it, write exp(x)';
    else if (functions.includes(name))
      why = `${shown} is not defined. Call it as ${name}(x), or quote it if it is an option`;
    else why = `${shown} is not defined, and no input is called so${suggest(name, names, at)}`;
    statements.push({ line, text: lines[line - 1].slice(column - 1, endColumn - 1) });
    unknown.push({ line, column: found.column, endColumn: found.column + name.length, why });
  });
  const MOST_LISTED = 100;
  const [{ why, ...source }, ...others] = unknown;
  const listed = others.slice(0, MOST_LISTED).map((other) => `\nline ${other.line}: ${other.why}`);
  const rest = others.length > MOST_LISTED ? `\nand ${others.length - MOST_LISTED} more` : '';
  const refusal = new VjpRefusal('Unrecognized', 'parseProgram', '', why, why + listed.join('') + rest, source);
  throw Object.assign(refusal, { statements, unknown });
}

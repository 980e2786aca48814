// Errors as plain data, with their places in the text.
import { VjpRefusal, WengertError } from 'wengert';
import type { Span } from '../tape/snapshot';

export interface Problem {
  /** The error's `kind`, such as 'Parse' or 'Shape'. */
  kind: string;
  message: string;
  span: Span | null;
}

/** One problem for each place that the error names. The editor shows the place, so the message leaves it out. */
export function problemsOf(error: unknown): Problem[] {
  if (!(error instanceof WengertError)) return [{ kind: 'Error', message: String(error), span: null }];
  const { kind, source: span } = error;
  if (error instanceof VjpRefusal) {
    if (error.unknown) return error.unknown.map(({ why, ...span }) => ({ kind, message: why, span }));
    if (kind === 'Parse') return [{ kind, message: error.why, span }];
  }
  return [
    { kind, message: error.message.replace(/line \d+: /, '').replace(/^(parseProgram|run|backward): /, ''), span },
  ];
}

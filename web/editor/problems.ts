// Errors as plain data, with their places in the text.
import type { Span } from '../tape/snapshot';

export interface Problem {
  /** The error's `kind`, such as 'Parse' or 'Shape'. */
  kind: string;
  message: string;
  span: Span | null;
}

/** The fields by which the engine's errors point into a program. */
interface Located extends Error {
  kind?: string;
  source?: Span | null;
  line?: number;
  column?: number;
  unknown?: (Span & { why: string })[];
}

/** One problem for each place that the error names. */
export function problemsOf(error: unknown): Problem[] {
  if (!(error instanceof Error)) return [{ kind: 'Error', message: String(error), span: null }];
  const { kind = error.name, message, source, line, column = 1, unknown } = error as Located;
  if (unknown?.length)
    return unknown.map(({ line, column, endColumn, why }) => ({
      kind,
      message: why,
      span: { line, column, endColumn },
    }));
  return [{ kind, message, span: source ?? (line ? { line, column, endColumn: column + 1 } : null) }];
}

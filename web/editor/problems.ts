// Errors as plain data, with their places in the text.
import { VjpRefusal, WengertError } from 'wengert';
import { adviceOnRefusal } from '../tape/advice';
import type { Span } from '../tape/snapshot';

export interface Problem {
  /** The error's `kind`, such as 'Parse' or 'Shape'. */
  kind: string;
  message: string;
  span: Span | null;
}

/** The engine's message, with its advice for callers in JS put into the language of programs. */
function messageOf(error: WengertError): string {
  const { kind, op } = error;
  if (error instanceof VjpRefusal) {
    if (kind === 'Parse') return error.why;
    const advice = adviceOnRefusal(error).replaceAll('`', '');
    if (advice) return `The gradient is blocked by ${op}: ${error.why}. ${advice}`;
  }
  const message = error.message.replace(/line \d+: /, '').replace(/^(parseProgram|run|backward): /, '');
  if (kind === 'Trace' && message.includes('is being traced'))
    return `${op} needs the values of its operand, and here only its shape is known. To choose elements and keep the shape, write where(x > 0, x, 0).`;
  if (kind === 'NonFinite' && message.includes('strongZeros'))
    return message.replace(/(?<=[a-z])\. .*/s, '. Change its operands, or mask them, as in log(where(x > 0, x, 1)).');
  if (kind === 'Index' && (op === 'max' || op === 'min'))
    return `${message}. To compare two values, write ${op}imum(a, b)`;
  return message
    .replace(/\{ (\w+): (\w+) \}/g, '$1=$2')
    .replace(/\bto\('(\w+)'\)/g, 'to(x, "$1")')
    .replace(/\. Use item\(\)|, or eval\(\)/, '');
}

/** One problem for each place that the error names. The editor shows the place, so the message leaves it out. */
export function problemsOf(error: unknown): Problem[] {
  if (!(error instanceof WengertError)) return [{ kind: 'Error', message: String(error), span: null }];
  const { kind, source: span } = error;
  if (error instanceof VjpRefusal && error.unknown)
    return error.unknown.map(({ why, ...span }) => ({ kind, message: why, span }));
  return [{ kind, message: messageOf(error), span }];
}

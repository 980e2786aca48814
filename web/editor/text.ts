// The little that a page reads from a program's text by itself. Only the engine's parser judges it.
import type { Span } from '../tape/snapshot';

export const linesOf = (text: string): string[] => text.split(/\r\n|[\n\r\u2028\u2029]/);

export const textAt = (text: string, { line, column, endColumn }: Span): string =>
  linesOf(text)[line - 1].slice(column - 1, endColumn - 1);

export function replacedAt(text: string, { line, column, endColumn }: Span, code: string): string {
  const replaced = (old: string) => old.slice(0, column - 1) + code + old.slice(endColumn - 1);
  return linesOf(text)
    .map((old, i) => (i === line - 1 ? replaced(old) : old))
    .join('\n');
}

export interface Statement {
  name: string;
  isInput: boolean;
  /** What follows the name and its = or colon. */
  rest: string;
  /** Of the name. */
  span: Span;
}

export function statementsIn(text: string): Statement[] {
  return linesOf(text).flatMap((line, i) =>
    [...line.split('#')[0].matchAll(/((?:^|;)\s*(input\s+)?([^\s:=;]+))\s*[:=]?([^;]*)/g)].map(
      ({ 1: start, 2: input, 3: name, 4: rest, index }) => {
        const endColumn = (index as number) + start.length + 1;
        const span = { line: i + 1, column: endColumn - name.length, endColumn };
        return { name, isInput: Boolean(input), rest: rest.trim(), span };
      },
    ),
  );
}

/** The text with all that is inside brackets blanked out, so that a search finds only what is outermost. */
export function outermost(code: string): string {
  let depth = 0;
  return code.replace(/[\s\S]/g, (character) => {
    if (')]'.includes(character)) depth--;
    const shown = depth > 0 ? '_' : character;
    if ('(['.includes(character)) depth++;
    return shown;
  });
}

export const isAtom = (code: string): boolean => /^[\p{L}\p{N}_.()[\]]+$/u.test(outermost(code));

/** Code that can stand beside any operator. */
export const bracketed = (code: string): string => (isAtom(code) ? code : `(${code})`);

/** Code without the brackets that are round all of it. */
export const bare = (code: string): string =>
  /^\(_*\)$/.test(outermost(code)) ? bare(code.slice(1, -1).trim()) : code;

/** The call that `code` starts with. */
export function callIn(code: string): { name: string; args: string[]; length: number } | null {
  const [whole, head, name] = /^((\w+)\s*\()_*\)/.exec(outermost(code)) ?? [];
  if (!whole) return null;
  const inside = code.slice(head.length, whole.length - 1);
  const args = [...outermost(inside).matchAll(/[^,]+/g)].map(({ 0: { length }, index }) =>
    inside.slice(index, (index as number) + length).trim(),
  );
  return { name, args, length: whole.length };
}

// Colours and completions for tensor programs. Only the engine's parser judges the text.
import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { tags } from '@lezer/highlight';

const TOKENS: [RegExp, string | null][] = [
  [/^#.*/, 'comment'],
  [/^("[^"]*"?|'[^']*'?)/, 'string'],
  [/^((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|(inf|nan|true|false|null)\b)/i, 'number'],
  [/^(input(?=\s+[\p{L}_])|(int|bool|float)(?=\s*(#|;|$)))/u, 'keyword'],
  [/^[\p{L}\p{N}_]+(?=\s*\()/u, 'variableName.function'],
  [/^[\p{L}\p{N}_]+/u, null],
];

const language = StreamLanguage.define({
  token(stream) {
    const found = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!found) stream.next();
    return found?.[1] ?? null;
  },
  languageData: { commentTokens: { line: '#' } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: 'var(--muted)' },
  { tag: [tags.string, tags.number], color: 'var(--warm)' },
  { tag: tags.keyword, fontWeight: '700' },
  { tag: tags.function(tags.variableName), color: 'var(--accent)' },
]);

export const programLanguage = [language, syntaxHighlighting(colours)];

/** Offers the names that earlier lines define, and `functions()`. */
export const completing =
  (functions: () => readonly string[]): CompletionSource =>
  (context) => {
    const word = context.matchBefore(/\b[A-Za-z_]\w*/);
    // A statement starts with a new name, so only its right-hand side has anything to complete.
    if (!word || !context.matchBefore(/^[^#]*=[^#]*/)) return null;
    const earlier = context.state.sliceDoc(0, context.state.doc.lineAt(word.from).from);
    const names = [...earlier.matchAll(/^[ \t]*(?:input[ \t]+)?(\w+)/gm)];
    const options: Completion[] = [
      ...names.map(([, label]) => ({ label, boost: 1 })),
      ...functions().map((label) => ({ label, detail: 'op' })),
    ];
    return { from: word.from, options, validFor: /^\w*$/ };
  };

import type { ComponentChildren } from 'preact';

const TOKEN =
  /((?:\/\/|# ).*|'[^'\n]*'|\b\d[\d.]*(?:e-?\d+)?\b|\b(?:as|await|class|const|export|for|from|function|import|input|let|new|of|return|this)\b)/;

const kindOf = (token: string) => (/^[/#]/.test(token) ? 'comment' : /^['\d]/.test(token) ? 'literal' : 'keyword');

/** A short piece of TypeScript or of a tensor program, lightly coloured, under a caption. */
export function Listing({ caption, source }: { caption: ComponentChildren; source: string }) {
  // Splitting on a pattern with one group puts its matches at the odd places.
  const parts = source.trimEnd().split(TOKEN);
  return (
    <figure class="card listing">
      <figcaption>{caption}</figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>
        <code>
          {parts.map((part, i) =>
            i % 2 ? (
              <span key={i} class={kindOf(part)}>
                {part}
              </span>
            ) : (
              part
            ),
          )}
        </code>
      </pre>
    </figure>
  );
}

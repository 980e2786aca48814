const ROWS = [
  ['input x: [2, 3]', 'An input, and its shape. A scalar has []. Add int or bool for indices and masks.'],
  ['y = 2 * x ^ 3', 'One statement a line, with + - * / ^, @ for matmul, and comparisons.'],
  ['sum(y, 0, keepdim=true)', "Calls have PyTorch's names, in camelCase. Tab takes a suggestion."],
  ['detach(y)', 'The value of y, with no gradient through it.'],
  ['# words', 'A comment.'],
];

/** The language and the keys, in brief. */
export function Language() {
  return (
    <details class="language">
      <summary>The language and the keys</summary>
      <dl>
        {ROWS.map(([code, meaning]) => (
          <div key={code}>
            <dt>
              <code>{code}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p>
        On the tape, <kbd>←</kbd> and <kbd>→</kbd> step, <kbd>Space</kbd> plays, and <kbd>Home</kbd> and <kbd>End</kbd>{' '}
        jump. Drag the graph to pan it, with two fingers on a touch screen, and pinch or use <kbd>Ctrl</kbd> with the
        wheel to zoom. In an input, <kbd>↑</kbd> and <kbd>↓</kbd> nudge.
      </p>
    </details>
  );
}

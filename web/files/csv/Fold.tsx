import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../ui/format';

const LISTED_LINES = 6;

/** "2 (lines 5, 273)". `lines` may be only the first few. */
export function countAndLines(lines: number[], count = lines.length): string {
  const listed = lines.slice(0, LISTED_LINES);
  return `${formatCount(count)} (${count === 1 ? 'line' : 'lines'} ${listed.join(', ')}${count > listed.length ? ' and others' : ''})`;
}

/** A summary that opens. What it hides is not rendered, since there may be much of it. */
export function Fold({ summary, children }: { summary: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="stack">{children}</div>}
    </details>
  );
}

// What the step panel is laid out with.
import type { ComponentChildren } from 'preact';

/** Past this many, the rest of a step's inputs or of a sum's terms are only counted. */
export const MOST_SHOWN = 8;

/** A row of the panel. `name` is that of a tensor, and ends the title. */
export function Part({ title, name, children }: { title: string; name?: string; children: ComponentChildren }) {
  return (
    <div class="tape-part">
      <div class="tape-part-title">
        {title} {name && <b>{name}</b>}
      </div>
      <div class="tape-part-body">{children}</div>
    </div>
  );
}

/** A line of arithmetic, in which tensors stand for their symbols. */
export function Formula({ children }: { children: ComponentChildren }) {
  return <div class="tape-formula">{children}</div>;
}

export const Sign = ({ children }: { children: string }) => (children.trim() ? <span>{children.trim()}</span> : null);

/** The first few of a list, joined. */
export const abridged = (items: readonly string[], joint: string): string =>
  [...items.slice(0, MOST_SHOWN), ...(items.length > MOST_SHOWN ? ['…'] : [])].join(joint);

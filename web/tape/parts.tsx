// What the step panel is laid out with.
import type { ComponentChildren } from 'preact';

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

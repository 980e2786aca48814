import type { ComponentChildren } from 'preact';

interface Props {
  tone?: 'good' | 'warning' | 'error';
  children: ComponentChildren;
}

/** A message to the reader. An error is read aloud at once. */
export function Notice({ tone, children }: Props) {
  return (
    <div class={`notice ${tone ?? ''}`} role={tone === 'error' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';

interface Props {
  class: string;
  label?: string;
  disabled?: boolean;
  /** What would be lost, or `null` if there is nothing to ask about. */
  question: string | null;
  /** The button that agrees to that. */
  yes: string;
  no?: string;
  onConfirm(): void;
  children: ComponentChildren;
}

function focus(button: HTMLButtonElement | null): void {
  button?.focus();
}

/** A button that asks before it does what cannot be undone. */
export function Confirm({ label, question, yes, no = 'Keep it', onConfirm, ...attributes }: Props) {
  const [isAsking, setAsking] = useState(false);
  const button = useRef<HTMLButtonElement>(null);

  function answer(isYes: boolean): void {
    setAsking(false);
    button.current?.focus();
    if (isYes) onConfirm();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        aria-label={label}
        onClick={() => (question ? setAsking(true) : onConfirm())}
        {...attributes}
      />
      {isAsking && question && !attributes.disabled && (
        <div class="notice warning row confirm" role="alertdialog" aria-label={question}>
          {question}
          <button type="button" class="button small" onClick={() => answer(true)}>
            {yes}
          </button>
          <button ref={focus} type="button" class="button small" onClick={() => answer(false)}>
            {no}
          </button>
        </div>
      )}
    </>
  );
}

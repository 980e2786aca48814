import type { InputHTMLAttributes, TargetedPointerEvent } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { formatNumber, parseNumber } from './format';

const PIXELS_A_STEP = 6;
const STEPS_OF_KEY: Record<string, number> = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

interface Props extends Pick<InputHTMLAttributes<HTMLInputElement>, 'class' | 'style' | 'onFocus' | 'onPointerEnter'> {
  label: string;
  value: number;
  onChange(value: number): void;
  /** What one key press or a few pixels of dragging add. If it is whole, only whole numbers are taken. */
  step?: number;
  digits?: number;
}

/** A number that is typed, dragged sideways, or nudged with the up and down keys. */
export function NumberInput({ label, value, onChange, step = 0.1, digits, ...attributes }: Props) {
  const [draft, setDraft] = useState<string | null>(null);
  const drag = useRef<{ x: number; from: number; hasMoved: boolean }>(null);

  function read(text: string): number | null {
    const typed = parseNumber(text);
    return Number.isInteger(step) && !Number.isInteger(typed) ? null : typed;
  }

  function nudge(from: number, steps: number): void {
    setDraft(null);
    // Rounding keeps 0.1 + 0.2 from showing as 0.30000000000000004.
    onChange(Number(((Number.isFinite(from) ? from : 0) + steps * step).toFixed(10)));
  }

  function startDrag(event: TargetedPointerEvent<HTMLInputElement>): void {
    // Once it has the focus, a drag selects text as in any other field.
    if (event.button !== 0 || document.activeElement === event.currentTarget) return;
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, from: value, hasMoved: false };
  }

  return (
    <input
      {...attributes}
      type="text"
      size={1}
      autocomplete="off"
      spellcheck={false}
      aria-label={label}
      aria-invalid={draft !== null && read(draft) === null}
      value={draft ?? formatNumber(value, digits)}
      onInput={({ currentTarget: { value: text } }) => {
        setDraft(text);
        const typed = read(text);
        if (typed !== null) onChange(typed);
      }}
      onBlur={() => setDraft(null)}
      onKeyDown={(event) => {
        if (!(event.key in STEPS_OF_KEY)) return;
        event.preventDefault();
        nudge(value, STEPS_OF_KEY[event.key]);
      }}
      onPointerDown={startDrag}
      onPointerMove={({ clientX }) => {
        if (!drag.current) return;
        const steps = Math.trunc((clientX - drag.current.x) / PIXELS_A_STEP);
        drag.current.hasMoved ||= steps !== 0;
        if (drag.current.hasMoved) nudge(drag.current.from, steps);
      }}
      onPointerUp={({ currentTarget }) => {
        if (drag.current?.hasMoved !== false) return;
        currentTarget.focus();
        currentTarget.select();
      }}
      onLostPointerCapture={() => {
        drag.current = null;
      }}
    />
  );
}

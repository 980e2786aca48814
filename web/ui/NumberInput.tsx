import type { InputHTMLAttributes, TargetedPointerEvent } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatNumber, formatTyped } from './format';
import { readTyped } from './typed';
import './number-input.css';

const PIXELS_A_STEP = 6;
const STEPS_OF_KEY: Record<string, number> = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

type Passed = 'class' | 'style' | 'onFocus' | 'onClick' | 'onPointerMove';

interface Props extends Pick<InputHTMLAttributes<HTMLInputElement>, Passed> {
  label: string;
  value: number;
  /** The owner may take another number, or none. The field then shows what it took, and says so. */
  onChange(value: number): void;
  /** What one key press or a few pixels of dragging add. If it is whole, only whole numbers are taken. */
  step?: number;
  /** The significant digits that are shown. By default, all that may have been typed. */
  digits?: number;
  /** Told why the text was not taken, or `null`. Without it, that is written after the field. */
  onComplaint?(text: string | null): void;
}

interface Draft {
  text: string;
  /** The value before the typing began. Text that is no number goes back to it, so that 0,5 does not leave its 0. */
  before: number;
  /** The value when the field was left. The complaint then stays for as long as that does. */
  left?: number;
}

/** A number that is typed, dragged sideways, or nudged with the up and down keys. */
export function NumberInput({ label, value, onChange, step = 0.1, digits, onComplaint, ...attributes }: Props) {
  const [kept, setDraft] = useState<Draft | null>(null);
  const drag = useRef<{ x: number; y: number; from: number; hasMoved: boolean }>(null);

  const draft = kept?.left === undefined || kept.left === value ? kept : null;
  const isTyping = draft !== null && draft.left === undefined;
  const read = (text: string) => readTyped(text, Number.isInteger(step));
  const typed = draft ? read(draft.text) : value;
  const isOverruled = draft && typeof typed === 'number' && typed !== value && Math.fround(typed) !== value;
  const fault = typeof typed === 'string' ? typed : isOverruled ? `It cannot be ${formatTyped(typed)} here.` : null;
  const complaint = fault && `${fault} ${label} is ${formatTyped(value)}.`;
  // What is too small may be the start of something larger, as 0 is of 0.5.
  const showsDraft = isTyping && !(isOverruled && (typed < 0 || typed > value));
  useEffect(() => onComplaint?.(complaint), [complaint]);

  function type(text: string): void {
    const before = isTyping ? draft.before : value;
    const typed = read(text);
    setDraft({ text, before });
    const next = typeof typed === 'number' ? typed : before;
    if (next !== value) onChange(next);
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
    drag.current = { x: event.clientX, y: event.clientY, from: value, hasMoved: false };
  }

  function moveDrag(event: TargetedPointerEvent<HTMLInputElement>): void {
    attributes.onPointerMove?.(event);
    if (!drag.current) return;
    const [across, down] = [event.clientX - drag.current.x, event.clientY - drag.current.y];
    const steps = Math.trunc(across / PIXELS_A_STEP);
    // A finger that goes more down than across is scrolling the page.
    drag.current.hasMoved ||= steps !== 0 && (event.pointerType !== 'touch' || Math.abs(across) > Math.abs(down));
    if (drag.current.hasMoved) nudge(drag.current.from, steps);
  }

  return (
    <>
      <input
        {...attributes}
        type="text"
        size={1}
        autocomplete="off"
        spellcheck={false}
        aria-label={label}
        aria-invalid={showsDraft && complaint !== null}
        value={showsDraft ? draft.text : digits ? formatNumber(value, digits) : formatTyped(value)}
        onInput={({ currentTarget }) => type(currentTarget.value)}
        onBlur={() => setDraft(draft && complaint ? { ...draft, left: value } : null)}
        onKeyDown={(event) => {
          if (!(event.key in STEPS_OF_KEY)) return;
          event.preventDefault();
          nudge(value, STEPS_OF_KEY[event.key]);
        }}
        onPointerDown={startDrag}
        onPointerMove={moveDrag}
        onPointerUp={({ currentTarget }) => {
          if (drag.current?.hasMoved !== false) return;
          currentTarget.focus();
          currentTarget.select();
        }}
        onPointerCancel={() => drag.current?.hasMoved && onChange(drag.current.from)}
        onLostPointerCapture={() => {
          drag.current = null;
        }}
      />
      {!onComplaint && (
        <span class="number-complaint" role="status">
          {complaint}
        </span>
      )}
    </>
  );
}

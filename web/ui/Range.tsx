import type { InputHTMLAttributes } from 'preact';
import { useRef } from 'preact/hooks';
import { usePicking } from './picking';

interface Props
  extends Pick<
    InputHTMLAttributes<HTMLInputElement>,
    'id' | 'min' | 'max' | 'step' | 'disabled' | 'aria-label' | 'aria-valuetext'
  > {
  value: number;
  onChange(value: number): void;
}

/** A range input. Chromium moves one as soon as a finger lands, so this holds that back until the finger is not scrolling. */
export function Range({ value, onChange, ...attributes }: Props) {
  const held = useRef<{ value?: number }>(null);
  const picking = usePicking(() => {
    if (held.current?.value !== undefined) onChange(held.current.value);
    held.current = null;
  });
  return (
    <input
      type="range"
      {...attributes}
      {...picking}
      value={value}
      onPointerDown={(event) => {
        held.current = event.pointerType === 'touch' ? {} : null;
        picking.onPointerDown(event);
      }}
      onTouchEnd={() => {
        held.current = null;
      }}
      onInput={({ currentTarget }) => {
        if (!held.current) return onChange(currentTarget.valueAsNumber);
        held.current.value = currentTarget.valueAsNumber;
        currentTarget.valueAsNumber = value;
      }}
    />
  );
}

import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import { formatNumber } from './format';
import { Range } from './Range';

interface Props {
  label: ComponentChildren;
  value: number;
  onChange(value: number): void;
  min: number;
  max: number;
  /** With `log`, in powers of ten. By default 0.1 with `log`, and a hundredth of the range without. */
  step?: number;
  /** Spaces the values by ratio. They are then rounded to two digits. */
  log?: boolean;
  format?(value: number): string;
  disabled?: boolean;
}

/** A labelled slider that shows its value. */
export function Slider({ label, value, onChange, min, max, step, log, format = formatNumber, disabled }: Props) {
  const id = useId();
  const placeOf = log ? Math.log10 : Number;
  const valueAt = (place: number) => (log ? Number((10 ** place).toPrecision(2)) : place);
  return (
    <div class="field">
      <div>
        <label for={id}>{label}</label>
        <span class="reading" aria-hidden="true">
          {format(value)}
        </span>
      </div>
      <Range
        id={id}
        min={placeOf(min)}
        max={placeOf(max)}
        step={step ?? (log ? 0.1 : (max - min) / 100)}
        value={placeOf(value)}
        aria-valuetext={format(value)}
        disabled={disabled}
        onChange={(place) => onChange(valueAt(place))}
      />
    </div>
  );
}

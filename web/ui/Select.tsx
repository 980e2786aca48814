import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

interface Props<T> {
  label: ComponentChildren;
  value: T;
  /** Each is a value that is its own label, or a value with a label. */
  options: readonly (T | { value: T; label: string })[];
  onChange(value: T): void;
  disabled?: boolean;
}

/** A labelled drop-down list of strings or numbers. */
export function Select<T extends string | number>({ label, value, options, onChange, disabled }: Props<T>) {
  const id = useId();
  const choices = options.map((option) =>
    typeof option === 'object' ? option : { value: option, label: `${option}` },
  );
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        disabled={disabled}
        onChange={({ currentTarget }) => onChange(choices[currentTarget.selectedIndex].value)}
      >
        {choices.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {choice.label}
          </option>
        ))}
      </select>
    </div>
  );
}

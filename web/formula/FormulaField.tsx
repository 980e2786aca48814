import { useId } from 'preact/hooks';
import type { Problem } from '../editor/problems';
import { Notice } from '../ui/Notice';
import './formula.css';

interface Props {
  /** What stands before the field, such as `f(x) =`. */
  label: string;
  value: string;
  onChange(text: string): void;
  problems?: readonly Problem[];
  /** Formulas to offer as buttons. */
  examples?: readonly string[];
}

/** A line in which to type a formula. */
export function FormulaField({ label, value, onChange, problems = [], examples }: Props) {
  const id = useId();
  return (
    <div class="formula">
      <div class="mono">
        <label for={id}>{label}</label>
        <input
          id={id}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          aria-invalid={problems.length > 0}
          value={value}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      </div>
      {examples && (
        <div class="row">
          {examples.map((example) => (
            <button
              key={example}
              type="button"
              class="button small"
              aria-pressed={example === value}
              onClick={() => onChange(example)}
            >
              {example}
            </button>
          ))}
        </div>
      )}
      {problems.length > 0 && <Notice tone="error">{problems[0].message}</Notice>}
    </div>
  );
}

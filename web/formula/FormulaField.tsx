import { useId } from 'preact/hooks';
import type { Problem } from '../editor/problems';
import { Notice } from '../ui/Notice';
import { ReadAs } from './ReadAs';
import type { Reading } from './reading';
import './formula.css';

interface Props {
  /** What stands before the field, such as `f(x) =`. */
  label: string;
  value: string;
  onChange(text: string): void;
  /** Reads the text as the job will. The field shows the reading where it differs from what was typed. */
  read?(text: string): Reading;
  problems?: readonly Problem[];
  /** Formulas to offer as buttons. */
  examples?: readonly string[];
}

/** A line in which to type a formula. */
export function FormulaField({ label, value, onChange, read, problems = [], examples }: Props) {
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
          aria-describedby={read && `${id}-reading`}
          value={value}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      </div>
      {read && <ReadAs id={`${id}-reading`} text={value} read={read} />}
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

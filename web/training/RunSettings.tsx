import { useId, useState } from 'preact/hooks';
import { Slider } from '../ui/Slider';
import type { Demo, Settings } from './demo';
import { useTraining } from './hooks';
import { MAX_SEED, MAX_STEPS } from './settings';
import type { Training } from './training';

interface FieldProps {
  label: string;
  value: number;
  min: number;
  max: number;
  onChange(value: number): void;
}

/** It reports a number only when the typing is over, since each one changes the run. */
function WholeField({ label, value, onChange, ...bounds }: FieldProps) {
  const id = useId();
  const [draft, setDraft] = useState<string | null>(null);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type="number"
        {...bounds}
        value={draft ?? value}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
        onChange={({ currentTarget }) => {
          onChange(currentTarget.valueAsNumber);
          setDraft(null);
        }}
        onBlur={() => setDraft(null)}
      />
    </div>
  );
}

/** The fields that every demo has. */
export function RunSettings<D extends Demo>({ training }: { training: Training<D> }) {
  const { lr, steps, seed } = useTraining(training, 'settings');
  const set = (name: keyof Settings, carryOn: boolean) => (value: number) =>
    training.configure({ [name]: value } as Partial<D['settings']>, { carryOn });
  return (
    <>
      <Slider label="Learning rate" log min={1e-5} max={10} value={lr} onChange={set('lr', true)} />
      <WholeField label="Steps" min={1} max={MAX_STEPS} value={steps} onChange={set('steps', true)} />
      <WholeField label="Seed" min={0} max={MAX_SEED} value={seed} onChange={set('seed', false)} />
    </>
  );
}

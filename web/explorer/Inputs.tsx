// The program's inputs, to type and to drag, each beside its gradient.
import { useMemo, useState } from 'preact/hooks';
import type { ProgramInput } from 'wengert';
import type { Snapshot } from '../tape/snapshot';
import { gradientOf } from '../tape/timeline';
import { Values } from '../tape/Values';
import { formatShape } from '../ui/format';
import { Heatmap } from '../ui/Heatmap';
import type { Change } from './Explorer';
import type { State, Value } from './state';
import { fromText, misfitOf, storedFor, toText, valueFor } from './values';

/** All of a value at once: the way to fill a large input, or to give a shape to an open one. */
function ValueText({ input, value, onChange }: { input: ProgramInput; value: Value; onChange(value: Value): void }) {
  const [draft, setDraft] = useState<{ text: string; misfit: string | null } | null>(null);
  const text = useMemo(() => toText(value), [value]);

  function type(text: string): void {
    const typed = fromText(text);
    const misfit = typed
      ? misfitOf(input, typed)
      : 'Write a number, or lists of equal length such as [[1, 2], [3, 4]].';
    setDraft({ text, misfit });
    if (typed && !misfit) onChange(typed);
  }
  return (
    <div class="input-text">
      <textarea
        class="mono"
        aria-label={`${input.name} as text`}
        aria-invalid={Boolean(draft?.misfit)}
        spellcheck={false}
        rows={Math.min(text.split('\n', 6).length + 1, 6)}
        value={draft?.text ?? text}
        onInput={({ currentTarget }) => type(currentTarget.value)}
        onBlur={() => draft?.misfit || setDraft(null)}
      />
      <p role="status">{draft?.misfit}</p>
    </div>
  );
}

interface Props {
  state: State;
  change: Change;
  snapshot: Snapshot | null;
}

function Gradient({ snapshot, name }: { snapshot: Snapshot; name: string }) {
  const { nodes, output } = snapshot;
  const node = nodes.findIndex((node) => node.name === name && !node.op);
  const gradient = useMemo(() => gradientOf(snapshot, node), [snapshot, node]);
  const refusal = nodes[node]?.refusal;
  const label = `∂${nodes[output].name} / ∂${name}`;
  return (
    <div class="input-gradient" data-gradient={name}>
      {gradient && !refusal ? (
        <Values label={label} of={gradient} hideShape />
      ) : (
        <>
          <div class="tape-values-label">{label}</div>
          <p>{refusal ? `refused: ${refusal.kind}` : 'zero: no path'}</p>
        </>
      )}
    </div>
  );
}

function InputRow({ input, state, change, snapshot }: Props & { input: ProgramInput }) {
  const { name, type } = input;
  const [isText, setIsText] = useState(false);
  const stored = storedFor(state.values, name);
  const value = useMemo(() => valueFor(input, stored), [`${input.shape}`, input.shape === null, type, stored]);
  const isHeld = state.held.includes(name);
  const set = (value: Value) => {
    if (!misfitOf(input, value)) change(({ values }) => ({ values: { ...values, [name]: value } }));
  };
  const toggle = () =>
    change(({ held }) => ({ held: isHeld ? held.filter((other) => other !== name) : [...held, name] }));

  return (
    <li data-input={name}>
      <div class="input-pair">
        <div>
          <label
            class="tape-values-label"
            title={type === 'float' ? `Differentiate by ${name}` : 'Only floats have gradients'}
          >
            <input
              type="checkbox"
              aria-label={`Differentiate by ${name}`}
              checked={type === 'float' && !isHeld}
              disabled={type !== 'float'}
              onChange={toggle}
            />
            {name}{' '}
            <span>
              {value.shape.length > 0 && formatShape(value.shape)} {type !== 'float' && type}
            </span>
          </label>
          <Heatmap
            label={name}
            hideLabel
            data={value.data}
            shape={value.shape}
            step={type === 'float' ? 0.1 : 1}
            onChange={(data) => set({ shape: value.shape, data })}
          />
        </div>
        {snapshot && type === 'float' && !isHeld && <Gradient snapshot={snapshot} name={name} />}
      </div>
      {(value.shape.length > 0 || !input.shape) && (
        <button
          type="button"
          class="input-mode"
          aria-label={`Edit ${name} as text`}
          title="Edit as text"
          aria-pressed={isText}
          onClick={() => setIsText(!isText)}
        >
          [ ]
        </button>
      )}
      {isText && <ValueText input={input} value={value} onChange={set} />}
    </li>
  );
}

export function Inputs({ inputs, ...props }: Props & { inputs: readonly ProgramInput[] }) {
  return (
    <ul class="inputs">
      {inputs.map((input) => (
        <InputRow key={input.name} input={input} {...props} />
      ))}
    </ul>
  );
}

// The program's inputs, to type and to drag, each beside its gradient.
import { useMemo, useState } from 'preact/hooks';
import type { ProgramInput } from 'wengert';
import { derivativeOf } from '../tape/rules';
import type { Snapshot } from '../tape/snapshot';
import { gradientOf } from '../tape/timeline';
import { Values } from '../tape/Values';
import { formatShape, formatTyped } from '../ui/format';
import { Heatmap } from '../ui/Heatmap';
import { Select } from '../ui/Select';
import type { Recording } from './record';
import { bulkOf, type Change, type State, type Value } from './state';
import { fromText, misfitOf, storedFor, toText, valueFor } from './values';

/** Past this many fields in all, the larger inputs are pictures, which are edited as text. */
const MOST_FIELDS = 2000;
/** A canvas can be only so long. */
const LONGEST_DRAWN = 8192;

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

interface Props extends Pick<State, 'values' | 'held'> {
  recording: Recording;
  change: Change;
  snapshot: Snapshot | null;
}

function Gradient({ snapshot, output, name }: { snapshot: Snapshot; output: string; name: string }) {
  const { nodes } = snapshot;
  const node = nodes.findIndex((node) => node.name === name && !node.op);
  const gradient = useMemo(() => gradientOf(snapshot, node), [snapshot, node]);
  const refusal = nodes[node]?.refusal;
  // After `y = z`, the tape knows the output as z.
  const label = derivativeOf({ name: output, value: nodes[snapshot.output].value }, name);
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

function InputRow({
  input,
  isCompact,
  recording,
  values,
  held,
  change,
  snapshot,
}: Props & { input: ProgramInput; isCompact: boolean }) {
  const { name, type } = input;
  const [isText, setIsText] = useState(false);
  const stored = storedFor(values, name);
  const value = useMemo(() => valueFor(input, stored), [`${input.shape}`, input.shape === null, type, stored]);
  const lost = useMemo(
    () => value.data.find((x) => x !== 0 && [0, Infinity].includes(Math.abs(Math.fround(x)))),
    [value],
  );
  const isHeld = held.includes(name);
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
          {value.shape.some((extent) => extent > LONGEST_DRAWN) ? (
            <p class="note">Too long to draw.</p>
          ) : (
            <Heatmap
              compact={isCompact}
              label={name}
              hideLabel
              data={value.data}
              shape={value.shape}
              step={type === 'float' ? 0.1 : 1}
              onChange={(data) => set({ shape: value.shape, data })}
            />
          )}
        </div>
        {snapshot && type === 'float' && !isHeld && (
          <Gradient snapshot={snapshot} output={recording.output} name={name} />
        )}
      </div>
      {lost !== undefined && (
        <p class="note">
          The tape is in float32, where {formatTyped(lost)} is {formatTyped(Math.fround(lost))}.
        </p>
      )}
      {(value.shape.length > 0 || !input.shape) && (
        <button
          type="button"
          class="input-mode"
          aria-label={`Edit ${name} as text`}
          aria-pressed={isText}
          onClick={() => setIsText(!isText)}
        >
          as text
        </button>
      )}
      {isText && <ValueText input={input} value={value} onChange={set} />}
    </li>
  );
}

function OutputChoice({ recording: { names, output }, snapshot, change }: Props) {
  const options = names.includes(output) ? names : [...names, { value: output, label: `${output} (not defined)` }];
  // The last name is stored as "the last", so that a line added to the program becomes the output.
  const choose = (name: string) => change(() => ({ output: name === names.at(-1) ? null : name, step: null }));
  return (
    <div class="output">
      <Select label="Output to differentiate" value={output} options={options} onChange={choose} />
      {snapshot && <Values label={output} of={snapshot.nodes[snapshot.output].value} />}
    </div>
  );
}

export function Inputs(props: Props) {
  const { inputs, names } = props.recording;
  if (!names.length) return null;
  return (
    <section class="card" aria-labelledby="inputs-title">
      <h2 id="inputs-title">
        Inputs <small>Drag a number sideways, or type it.</small>
      </h2>
      <ul class="inputs">
        {inputs.map((input) => (
          <InputRow
            key={input.name}
            input={input}
            isCompact={bulkOf(input.shape ?? []) > MOST_FIELDS / inputs.length}
            {...props}
          />
        ))}
      </ul>
      <OutputChoice {...props} />
    </section>
  );
}

// Explains the stepper's moment, or a leaf that was picked.
import { BackwardPanel } from './BackwardPanel';
import { Bodies } from './Bodies';
import { digitsOfCall, digitsOfSum } from './digits';
import { LocalRule } from './LocalRule';
import { Formula, Part, Sign } from './parts';
import { sizeOf } from './preview';
import { abridged, callOf, expressionOf, labelOf, MOST_SHOWN, resultsOf, showAttribute } from './rules';
import type { Snapshot } from './snapshot';
import { arrivalsAt, gradientOf, type Moment } from './timeline';
import { Values } from './Values';

/** A leaf has no step of its own, and is shown with the whole of its gradient. */
export type Topic = Moment | { phase: 'leaf'; node: number };

interface Props {
  snapshot: Snapshot;
  node: number;
}

const PHASE_NAMES = { start: 'Start', forward: 'Forward', seed: 'Turn round', backward: 'Backward', leaf: 'Leaf' };

export function titleOf({ nodes }: Snapshot, { phase, node }: Topic): [phase: string, subject: string] {
  if (node === null) return [PHASE_NAMES[phase], 'the tape is empty'];
  const { name } = nodes[node];
  if (phase === 'seed') return [PHASE_NAMES[phase], `seed the gradient of ${name}`];
  return [
    PHASE_NAMES[phase],
    phase === 'leaf' ? name : `${resultsOf(nodes, node)} = ${expressionOf(nodes, nodes[node])}`,
  ];
}

function Start({ snapshot: { nodes } }: { snapshot: Snapshot }) {
  const inputs = nodes.filter(({ kind }) => kind === 'input');
  return (
    <Part title="Inputs">
      <Formula>
        {inputs.slice(0, MOST_SHOWN).map(({ name, value }, i) => (
          <Values key={i} label={name} of={value} />
        ))}
        {inputs.length > MOST_SHOWN && <em>and {inputs.length - MOST_SHOWN} more</em>}
      </Formula>
      <p>
        Each step forward runs one operation and writes it on the tape. The backward pass then reads the tape from its
        end.
      </p>
    </Part>
  );
}

function Forward({ snapshot: { nodes }, node }: Props) {
  const { op, inputs, outputs, saved, attributes } = nodes[node];
  const settings = Object.entries(attributes).map(([setting, value]) => `${setting} = ${showAttribute(value)}`);
  const digits = digitsOfCall(nodes, nodes[node]);
  const read = [...new Set(saved)].map((input) => labelOf(nodes[input]));
  return (
    <>
      <Part title="Computed">
        <Formula>
          {callOf(op, inputs.slice(0, MOST_SHOWN)).map((part, i) =>
            typeof part === 'string' ? (
              <Sign key={i}>{part}</Sign>
            ) : (
              <Values key={i} label={nodes[part].name || 'constant'} of={nodes[part].value} digits={digits} />
            ),
          )}
          {inputs.length > MOST_SHOWN && <em>with {inputs.length - MOST_SHOWN} more inputs</em>}
          {outputs.slice(0, MOST_SHOWN).map((output, j) => (
            <div key={output} class="tape-result">
              <Sign>{j ? ',' : '='}</Sign>
              <Values label={nodes[output].name} of={nodes[output].value} />
            </div>
          ))}
          {outputs.length > MOST_SHOWN && <em>and {outputs.length - MOST_SHOWN} more outputs</em>}
        </Formula>
        {settings.length > 0 && <p>With {settings.join(', ')}.</p>}
      </Part>
      <Bodies nodes={nodes} node={node} />
      <LocalRule nodes={nodes} node={node}>
        <p>On the way back it will read {abridged(read, ', ') || 'no value'}.</p>
      </LocalRule>
    </>
  );
}

function Seed({ snapshot: { nodes, seed }, node }: Props) {
  const { name, value } = nodes[node];
  return (
    <Part title="Seed">
      <Formula>
        <Values label={name} of={value} />
        {seed && <Values label={`gradient of ${name}`} of={seed} />}
      </Formula>
      <p>
        {sizeOf(value.shape) === 1
          ? `The backward pass starts from ∂${name} / ∂${name}.`
          : `${name} has several elements, so the gradients are those of their sum, weighted by this seed.`}{' '}
        Each step from here hands a gradient from an operation's output to its inputs.
      </p>
    </Part>
  );
}

function Leaf({ snapshot, node }: Props) {
  const { nodes, output, steps } = snapshot;
  const { name, kind, value, refusal } = nodes[node];
  const arrivals = arrivalsAt(snapshot, node, steps);
  const total = gradientOf(snapshot, node);
  const digits =
    total &&
    digitsOfSum(
      arrivals.map(({ added }) => added),
      total,
    );
  const without =
    kind === 'input' ? `Zero: no path leads from it to ${nodes[output].name}.` : 'None: it is a constant to the tape.';
  return (
    <>
      <Part title="Value">
        <Values label={name} of={value} />
      </Part>
      <Part title="Gradient">
        {refusal || !total ? (
          <p class={refusal ? 'tape-refused' : ''}>{refusal ? `Refused by ${refusal.op}: ${refusal.why}.` : without}</p>
        ) : (
          <Formula>
            {arrivals.length > 1 &&
              arrivals.slice(0, MOST_SHOWN).map(({ from, added }, i) => (
                <>
                  {i > 0 && <Sign>+</Sign>}
                  <Values label={`from ${resultsOf(nodes, from)}`} of={added} digits={digits ?? 3} />
                </>
              ))}
            <div class="tape-result">
              {arrivals.length > 1 && (
                <Sign>{(arrivals.length > MOST_SHOWN ? '+ … ' : '') + (digits ? '=' : '≈')}</Sign>
              )}
              <Values label={`gradient of ${name}`} of={total} />
            </div>
          </Formula>
        )}
      </Part>
    </>
  );
}

export function StepPanel({ snapshot, topic }: { snapshot: Snapshot; topic: Topic }) {
  const [phase, subject] = titleOf(snapshot, topic);
  const line = topic.node !== null && snapshot.nodes[topic.node].source?.line;
  return (
    <div class={`tape-panel is-${topic.phase}`}>
      <div class="tape-title" role="status">
        <strong>{phase}</strong> <span>{subject}</span> {line && <small>line {line}</small>}
      </div>
      {topic.phase === 'start' && <Start snapshot={snapshot} />}
      {topic.phase === 'forward' && <Forward snapshot={snapshot} node={topic.node} />}
      {topic.phase === 'seed' && <Seed snapshot={snapshot} node={topic.node} />}
      {topic.phase === 'backward' && <BackwardPanel snapshot={snapshot} step={topic.step} />}
      {topic.phase === 'leaf' && <Leaf snapshot={snapshot} node={topic.node} />}
    </div>
  );
}

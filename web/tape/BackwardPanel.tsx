// One step of the backward pass: the rule, the gradient that comes in, and what each input is given.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatNumber, formatShape } from '../ui/format';
import { indexAt, isScalar, type Preview, sizeOf } from './preview';
import { clauseFor, labelOf, operandNames, settingsOf, splitAtSymbols } from './rules';
import type { BackwardStep, Share, Snapshot } from './snapshot';
import { arrivalsAt } from './timeline';
import { Values } from './Values';
import { ELEMENTWISE, workOut } from './worked';

/** Past this many, the rest of a step's inputs or of a sum's terms are only counted. */
export const MOST_SHOWN = 8;

export function Part({ title, children }: { title: ComponentChildren; children: ComponentChildren }) {
  return (
    <div class="tape-part">
      <div class="tape-part-title">{title}</div>
      <div class="tape-part-body">{children}</div>
    </div>
  );
}

/** A line of arithmetic, in which tensors stand for their symbols. */
export function Formula({ children }: { children: ComponentChildren }) {
  return <div class="tape-formula">{children}</div>;
}

export const Sign = ({ children }: { children: string }) => (children.trim() ? <span>{children.trim()}</span> : null);

interface Props {
  snapshot: Snapshot;
  step: BackwardStep;
}

function symbolsOf({ snapshot: { nodes }, step }: Props) {
  const node = nodes[step.node];
  const operands = operandNames(node.op, node.inputs.length);
  const named = new Map([['y', node], ...operands.map((symbol, i) => [symbol, nodes[node.inputs[i]]] as const)]);
  const tensors = new Map<string, Preview>([...named].map(([symbol, { value }]) => [symbol, value]));
  return { operands, named, tensors: tensors.set('g', step.cotangent), settings: settingsOf(nodes, node) };
}

function SharePart({ at, share, ...props }: Props & { at: number; share: Share }) {
  const { snapshot, step } = props;
  const { op, rule, inputs, saved, value } = snapshot.nodes[step.node];
  const { name } = snapshot.nodes[inputs[at]];
  const { operands, named, tensors, settings } = symbolsOf(props);
  const [chosen, setChosen] = useState<number | null>(null);
  const pointed =
    chosen ??
    Math.max(
      share.added.values.findIndex((element) => !Number.isFinite(element)),
      0,
    );
  const clause = clauseFor(rule, operands[at]);
  const parts = splitAtSymbols(clause?.formula ?? '');
  const symbol = name.includes('.') ? `d(${name})` : `d${name}`;
  const working = clause?.isEquation ? workOut(op, clause.formula, tensors, settings, share.added, pointed) : null;
  const copies = ELEMENTWISE.has(op) ? sizeOf(value.shape) / sizeOf(share.added.shape) : 1;
  const arrivals = arrivalsAt(snapshot, inputs[at], snapshot.steps);
  const earlier = arrivals[arrivals.findIndex(({ added }) => added === share.added) - 1];
  const nameOf = (symbol: string) => (symbol === 'g' ? symbol : named.get(symbol)?.name || 'constant');
  // A rule in words, or in shorthand, may not name all that it reads, such as an embedding's ids.
  const reads = [...named].flatMap(([symbol, node]) =>
    saved.some((read) => snapshot.nodes[read] === node) ? symbol : [],
  );
  const unnamed =
    clause?.isEquation && parts.includes('g') ? [] : ['g', ...reads].filter((symbol) => !parts.includes(symbol));
  const sum =
    working && `${working.terms.slice(0, MOST_SHOWN).join(' + ')}${working.terms.length > MOST_SHOWN ? ' + …' : ''}`;
  // A large tensor is drawn once, however often the rule names it.
  const isDrawn = (part: string, i: number) =>
    tensors.has(part) && (parts.indexOf(part) === i || isScalar(tensors.get(part) as Preview));

  return (
    <Part
      title={
        <>
          Added to <b>{name}</b>
        </>
      }
    >
      <Formula>
        {clause?.isEquation && <Sign>{`${symbol} =`}</Sign>}
        {clause?.isEquation && copies > 1 && <Sign>sum over copies of</Sign>}
        {parts
          .map((part, i) =>
            isDrawn(part, i) ? `\n${part}\n` : tensors.has(part) ? nameOf(part) : (settings.get(part) ?? part),
          )
          .join('')
          .split('\n')
          .map((part, i) =>
            i % 2 ? (
              <Values
                key={i}
                label={nameOf(part)}
                of={tensors.get(part) as Preview}
                marked={(place) => working?.reads.some((read) => read.get(part) === place) ?? false}
              />
            ) : (
              <Sign key={i}>{part}</Sign>
            ),
          )}
        {clause?.remark && <em>{clause.remark.slice(2)}</em>}
        {unnamed.length > 0 && <em>{clause ? 'reading' : 'from'}</em>}
        {unnamed.map((symbol) => (
          <Values key={symbol} label={nameOf(symbol)} of={tensors.get(symbol) as Preview} />
        ))}
        <div class="tape-result" data-share={name}>
          <Sign>{clause?.isEquation ? '=' : '→'}</Sign>
          <Values
            label={symbol}
            of={share.added}
            marked={(place) => working !== null && place === pointed}
            onPoint={(place) => place !== null && setChosen(place)}
          />
        </div>
      </Formula>
      {sum && (clause?.formula !== 'g' || copies > 1) && (
        <p class="tape-worked">
          {symbol}
          {!isScalar(share.added) && formatShape(indexAt(pointed, share.added.shape))} = {sum} ={' '}
          {formatNumber(share.added.values[pointed])}
        </p>
      )}
      {copies > 1 && (
        <p>
          {name} was broadcast to {formatShape(value.shape)}, so the gradients of its {copies} copies add up.
        </p>
      )}
      {earlier && (
        <>
          <p>{name} is used more than once, so this adds to what it has.</p>
          <Formula>
            <Values label="so far" of={earlier.total} />
            <Sign>+</Sign>
            <Values label={symbol} of={share.added} />
            <div class="tape-result">
              <Sign>=</Sign>
              <Values label={`gradient of ${name}`} of={share.total} />
            </div>
          </Formula>
        </>
      )}
    </Part>
  );
}

export function BackwardPanel(props: Props) {
  const { snapshot, step } = props;
  const { nodes, output } = snapshot;
  const { name, rule, inputs } = nodes[step.node];
  const senders = arrivalsAt(snapshot, step.node, snapshot.steps).map(({ from }) => nodes[from].name);
  const { named, settings } = symbolsOf(props);
  const meanings = [...[...named].map(([symbol, node]) => [symbol, labelOf(node)]), ...settings]
    .filter(([symbol, meaning]) => symbol !== meaning && new RegExp(`\\bd?${symbol}\\b`).test(rule))
    .map(([symbol, meaning]) => `${symbol} is ${meaning}`);
  const origin =
    senders.length > 1
      ? `the sum of ${senders.length} shares, from ${senders.slice(0, MOST_SHOWN).join(', ')}`
      : `from ${senders[0] ?? 'the seed'}`;
  const parts = inputs.flatMap((input, at) => {
    const [share, refusal] = [step.shares[at], step.refusals[at]];
    if (share) return <SharePart key={`${step.node} ${at} ${share.added.shape}`} {...props} at={at} share={share} />;
    if (!refusal) return [];
    return (
      <Part
        key={at}
        title={
          <>
            Added to <b>{nodes[input].name}</b>
          </>
        }
      >
        <p class="tape-refused">Nothing passes: {refusal.why}.</p>
      </Part>
    );
  });

  return (
    <>
      <Part title="Local rule">
        <div class="tape-rule">{rule}</div>
        {meanings.length > 0 && <p>Here {meanings.join(', ')}.</p>}
      </Part>
      <Part title="Incoming gradient">
        <Formula>
          <Values label="g" of={step.cotangent} />
          <em>
            ∂{nodes[output].name} / ∂{name}, {origin}
            {senders.length > MOST_SHOWN && ', …'}
          </em>
        </Formula>
      </Part>
      {parts.slice(0, MOST_SHOWN)}
      {parts.length > MOST_SHOWN && <p>And {parts.length - MOST_SHOWN} more inputs.</p>}
    </>
  );
}

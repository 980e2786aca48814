// One step of the backward pass: the rule, the gradient that comes in, and what each input is given.
import { useMemo, useState } from 'preact/hooks';
import { formatNumber, formatShape } from '../ui/format';
import { Bodies } from './Bodies';
import { digitsOfRule, digitsOfSum } from './digits';
import { LocalRule } from './LocalRule';
import { Formula, Part, Sign } from './parts';
import { indexAt, isScalar, sizeOf } from './preview';
import {
  abridged,
  clauseFor,
  derivativeOf,
  differentialOf,
  MOST_SHOWN,
  omissionsOf,
  resultsOf,
  writeOut,
} from './rules';
import type { BackwardStep, Share, Snapshot } from './snapshot';
import { fillIn, leaveUnfilled, type RuleTensor, type Symbols, symbolsOf } from './symbols';
import { arrivalsAt } from './timeline';
import { Values } from './Values';
import { isElementwise, workOut } from './worked';

interface Props {
  snapshot: Snapshot;
  step: BackwardStep;
}

interface ShareProps extends Props {
  symbols: Symbols;
  /** Which of the step's inputs gets the share. */
  at: number;
  share: Share;
}

/** The rule with its numbers, and the arithmetic of the element that is pointed at. */
function FilledRule({ snapshot: { nodes }, step, symbols, at, share: { added } }: ShareProps) {
  const node = nodes[step.node];
  const { inputs, value } = node;
  const { name } = nodes[inputs[at]];
  const [chosen, setChosen] = useState<number | null>(null);
  const firstFault = added.values.findIndex((element) => !Number.isFinite(element));
  const pointed = chosen ?? Math.max(firstFault, 0);

  const clause = clauseFor(node, at);
  const digits = useMemo(() => (clause ? digitsOfRule(nodes, node, clause, symbols, added) : 3), [added]);
  const { pieces, unnamed } = clause && !digits ? leaveUnfilled(clause, symbols) : fillIn(clause, symbols);
  const copies = isElementwise(node) ? sizeOf(value.shape) / sizeOf(added.shape) : 1;
  const isTrivial = clause?.formula.length === 1 && copies === 1;
  const isExact = !omissionsOf(nodes, node).length;
  const working = clause && isExact && !isTrivial ? workOut(node, clause, symbols, added, pointed) : null;
  const draw = ({ symbol, label, value }: RuleTensor) => (
    <Values
      label={label}
      of={value}
      digits={digits ?? 3}
      marked={(place) => working?.reads.some((read) => read.get(symbol) === place) ?? false}
    />
  );

  return (
    <>
      <Formula>
        {clause?.operand && <Sign>{`${differentialOf(name)} = ${copies > 1 ? 'sum over copies of' : ''}`}</Sign>}
        {pieces.map((piece, i) => (typeof piece === 'string' ? <Sign key={i}>{piece}</Sign> : draw(piece)))}
        {clause?.remark[0] && <em>{writeOut(clause.remark, symbols.spell)}</em>}
        {unnamed.length > 0 && <em>{clause && digits ? 'with' : 'from'}</em>}
        {unnamed.slice(0, MOST_SHOWN).map(draw)}
        {unnamed.length > MOST_SHOWN && <Sign>…</Sign>}
        <div class="tape-result" data-share={name}>
          <Sign>{clause?.operand && isExact && digits ? '=' : '→'}</Sign>
          <Values
            label={differentialOf(name)}
            of={added}
            marked={(place) => working !== null && place === pointed}
            onPoint={(place) => place !== null && setChosen(place)}
          />
        </div>
      </Formula>
      {working?.terms && (
        <p class="tape-worked">
          {differentialOf(name)}
          {!isScalar(added) && formatShape(indexAt(pointed, added.shape))} ={' '}
          {abridged(working.terms, ' + ') || 'nothing'} = {formatNumber(added.values[pointed])}
        </p>
      )}
      {copies > 1 && (
        <p>
          {name} was broadcast to {formatShape(value.shape)}, so the gradients of its {copies} copies add up.
        </p>
      )}
    </>
  );
}

/** Where an input has had a share already, how this one adds to that. */
function RunningTotal({ snapshot, step, at, share }: ShareProps) {
  const input = snapshot.nodes[step.node].inputs[at];
  const { name } = snapshot.nodes[input];
  const arrivals = arrivalsAt(snapshot, input, snapshot.steps);
  const earlier = arrivals[arrivals.findIndex(({ added }) => added === share.added) - 1];
  if (!earlier) return null;
  const digits = digitsOfSum([earlier.total, share.added], share.total);
  return (
    <>
      <p>{name} is used more than once, so this adds to what it has.</p>
      <Formula>
        <Values label="so far" of={earlier.total} digits={digits ?? 3} />
        <Sign>+</Sign>
        <Values label={differentialOf(name)} of={share.added} digits={digits ?? 3} />
        <div class="tape-result">
          <Sign>{digits ? '=' : '≈'}</Sign>
          <Values label={`gradient of ${name}`} of={share.total} />
        </div>
      </Formula>
    </>
  );
}

/** The gradient of one of the step's outputs, and where it comes from. */
function Incoming({ snapshot, step, symbols, at }: Omit<ShareProps, 'share'>) {
  const { nodes, output, steps } = snapshot;
  const node = nodes[step.node].outputs[at];
  const { name } = nodes[node];
  const gradient = symbols.tensors.get(symbols.gradients[at] ?? '');
  if (!gradient) return <p>{name} holds whole numbers, which have no gradient.</p>;
  const senders = arrivalsAt(snapshot, node, steps).map(({ from }) => resultsOf(nodes, from));
  const sum = senders.length > 1 ? `the sum of ${senders.length} shares, ` : '';
  const origin = node === output ? 'the seed' : abridged(senders, ', ');
  return (
    <Formula>
      <Values label={gradient.label} of={gradient.value} />
      <em>
        {derivativeOf(nodes[output], name)}, {origin ? `${sum}from ${origin}` : 'zeros, since no gradient reached it'}
      </em>
    </Formula>
  );
}

export function BackwardPanel({ snapshot, step }: Props) {
  const { nodes } = snapshot;
  const { inputs, outputs } = nodes[step.node];
  const symbols = symbolsOf(nodes, step.node, step.cotangents);
  const parts = inputs.flatMap((input, at) => {
    const [share, refusal] = [step.shares[at], step.refusals[at]];
    if (!share && !refusal) return [];
    const props = share && { snapshot, step, symbols, at, share };
    return (
      <Part key={`${step.node} ${at} ${nodes[input].value.shape}`} title="Added to" name={nodes[input].name}>
        {props && <FilledRule {...props} />}
        {props ? <RunningTotal {...props} /> : <p class="tape-refused">Nothing passes: {refusal?.why}.</p>}
      </Part>
    );
  });

  return (
    <>
      <LocalRule nodes={nodes} node={step.node} />
      <Bodies nodes={nodes} node={step.node} />
      <Part title={outputs.length > 1 ? 'Incoming gradients' : 'Incoming gradient'}>
        {outputs.slice(0, MOST_SHOWN).map((output, at) => (
          <Incoming key={output} snapshot={snapshot} step={step} symbols={symbols} at={at} />
        ))}
        {outputs.length > MOST_SHOWN && <p>And {outputs.length - MOST_SHOWN} more outputs.</p>}
      </Part>
      {parts.slice(0, MOST_SHOWN)}
      {parts.length > MOST_SHOWN && <p>And {parts.length - MOST_SHOWN} more inputs.</p>}
    </>
  );
}

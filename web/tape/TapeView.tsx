// A snapshot of a tape: its graph or its list, the stepper, and the step explained.
import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { formatCount } from '../ui/format';
import { Notice } from '../ui/Notice';
import { WithCode } from '../ui/WithCode';
import { StepPanel, type Topic, titleOf } from './StepPanel';
import { Stepper } from './Stepper';
import type { Scene } from './scene';
import type { Snapshot, Span } from './snapshot';
import { TapeGraph } from './TapeGraph';
import { TapeList } from './TapeList';
import { knownAfter, momentsOf, operationsOf, positionOf } from './timeline';
import { findTroubles, type Trouble } from './trouble';
import './tape.css';
import './panel.css';

export interface TapeViewProps {
  snapshot: Snapshot;
  /** The stepper's place among `momentsOf(snapshot)`, where `null` is the end. Without it, the view keeps its own. */
  position?: number | null;
  onPosition?(position: number | null): void;
  /** Told where in a program's text the node under the pointer, or else the stepper's, comes from. */
  onSource?(span: Span | null): void;
  /** One to light up beside those that the tape shows by itself. */
  trouble?: Trouble;
  /** Shown with the first of the tape's own troubles, for a page that can mend it. */
  remedy?: ComponentChildren;
  /** Lets the left and right keys step while nothing on the page has the focus. For a page with one tape. */
  takesPageKeys?: boolean;
}

const MOST_TROUBLES = 3;

/** A short tape plays slowly enough to read, and a long one ends in time. */
const delayOf = (moments: number): number => Math.max(120, Math.min(1400, 40_000 / moments));

export function TapeView({ snapshot, onPosition, onSource, takesPageKeys, ...props }: TapeViewProps) {
  const { nodes } = snapshot;
  const [view, setView] = useState<'Graph' | 'List'>('Graph');
  const [isTall, setIsTall] = useState(false);
  const [ownPosition, setOwnPosition] = useState<number | null>(null);
  const [isPlaying, setIsPlaying] = useState(false);
  const [picked, setPicked] = useState<{ node: number; at: number } | null>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const [chosenTrouble, setChosenTrouble] = useState(0);

  const moments = useMemo(() => momentsOf(snapshot), [snapshot]);
  const troubles = useMemo(() => findTroubles(snapshot).concat(props.trouble ?? []), [snapshot, props.trouble]);
  const last = moments.length - 1;
  const position = Math.min((props.position === undefined ? ownPosition : props.position) ?? last, last);
  const moment = moments[position];
  const isLeafPicked = picked?.at === position && nodes[picked.node]?.op === '';
  const topic: Topic = isLeafPicked ? { phase: 'leaf', node: picked.node } : moment;
  const trouble = troubles[chosenTrouble] ?? troubles.at(0);

  function move(to: number, keepsPlaying = false): void {
    // The end stays the end when the tape grows.
    const next = to >= last ? null : Math.max(to, 0);
    setOwnPosition(next);
    onPosition?.(next);
    setPicked(null);
    setIsPlaying(keepsPlaying && next !== null);
  }
  const toggle = () => (isPlaying ? setIsPlaying(false) : move(position === last ? 0 : position + 1, true));

  function pick(node: number, phase = moment.phase): void {
    const to = positionOf(moments, nodes[node].outputs[0], phase);
    move(to < 0 ? position : to);
    if (to < 0) setPicked({ node, at: position });
  }

  useEffect(() => {
    if (!isPlaying) return;
    const timer = setTimeout(() => move(position + 1, true), delayOf(last));
    return () => clearTimeout(timer);
  }, [isPlaying, position, last]);

  function onKeyDown(event: KeyboardEvent): void {
    const { key, target } = event;
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const to = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: last }[key];
    const isToggle = key === ' ' && !(target as Element).matches('button:not(.tape-node)');
    if (to === undefined && !isToggle) return;
    event.preventDefault();
    if (to === undefined) toggle();
    else move(to);
  }

  useEffect(() => {
    if (!takesPageKeys) return;
    const listen = (event: KeyboardEvent) =>
      (event.target as Element).matches('body, main') && event.key.startsWith('Arrow') && onKeyDown(event);
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  });

  const source = nodes[hovered ?? topic.node ?? -1]?.source ?? null;
  useEffect(() => onSource?.(source), [source]);

  const known = useMemo(() => knownAfter(snapshot, moments.slice(0, position + 1)), [snapshot, position]);
  const picture = useMemo(() => {
    const current = topic.node === null ? [] : topic.phase === 'seed' ? [topic.node] : nodes[topic.node].outputs;
    const scene: Scene = {
      snapshot,
      moment,
      isAtEnd: position === last,
      known,
      current,
      trouble,
      onPick: pick,
      onHover: setHovered,
    };
    return view === 'Graph' ? <TapeGraph scene={scene} /> : <TapeList scene={scene} />;
  }, [known, topic.node, trouble, view]);
  const count = operationsOf(nodes).length;

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the controls inside it
    <div class={isTall ? 'tape card is-tall' : 'tape card'} onKeyDown={onKeyDown}>
      <div class="tape-bar">
        {(['Graph', 'List'] as const).map((name) => (
          <button
            key={name}
            type="button"
            class="button small"
            aria-pressed={view === name}
            onClick={() => setView(name)}
          >
            {name}
          </button>
        ))}
        <button type="button" class="button small" aria-pressed={isTall} onClick={() => setIsTall(!isTall)}>
          Taller
        </button>
        <span class="tape-size">
          {formatCount(count)} {count === 1 ? 'operation' : 'operations'}
        </span>
        <span class="tape-key">
          value <span class="tape-gradient">gradient</span>
        </span>
      </div>
      {troubles.slice(0, MOST_TROUBLES).map(({ kind, explanation, advice, culprits: [culprit], phase }, i) => (
        <Notice key={i} tone="warning">
          <strong>{kind}.</strong> <WithCode>{explanation}</WithCode>{' '}
          {culprit !== undefined && (
            <button
              type="button"
              class="tape-link"
              onClick={() => {
                setChosenTrouble(i);
                pick(culprit, phase);
              }}
            >
              Show {nodes[culprit].op || nodes[culprit].name || 'it'}
              {nodes[culprit].source && ` on line ${nodes[culprit].source.line}`}
            </button>
          )}
          {advice && (
            <p class="tape-advice">
              <WithCode>{advice}</WithCode>
            </p>
          )}
          {advice && i === 0 && props.remedy}
        </Notice>
      ))}
      {troubles.length > MOST_TROUBLES && <Notice tone="warning">And {troubles.length - MOST_TROUBLES} more.</Notice>}
      {!snapshot.seed && (
        <Notice>
          There is no backward pass: no recorded operation leads to {nodes[snapshot.output].name || 'the output'}.
        </Notice>
      )}
      {picture}
      <Stepper
        moments={moments}
        position={position}
        description={titleOf(snapshot, moment).join(': ')}
        isPlaying={isPlaying}
        onMove={move}
        onToggle={toggle}
      />
      <StepPanel snapshot={snapshot} topic={topic} />
    </div>
  );
}

// The stepper's course: the inputs, each operation forward, the seed, and each step backward.
import type { Preview } from './preview';
import type { BackwardStep, Share, Snapshot, TapeNode } from './snapshot';

export type Moment =
  | { phase: 'start'; node: null }
  | { phase: 'forward'; node: number }
  | { phase: 'seed'; node: number }
  | { phase: 'backward'; node: number; step: BackwardStep };

/** The nodes that stand for the tape's operations. */
export const operationsOf = (nodes: readonly TapeNode[]): number[] =>
  nodes.flatMap(({ op, outputs }, node) => (op && node === outputs[0] ? node : []));

export function momentsOf({ nodes, output, seed, steps }: Snapshot): Moment[] {
  return [
    { phase: 'start', node: null },
    ...operationsOf(nodes).map((node): Moment => ({ phase: 'forward', node })),
    ...(seed ? [{ phase: 'seed', node: output } as const] : []),
    ...steps.map((step): Moment => ({ phase: 'backward', node: step.node, step })),
  ];
}

/** What is known of a node at some moment. */
export interface Known {
  hasValue: boolean;
  gradient: Preview | null;
}

/** What is known of each node once `past` has happened. */
export function knownAfter({ nodes, seed }: Snapshot, past: readonly Moment[]): Known[] {
  const known = nodes.map(({ kind }): Known => ({ hasValue: kind !== 'operation', gradient: null }));
  for (const moment of past) {
    if (moment.phase === 'forward') for (const output of nodes[moment.node].outputs) known[output].hasValue = true;
    if (moment.phase === 'seed') known[moment.node].gradient = seed;
    if (moment.phase !== 'backward') continue;
    for (const [i, share] of moment.step.shares.entries())
      if (share) known[nodes[moment.node].inputs[i]].gradient = share.total;
  }
  return known;
}

export interface Arrival extends Share {
  /** The user of the node that sent it. */
  from: number;
}

/** The shares that `steps` add to a node's gradient, in order. */
export function arrivalsAt({ nodes }: Snapshot, node: number, steps: readonly BackwardStep[]): Arrival[] {
  return steps.flatMap(({ node: from, shares }) =>
    shares.flatMap((share, i) => (share && nodes[from].inputs[i] === node ? [{ ...share, from }] : [])),
  );
}

/** The position of an operation's step in one pass, or else in the other; -1 for a leaf. */
export function positionOf(moments: readonly Moment[], node: number, phase: Moment['phase']): number {
  const find = (wanted: Moment['phase']) =>
    moments.findIndex((moment) => moment.node === node && moment.phase === wanted);
  const backward = phase === 'backward' || phase === 'seed' ? find('backward') : -1;
  return backward >= 0 ? backward : find('forward');
}

/**
 * The position of the innermost operation at a place in the text, or else of the last on that line, in the pass that
 * `position` is in; -1 if there is none.
 */
export function positionAt(snapshot: Snapshot, line: number, column: number, position: number | null): number {
  const onLine = operationsOf(snapshot.nodes).flatMap((node) => {
    const { source } = snapshot.nodes[node];
    return source?.line === line ? [{ node, ...source }] : [];
  });
  // An operation's operands come before it on the tape.
  const found = onLine.find((span) => span.column <= column && column <= span.endColumn) ?? onLine.at(-1);
  const moments = momentsOf(snapshot);
  const { phase } = moments[position ?? Infinity] ?? moments.at(-1);
  return found ? positionOf(moments, found.node, phase) : -1;
}

/** A node's gradient at the end of the backward pass, if anything reached it. */
export const gradientOf = (snapshot: Snapshot, node: number): Preview | null =>
  node === snapshot.output ? snapshot.seed : (arrivalsAt(snapshot, node, snapshot.steps).at(-1)?.total ?? null);

// What the graph and the list both show, and how both mark a node.
import type { Snapshot } from './snapshot';
import type { Known, Moment } from './timeline';
import type { Trouble } from './trouble';

export interface Scene {
  snapshot: Snapshot;
  moment: Moment;
  isAtEnd: boolean;
  known: Known[];
  /** The nodes that the panel speaks of. */
  current: readonly number[];
  trouble: Trouble | undefined;
  onPick(node: number): void;
  onHover(node: number | null): void;
}

/** A node's state, as CSS classes. */
export function classesOf({ snapshot, moment, known, current, trouble }: Scene, node: number): string {
  const { kind, outputs } = snapshot.nodes[node];
  const states = {
    [`is-${kind}`]: true,
    'is-pending': !known[node].hasValue,
    'has-gradient': known[node].gradient !== null,
    'has-body': snapshot.nodes[outputs[0]].bodies.length > 0,
    'is-current': current.includes(node),
    'is-backward': moment.phase === 'seed' || moment.phase === 'backward',
    'is-on-path': trouble?.path.has(node),
    'is-culprit': trouble?.culprits.includes(node),
  };
  return Object.keys(states)
    .filter((name) => states[name])
    .join(' ');
}

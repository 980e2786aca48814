// Finds the node to blame for a refused gradient or a NaN, and the path that leads there.
import type { Preview } from './preview';
import type { BackwardStep, Snapshot } from './snapshot';
import { arrivalsAt, gradientOf } from './timeline';

export interface Trouble {
  /** A refusal's kind, or else 'NaN' or 'Infinity'. */
  kind: string;
  explanation: string;
  culprits: number[];
  /** The pass in which the first culprit does the harm. */
  phase: 'forward' | 'backward';
  path: Set<number>;
}

/** `starts`, and every node that is computed from them. */
function descendants({ nodes }: Snapshot, starts: number[]): Set<number> {
  const found = new Set(starts);
  for (const [node, { inputs }] of nodes.entries()) if (inputs.some((input) => found.has(input))) found.add(node);
  return found;
}

/** `ends`, and every node that they are computed from. */
function ancestors({ nodes }: Snapshot, ends: number[]): Set<number> {
  const found = new Set(ends);
  for (const node of found) for (const input of nodes[node].inputs) found.add(input);
  return found;
}

function between(snapshot: Snapshot, starts: number[], ends: number[]): number[] {
  const before = ancestors(snapshot, ends);
  return [...descendants(snapshot, starts)].filter((node) => before.has(node));
}

/** A trouble that the tape does not know of, laid at a leaf that has a name. */
export function blameLeaf(snapshot: Snapshot, name: string, kind: string, explanation: string): Trouble {
  const culprits = snapshot.nodes.flatMap((leaf, node) => (leaf.name === name && !leaf.op ? [node] : []));
  return {
    kind,
    explanation,
    culprits,
    phase: 'backward',
    path: new Set(between(snapshot, culprits, [snapshot.output])),
  };
}

function traceRefusal(snapshot: Snapshot, asked: number): Trouble[] {
  const { nodes, output } = snapshot;
  const { name, kind, refusal } = nodes[asked];
  if (kind !== 'input' || !refusal) return [];
  const onTheWay = between(snapshot, [asked], [output]);
  // The same op may let one operand's gradient through and stop another's. Only what it stops shares the refusal.
  const isStopped = (input: number) => onTheWay.includes(input) && nodes[input].refusal?.op === refusal.op;
  const passedOn = new Map(snapshot.steps.map(({ node, refusals }) => [node, refusals]));
  const culprits = onTheWay.filter(
    (node) =>
      nodes[node].op === refusal.op &&
      nodes[node].inputs.some((input, i) => isStopped(input) && passedOn.get(nodes[node].outputs[0])?.[i] !== null),
  );
  const how = refusal.kind === 'NoGradient' ? 'Every path' : 'A path';
  return [
    {
      kind: refusal.kind,
      explanation: `The gradient of ${name} is refused. ${how} from ${name} to ${nodes[output].name} is blocked, here by ${refusal.op}: ${refusal.why}.`,
      culprits,
      phase: 'backward',
      path: new Set([...between(snapshot, [asked], culprits), ...between(snapshot, culprits, [output])]),
    },
  ];
}

const FAULTS = [
  { kind: 'NaN', noun: 'a NaN', isIn: ({ nans }: Preview) => nans > 0 },
  { kind: 'Infinity', noun: 'an infinity', isIn: ({ infinities }: Preview) => infinities > 0 },
];

type Fault = (typeof FAULTS)[number];
type Phase = Trouble['phase'];

/** Follows a fault upstream, from a node's value or gradient, to the first place that was not handed one. */
function traceFault(snapshot: Snapshot, { kind, noun, isIn }: Fault, seenAt: number, seenIn: Phase): Trouble {
  const { nodes, steps } = snapshot;
  const path = new Set<number>();
  const faultyValue = (among: number[]) => among.find((node) => isIn(nodes[node].value));
  const blame = (node: number, phase: Phase, cause: string): Trouble => {
    const symptom = `The ${seenIn === 'forward' ? 'value' : 'gradient'} of ${nodes[seenAt].name || 'a constant'} holds ${noun}.`;
    return { kind, explanation: `${symptom} ${cause}`, culprits: [node], phase, path };
  };

  let [node, via] = [seenAt, ''];
  for (let inGradient = seenIn === 'backward'; inGradient; ) {
    path.add(node);
    const from = arrivalsAt(snapshot, node, steps).find(({ added }) => isIn(added))?.from;
    if (from === undefined)
      return blame(node, 'backward', `It was made by adding up the gradient of ${nodes[node].name}.`);
    const { saved, inputs, outputs } = nodes[from];
    const { cotangents } = steps.find((step) => step.node === from) as BackwardStep;
    const handed = cotangents.findIndex(isIn);
    node = outputs[Math.max(handed, 0)];
    path.add(node);
    if (handed >= 0) continue;
    const read = faultyValue([...saved, ...outputs, ...inputs]);
    if (read === undefined) {
      const source = cotangents.some(({ infinities }) => infinities)
        ? 'an infinite gradient that came in'
        : 'values that held none';
      return blame(from, 'backward', `The rule of ${nodes[from].op} made it in the backward pass, from ${source}.`);
    }
    via = ` The rule of ${nodes[from].op} read it on the way back. Masking a result does not keep it out of the gradient: mask the op's input.`;
    [node, inGradient] = [read, false];
  }
  for (let next: number | undefined = node; next !== undefined; next = faultyValue(nodes[node].inputs)) {
    node = next;
    path.add(node);
  }
  const { op, name } = nodes[node];
  const cause = op
    ? `It was made by ${op} in the forward pass, from operands that held none.`
    : `It came onto the tape in ${name || 'a constant'}.`;
  return blame(node, 'forward', cause + via);
}

/** The worst symptom only. An infinity that reaches no result is no fault: attention masks with them. */
function findFault(snapshot: Snapshot): Trouble[] {
  const { nodes, output } = snapshot;
  for (const fault of FAULTS) {
    if (fault.isIn(nodes[output].value)) return [traceFault(snapshot, fault, output, 'forward')];
    const spoilt = nodes.findIndex(({ kind }, node) => {
      const gradient = kind === 'input' && gradientOf(snapshot, node);
      return gradient && fault.isIn(gradient);
    });
    if (spoilt >= 0) return [traceFault(snapshot, fault, spoilt, 'backward')];
  }
  const stray = nodes.findIndex(({ value }) => value.nans > 0);
  return stray < 0 ? [] : [traceFault(snapshot, FAULTS[0], stray, 'forward')];
}

/** A NaN is often made from an infinity, as in 0 * log(0), and then the op that made the infinity is the one to mend. */
function withInfinityBehind(snapshot: Snapshot, trouble: Trouble): Trouble[] {
  const [, infinity] = FAULTS;
  const { nodes, output } = snapshot;
  const [culprit] = trouble.culprits;
  const source = [...nodes[culprit].inputs, output].find((node) => infinity.isIn(nodes[node].value));
  const isBehind = trouble.kind === 'NaN' && source !== undefined;
  return isBehind ? [trouble, traceFault(snapshot, infinity, source, 'forward')] : [trouble];
}

export function findTroubles(snapshot: Snapshot): Trouble[] {
  const faults = findFault(snapshot).flatMap((trouble) => withInfinityBehind(snapshot, trouble));
  return [...faults, ...snapshot.nodes.flatMap((_, node) => traceRefusal(snapshot, node))];
}

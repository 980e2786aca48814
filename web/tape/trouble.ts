// Finds the node to blame for a refused gradient or a NaN, and the path that leads there.
import { adviceOnFault, adviceOnRefusal, domainOf } from './advice';
import type { Preview } from './preview';
import type { BackwardStep, Snapshot } from './snapshot';
import { arrivalsAt, gradientOf } from './timeline';

export interface Trouble {
  /** A refusal's kind, or else 'NaN' or 'Infinity'. */
  kind: string;
  /** In this and the advice, code stands between backticks. */
  explanation: string;
  advice?: string;
  culprits: number[];
  /** The pass in which the first culprit does the harm. */
  phase: 'forward' | 'backward';
  path: Set<number>;
}

/** `starts`, and every node that is computed from them. */
export function descendants({ nodes }: Snapshot, starts: number[]): Set<number> {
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
      advice: adviceOnRefusal(refusal),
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

/**
 * Follows a fault upstream, from a node's value or gradient, to the first place that was not handed one. A NaN is often
 * made from an infinity, as in 0 * log(0), and then the op that made the infinity is the one to mend.
 */
function traceFault(snapshot: Snapshot, seen: Fault, seenAt: number, seenIn: Phase): Trouble {
  const { nodes, steps } = snapshot;
  const [, infinity] = FAULTS;
  const path = new Set<number>();
  const symptom = `The ${seenIn === 'forward' ? 'value' : 'gradient'} of ${nodes[seenAt].name || 'a constant'} holds ${seen.noun}.`;
  let [fault, sequel] = [seen, ''];
  function blame(node: number, phase: Phase, cause: string, advice = adviceOnFault(nodes, nodes[node])): Trouble {
    return {
      kind: seen.kind,
      explanation: `${symptom} It starts ${cause}.${sequel}`,
      advice,
      culprits: [node],
      phase,
      path,
    };
  }

  /** The place of the tensor that handed `maker` the fault, or else an infinity to make it from; -1 if none did. */
  function handedBy(tensors: Preview[], maker: string): number {
    const same = tensors.findIndex(fault.isIn);
    const behind = tensors.findIndex(infinity.isIn);
    if (same >= 0 || behind < 0) return same;
    [fault, sequel] = [infinity, ` The infinity turns into a NaN later, in ${maker}.`];
    return behind;
  }

  function fromValue(node: number): Trouble {
    path.add(node);
    const { op, name, inputs } = nodes[node];
    if (!op) return blame(node, 'forward', `as ${fault.noun} in ${name || 'a constant'}`);
    const operands = inputs.map((input) => nodes[input].value);
    const at = handedBy(operands, op);
    return at < 0
      ? blame(node, 'forward', `at ${op}, which makes ${fault.noun} from finite operands`)
      : fromValue(inputs[at]);
  }

  function fromGradient(node: number): Trouble {
    path.add(node);
    const arrivals = arrivalsAt(snapshot, node, steps);
    const sum = `the sum of the shares of ${nodes[node].name}`;
    const shares = arrivals.map(({ added }) => added);
    const from = arrivals[handedBy(shares, sum)]?.from;
    if (from === undefined) return blame(node, 'backward', `in ${sum}`, 'They are too large: scale the output down.');

    const { op, saved, outputs } = nodes[from];
    const { cotangents } = steps.find((step) => step.node === from) as BackwardStep;
    const at = handedBy([...cotangents, ...saved.map((read) => nodes[read].value)], 'the backward pass');
    if (at >= 0 && at < outputs.length) return fromGradient(outputs[at]);
    path.add(from);
    if (at >= 0) return fromValue(saved[at - outputs.length]);
    const how = domainOf(op)
      ? 'whose slope does not come out finite here'
      : `whose rule makes ${fault.noun} from finite numbers`;
    return blame(from, 'backward', `at ${op}, ${how}`);
  }

  return seenIn === 'forward' ? fromValue(seenAt) : fromGradient(seenAt);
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

export const findTroubles = (snapshot: Snapshot): Trouble[] => [
  ...findFault(snapshot),
  ...snapshot.nodes.flatMap((_, node) => traceRefusal(snapshot, node)),
];

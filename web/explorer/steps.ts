// Between the stepper's position and the `step` of a link. A link counts tensors where the stepper counts operations,
// and must go on doing so for stored links to open where they did.
import type { Snapshot } from '../tape/snapshot';
import { gradientOf, type Moment, momentsOf } from '../tape/timeline';

/** How many steps of a link a moment is: one for each output that it makes, or whose gradient it hands on. */
function lengthOf(snapshot: Snapshot, { phase, node }: Moment): number {
  if (node === null || phase === 'seed') return 1;
  const { op, inputs, outputs, value } = snapshot.nodes[node];
  if (outputs.length === 1) return 1;
  if (phase === 'backward') return outputs.filter((output) => gradientOf(snapshot, output)).length;
  // Where topk leaves some out, the order of all the elements counts too.
  return outputs.length + Number(op === 'topk' && `${value.shape}` !== `${snapshot.nodes[inputs[0]].value.shape}`);
}

export function stepAt(snapshot: Snapshot, position: number | null): number | null {
  if (position === null) return null;
  return momentsOf(snapshot)
    .slice(0, position)
    .reduce((step, moment) => step + lengthOf(snapshot, moment), 0);
}

export function positionOfStep(snapshot: Snapshot, step: number | null): number | null {
  if (step === null) return null;
  let end = 0;
  for (const [position, moment] of momentsOf(snapshot).entries()) {
    end += lengthOf(snapshot, moment);
    if (step < end) return position;
  }
  return null;
}

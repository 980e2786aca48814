// A tape and its backward pass as plain data, which can be made in a worker and shown on a page.
import * as wg from 'wengert';
import { checkLimit } from '../sandbox/limits';
import { subscript } from '../ui/format';
import { type Body, bodiesOf } from './body';
import { type Preview, previewOf } from './preview';
import { labelOf } from './rules';

export type Span = wg.Source;

export type Refusal = Pick<wg.VjpRefusal, 'kind' | 'op' | 'why' | 'message'>;

/**
 * One tensor, and the operation that made it. Nodes name each other by their places in `Snapshot.nodes`. The outputs of
 * one operation stand side by side there, and the first of them stands for the operation.
 */
export interface TapeNode extends Pick<wg.Operation, 'class' | 'operands' | 'attributes' | 'clauses' | 'source'> {
  /** Its own name, or else one such as v₃. */
  name: string;
  /** An input requires a gradient and a constant does not. A literal is a constant scalar with no name. */
  kind: 'input' | 'constant' | 'literal' | 'operation';
  /** The op's name; empty for a leaf. */
  op: string;
  inputs: number[];
  /** All that its operation gave, itself included. A leaf has only itself. */
  outputs: number[];
  /** The nodes whose values the rule reads. */
  saved: number[];
  /** The functions that its operation calls. Only the first of the outputs has them. */
  bodies: Body[];
  value: Preview;
  /** Why its gradient is refused, if it is. */
  refusal: Refusal | null;
}

/** What one step adds to the gradient of one input. */
export interface Share {
  added: Preview;
  /** That input's gradient so far, this share included. */
  total: Preview;
}

export interface BackwardStep {
  node: number;
  /** One for each output: zeros where nothing reached it. */
  cotangents: Preview[];
  /** One for each input, and `null` where nothing is added. */
  shares: (Share | null)[];
  refusals: (Refusal | null)[];
}

export interface Snapshot {
  /** Inputs come before their users. */
  nodes: TapeNode[];
  output: number;
  /** The output's own gradient; `null` if the output depends on no input, and so has no backward pass. */
  seed: Preview | null;
  steps: BackwardStep[];
}

export interface SnapshotOptions {
  /** Names for tensors, such as `model.parameters()` or what a program's `run` gave. The first name of a tensor wins. */
  names?: Record<string, wg.Tensor>;
  /** The cotangent of the output: ones, unless it is given. */
  seed?: wg.Tensor | number;
}

export const MOST_OPERATIONS = 1000;
const MOST_OPERANDS = 3000;
const MOST_RESULTS = 2000;

/** How many numbers a snapshot holds, roughly, however large the tensors are. */
const MOST_VALUES = 400_000;

const plainRefusal = ({ kind, op, why, message }: wg.VjpRefusal): Refusal => ({ kind, op, why, message });

/** In a program, one name may stand for all that `sort` or `split` gave. */
function keysOf([name, named]: [string, object]): [number, string][] {
  if (named instanceof wg.Tensor) return [[named.key, name]];
  return Object.entries(named).map(([part, { key }]) => [
    key,
    name + (Array.isArray(named) ? `[${part}]` : `.${part}`),
  ]);
}

/** What `fn` gives, or the refusal that it throws. */
export function orRefusal<T>(fn: () => T): T | wg.VjpRefusal {
  try {
    return fn();
  } catch (error) {
    if (error instanceof wg.VjpRefusal) return error;
    throw error;
  }
}

/**
 * Runs the backward pass of `output`, and writes it down with the tape. The tape stays as it is. Take it before an
 * optimizer's step, while the parameters in `names` are still those on the tape. A tape of more than `MOST_OPERATIONS`
 * is refused with `Limit`.
 */
export function takeSnapshot(
  tape: wg.Tape,
  output: wg.Tensor,
  { names = {}, seed = 1 }: SnapshotOptions = {},
): Snapshot {
  return wg.scope(() => {
    const operations = tape.operations();
    const operands = operations.reduce((count, { inputs }) => count + inputs.length, 0);
    const results = operations.reduce((count, { outputs }) => count + outputs.length, 0);
    checkLimit('tape', operations.length, 'operations', MOST_OPERATIONS);
    checkLimit('tape', operands, 'operands', MOST_OPERANDS);
    checkLimit('tape', results, 'results', MOST_RESULTS);
    // A result has a value and a cotangent, and each operand a share and a total.
    const previews = 2 * (results + operands) + 1;
    const preview = (tensor: wg.Tensor) => previewOf(tensor, Math.min(1024, Math.ceil(MOST_VALUES / previews)));
    const nameByKey = new Map(Object.entries(names).flatMap(keysOf).reverse());

    const gradients = orRefusal(() => tape.backward(output, { seed }));
    const hasBackward = gradients instanceof wg.GradientMap;
    const nodes: TapeNode[] = [];
    const places = new Map<number, number>();
    let unnamed = 0;
    function freshName(letter: string): string {
      const name = letter + subscript(++unnamed);
      return Object.hasOwn(names, name) ? freshName(letter) : name;
    }

    function add(tensors: wg.Tensor[], operation?: wg.Operation): number {
      const inputs = operation?.inputs.map(placeOf) ?? [];
      const outputs = tensors.map((_, j) => nodes.length + j);
      for (const [j, { key }] of tensors.entries()) places.set(key, outputs[j]);
      const making = {
        op: operation?.op ?? '',
        class: operation?.class ?? '',
        inputs,
        operands: operation?.operands ?? [],
        outputs,
        saved: operation?.saved.map(placeOf) ?? [],
        attributes: operation?.attributes ?? {},
        clauses: operation?.clauses ?? [],
        source: operation?.source ?? null,
      };
      for (const tensor of tensors) {
        const name = nameByKey.get(tensor.key) ?? tensor.name;
        const leaf = tensor.requiresGrad ? 'input' : name === null && tensor.ndim === 0 ? 'literal' : 'constant';
        const kind = operation ? 'operation' : leaf;
        const gradient = hasBackward && tensor.requiresGrad && orRefusal(() => gradients.get(tensor));
        nodes.push({
          ...making,
          name: name ?? (kind === 'literal' ? '' : freshName(kind === 'constant' ? 'c' : 'v')),
          kind,
          bodies: [],
          value: preview(tensor),
          refusal: gradient instanceof wg.VjpRefusal ? plainRefusal(gradient) : null,
        });
      }
      return outputs[0];
    }
    const placeOf = (tensor: wg.Tensor): number => places.get(tensor.key) ?? add([tensor]);

    for (const operation of operations) {
      const place = add(operation.outputs, operation);
      const [inputs, outputs] = [nodes[place].inputs, nodes[place].outputs].map((list) =>
        list.map((at) => labelOf(nodes[at])),
      );
      nodes[place].bodies = bodiesOf(operation, inputs, outputs, (name) => Object.hasOwn(names, name));
      if (operation.op !== 'assign' || operation.class === 'custom') continue;
      // A parameter keeps its key when it is written, and from here on has the new value.
      places.set(operation.inputs[1].key, place);
      nodes[place].name = `${inputs[1]}′`;
    }
    const snapshot: Snapshot = { nodes, output: placeOf(output), seed: null, steps: [] };
    // An input that is itself the output has a gradient, although no operation leads there.
    if (hasBackward || output.requiresGrad)
      snapshot.seed = preview(typeof seed === 'number' ? wg.full(output.shape, seed) : seed);
    if (!hasBackward) return snapshot;

    const totals = new Map<number, wg.Tensor>();
    for (const { operation, cotangents, contributions, refusals } of tape.steps(output, { seed })) {
      const node = placeOf(operation.output);
      const shares = contributions.map((contribution, i) => {
        if (!contribution) return null;
        const input = nodes[node].inputs[i];
        const total = totals.get(input)?.add(contribution);
        totals.set(input, total ?? contribution);
        const added = preview(contribution);
        return { added, total: total ? preview(total) : added };
      });
      snapshot.steps.push({
        node,
        cotangents: cotangents.map(preview),
        shares,
        refusals: refusals.map((refusal) => refusal && plainRefusal(refusal)),
      });
    }
    return snapshot;
  });
}

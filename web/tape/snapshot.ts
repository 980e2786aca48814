// A tape and its backward pass as plain data, which can be made in a worker and shown on a page.
import * as wg from 'wengert';
import { checkLimit } from '../sandbox/limits';
import { type Preview, previewOf } from './preview';

export type Span = wg.Source;

export type Refusal = Pick<wg.VjpRefusal, 'kind' | 'op' | 'why' | 'message'>;

/** One tensor, and the operation that made it. Nodes name each other by their places in `Snapshot.nodes`. */
export interface TapeNode {
  /** Its own name, or else one such as v₃. */
  name: string;
  /** An input requires a gradient and a constant does not. A literal is a constant scalar with no name. */
  kind: 'input' | 'constant' | 'literal' | 'operation';
  /** The op's name; empty for a leaf. */
  op: string;
  inputs: number[];
  /** The nodes whose values the rule reads. */
  saved: number[];
  attributes: wg.Operation['attributes'];
  rule: string;
  source: Span | null;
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
  cotangent: Preview;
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

/** How many numbers a snapshot holds, roughly, however large the tensors are. */
const MOST_VALUES = 400_000;

const subscript = (n: number): string => String(n).replace(/\d/g, (digit) => '₀₁₂₃₄₅₆₇₈₉'[Number(digit)]);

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
    checkLimit('tape', operations.length, 'operations', MOST_OPERATIONS);
    checkLimit('tape', operands, 'operands', MOST_OPERANDS);
    // An operation has a value and a cotangent, and each operand a share and a total.
    const previews = 2 * (operations.length + operands) + 1;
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

    function add(tensor: wg.Tensor, operation?: wg.Operation): number {
      const inputs = operation?.inputs.map(placeOf) ?? [];
      const name = nameByKey.get(tensor.key) ?? tensor.name;
      const leaf = tensor.requiresGrad ? 'input' : name === null && tensor.ndim === 0 ? 'literal' : 'constant';
      const kind = operation ? 'operation' : leaf;
      const gradient = hasBackward && tensor.requiresGrad && orRefusal(() => gradients.get(tensor));
      const place = nodes.length;
      places.set(tensor.key, place);
      nodes.push({
        name: name ?? (kind === 'literal' ? '' : freshName(kind === 'constant' ? 'c' : 'v')),
        kind,
        op: operation?.op ?? '',
        inputs,
        saved: operation?.saved.map(placeOf) ?? [],
        attributes: operation?.attributes ?? {},
        rule: operation?.rule ?? '',
        source: operation?.source ?? null,
        value: preview(tensor),
        refusal: gradient instanceof wg.VjpRefusal ? plainRefusal(gradient) : null,
      });
      return place;
    }
    const placeOf = (tensor: wg.Tensor): number => places.get(tensor.key) ?? add(tensor);

    for (const operation of operations) add(operation.output, operation);
    const snapshot: Snapshot = { nodes, output: placeOf(output), seed: null, steps: [] };
    // An input that is itself the output has a gradient, although no operation leads there.
    if (hasBackward || output.requiresGrad)
      snapshot.seed = preview(typeof seed === 'number' ? wg.full(output.shape, seed) : seed);
    if (!hasBackward) return snapshot;

    const totals = new Map<number, wg.Tensor>();
    for (const { operation, cotangent, contributions, refusals } of tape.steps(output, { seed })) {
      const shares = contributions.map((contribution, i) => {
        if (!contribution) return null;
        const { key } = operation.inputs[i];
        const total = totals.get(key)?.add(contribution);
        totals.set(key, total ?? contribution);
        const added = preview(contribution);
        return { added, total: total ? preview(total) : added };
      });
      snapshot.steps.push({
        node: placeOf(operation.output),
        cotangent: preview(cotangent),
        shares,
        refusals: refusals.map((refusal) => refusal && plainRefusal(refusal)),
      });
    }
    return snapshot;
  });
}

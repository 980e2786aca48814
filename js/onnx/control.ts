// If, Loop and Scan. What is known while tracing is decided then, and the rest by the engine's control flow.
import { fail, WengertError } from '../base/errors.js';
import { cond, scan, whileLoop } from '../compile/control.js';
import { within } from '../memory/scopes.js';
import { movedim, stack } from '../ops/all.js';
import { tensor } from '../tensor/from-data.js';
import type { Tensor } from '../tensor/tensor.js';
import type { NodeProto } from './model.js';
import { BOOL, INT64 } from './model.js';
import { isKnown, Node, type NodeDefinition } from './operator.js';
import type { Binder, Context, Runner, Step } from './steps.js';

/** A count that has saturated, and so stands for no limit. */
const ENDLESS = 2 ** 31 - 1;
/** A loop that the host drives may have no end. */
const MAX_HOST_STEPS = 2 ** 20;

type Inputs = (Tensor | undefined)[];
/** Binds the subgraph that is the attribute of this name. */
type Subgraph = (name: string, types: readonly (number | undefined)[]) => [Runner, types: number[]];
type Control = (node: Node, subgraph: Subgraph) => { types: number[]; run: Step['run'] };

const int = (value: number) => tensor(value, { dtype: 'int32' });

/** What `trace` gives, or the error if it needs values, or shapes, that it cannot have. */
function attempt<T>(trace: () => T): T | WengertError {
  try {
    return within('onnx', trace);
  } catch (error) {
    if (error instanceof WengertError && /^(Trace|Shape|Index)$/.test(error.kind)) return error;
    throw error;
  }
}

const bindIf: Control = (node, subgraph) => {
  const [[ifTrue, types], [ifFalse, others]] = [subgraph('then_branch', []), subgraph('else_branch', [])];
  if (node.types[0] !== BOOL) node.refuse('needs a bool for its condition');
  if (types.length !== others.length) node.refuse('has branches that give different numbers of values');
  const run = (inputs: Inputs, context: Context) => {
    const choice = inputs[0] as Tensor;
    if (isKnown(choice)) return (choice.item() ? ifTrue : ifFalse)([], context);
    const branches = [ifFalse, ifTrue].map((branch) => () => branch([], context));
    const both = attempt(() => cond(choice, branches[1], branches[0]));
    if (!(both instanceof WengertError)) return both;
    // A branch may be meant for inputs of another shape. Then the other runs, and an index fails if that was wrong.
    if (both.kind === 'Trace') throw both;
    const alone = branches.map(attempt);
    const fits = alone.findIndex(Array.isArray);
    if (fits < 0 || !/Shape|Index/.test((alone[1 - fits] as WengertError).kind)) throw both;
    const index = (fits ? choice.logicalNot() : choice).to('int32').reshape([1]);
    return (alone[fits] as Tensor[]).map((x) => x.unsqueeze(0).indexSelect(0, index).squeeze(0));
  };
  return { types, run };
};

const bindLoop: Control = (node, subgraph) => {
  const carries = node.types.length - 2;
  const [body, [, ...types]] = subgraph('body', [INT64, BOOL, ...node.types.slice(2)]);
  if (types.length < carries) node.refuse('has a body with too few outputs');
  const run = ([count, first, ...initial]: Inputs, context: Context) => {
    const isCounted = !count || isKnown(count);
    const most = count && isCounted ? Math.max(count.item(), 0) : ENDLESS;
    let go = first ?? tensor(true);
    let state = initial as Tensor[];
    const step = (i: Tensor, now: Tensor[]) => body([i, tensor(true, { shape: first?.shape }), ...now], context);

    // A loop that cannot stop early is a scan.
    const length = isKnown(go) && isCounted ? (go.item() ? most : 0) : ENDLESS;
    const scanBody = ([i, ...now]: Tensor[]): [Tensor[], Tensor[]] => {
      const [verdict, ...results] = step(i, now);
      if (length && !(isKnown(verdict) && verdict.item())) fail('Trace', 'Loop', 'it may stop early');
      return [[i.add(1), ...results.slice(0, carries)], results.slice(carries)];
    };
    const scanned = length < ENDLESS && attempt(() => scan(scanBody, [int(0), ...state], null, { length }));
    if (Array.isArray(scanned)) return scanned.flat().slice(1);

    // Any other runs here for as long as its condition is known, so its shapes may change and its length may be open.
    const stacks = types.slice(carries).map((): Tensor[] => []);
    let done = 0;
    for (; isCounted && isKnown(go); done++) {
      if (done >= most || !go.item()) return [...state, ...stacks.map((rows) => (done ? stack(rows) : tensor([])))];
      if (done === MAX_HOST_STEPS) fail('Limit', 'Loop', `it has not ended after ${done} iterations`);
      // Handles of its own, since the body may pass on values that are not the loop's to free.
      const [verdict, ...results] = within('onnx', () => step(int(done), state).map((x) => x.to(x.dtype)));
      if (done) for (const x of [go, ...state]) x.dispose();
      [go, state] = [verdict, results.slice(0, carries)];
      for (const [at, row] of results.slice(carries).entries()) stacks[at].push(row);
    }
    if (stacks.length)
      fail('Trace', 'Loop', 'the data decides how long its outputs are, which jit and vmap cannot have');
    const limit = count?.reshape([]) ?? int(ENDLESS);
    const goesOn = ([i, verdict]: Tensor[]) => verdict.logicalAnd(i.lt(limit));
    const advance = ([i, , ...now]: Tensor[]) => {
      const [verdict, ...next] = step(i, now);
      return [i.add(1), verdict.reshape([]), ...next];
    };
    const options = most < ENDLESS ? { maxSteps: most - done } : {};
    return whileLoop(goesOn, advance, [int(done), go.reshape([]), ...state], options).slice(2);
  };
  return { types, run };
};

const bindScan: Control = (node, subgraph) => {
  // Opset 8 has a batch dim on every value, and the lengths as a first input.
  const skipped = +(node.opset < 9);
  if (skipped && node.types[0]) node.refuse('with sequence_lens is not supported');
  const [body, types] = subgraph('body', node.types.slice(skipped));
  const carries = node.types.length - skipped - node.int('num_scan_inputs');
  if (carries < 0 || carries > types.length) node.refuse('has a body that does not fit num_scan_inputs');
  const [inputAxes, outputAxes, inputDirections, outputDirections] = [
    'scan_input_axes',
    'scan_output_axes',
    skipped ? 'directions' : 'scan_input_directions',
    'scan_output_directions',
  ].map((name) => node.ints(name, []));
  const directed = (x: Tensor, isReversed?: number) => (isReversed ? x.flip(0) : x);
  const runOne = (inputs: Tensor[], context: Context) => {
    const xs = inputs.slice(carries).map((x, at) => directed(movedim(x, inputAxes[at] ?? 0, 0), inputDirections[at]));
    const step = (carry: Tensor[], rows: Tensor[]) => {
      const results = body([...carry, ...rows], context);
      return [results.slice(0, carries), results.slice(carries)] as const;
    };
    const [last, ys] = scan(step, inputs.slice(0, carries), xs);
    return [...last, ...ys.map((y, at) => movedim(directed(y, outputDirections[at]), 0, outputAxes[at] ?? 0))];
  };
  const run = (given: Inputs, context: Context) => {
    const inputs = given.slice(skipped) as Tensor[];
    if (!skipped) return runOne(inputs, context);
    const example = (i: number) => inputs.map((x) => x.select(0, i));
    const each = Array.from({ length: inputs[0].shape[0] }, (_, i) => runOne(example(i), context));
    return types.map((_, at) => stack(each.map((outputs) => outputs[at])));
  };
  return { types, run };
};

const CONTROLS: Record<string, Control> = { If: bindIf, Loop: bindLoop, Scan: bindScan };

export const isControl = (op: string): boolean => Object.hasOwn(CONTROLS, op);

export function bindControl(proto: NodeProto, definition: NodeDefinition, binder: Binder): ReturnType<Control> {
  const node = new Node(definition);
  const bound = CONTROLS[definition.op](node, (name, types) =>
    binder.graph(proto.attribute.find((each) => each.name === name)?.g ?? node.refuse(`lacks its ${name}`), types),
  );
  for (const name of node.unread) node.refuse(`with the attribute ${name} is not supported`);
  return bound;
}

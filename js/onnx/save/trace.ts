// Traces a function on placeholders, and writes the nodes that it applied as a graph.

import { callNow, describe } from '../../base/checks.js';
import { fail, WengertError } from '../../base/errors.js';
import type { DType } from '../../engine/dtype.js';
import {
  type Address,
  check,
  openInbox,
  readAddress,
  readInt,
  readInts,
  readKey,
  readText,
  wasm,
  writeInts,
} from '../../engine/engine.js';
import { DTYPES } from '../../engine/interface.js';
import { NODE, OP, TENSOR } from '../../engine/layout.js';
import { within } from '../../memory/scopes.js';
import { readAttribute } from '../../ops/attributes.js';
import { inputsAt, outputsAt } from '../../ops/operation.js';
import { select } from '../../ops/shapes.js';
import { signatureAt } from '../../ops/signature.js';
import { isState, type State } from '../../ops/state.js';
import { sizeOf } from '../../tensor/from-data.js';
import { addressOf, adopt, isDisposed, read, share, type Tensor } from '../../tensor/tensor.js';
import { Tracing, whileTracing } from '../../tensor/tracing.js';
import { receiveTensors, send } from '../../tensor/transfer.js';
import { withTrace } from '../../transforms/trace.js';
import { Structure } from '../../tree/structure.js';
import { CONTROL } from './forms/control.js';
import { ELEMENTWISE } from './forms/elementwise.js';
import type { Body, Form, Settings } from './forms/form.js';
import { IMAGES } from './forms/images.js';
import { REDUCTIONS } from './forms/reductions.js';
import { SHAPES } from './forms/shapes.js';
import {
  attempt,
  blamed,
  cast,
  constant,
  type Graph,
  graphOf,
  op,
  prune,
  refuse,
  type Shape,
  TYPE_NUMBERS,
  type Value,
  variable,
} from './graph.js';
import { SAVE } from './protobuf.js';

/** A tensor's value in the graph, or why it has none. That is an error only if an output needs it. */
type Outcome = Value | WengertError;

const shapeAt = (tensor: Address): Shape => readInts(tensor + TENSOR.shape);
const dtypeAt = (tensor: Address): DType => DTYPES[readInt(tensor + TENSOR.dtype)];
const isStaged = (tensor: Address): boolean => readInt(tensor + TENSOR.stage) !== 0;
/** An address is used again, and the values of one piece of state share a key. */
const idAt = (tensor: Address): string => `${tensor} ${readKey(tensor + TENSOR.key)}`;
const addressesOf = (tensors: Tensor[]): Address[] => tensors.map((tensor) => addressOf(SAVE, tensor));

const formOf = (name: string): Form | undefined =>
  ELEMENTWISE[name] ?? SHAPES[name] ?? REDUCTIONS[name] ?? IMAGES[name] ?? CONTROL[name];

function placeholder({ shape, dtype }: Pick<Value, 'shape' | 'dtype'>): Tensor {
  writeInts(openInbox(0), shape);
  return adopt(check(SAVE, wasm.placeholder(DTYPES.indexOf(dtype))));
}

function settled(outcome: Outcome): Value {
  if (outcome instanceof WengertError) throw outcome;
  return outcome;
}

function checkDType(dtype: DType): DType {
  return TYPE_NUMBERS[dtype] ? dtype : refuse(`is ${dtype}, which ONNX Runtime lacks`, 'DType');
}

function constantAt(address: Address): Value {
  const [shape, dtype] = [shapeAt(address), checkDType(dtypeAt(address))];
  if (!sizeOf(shape)) return constant([0], dtype, shape);
  const data = within(SAVE, () => {
    let tensor = share(address);
    // One number under a large shape is not spelt out.
    const isBroadcast = shape.every((extent, d) => extent === 1 || !readInt(address + TENSOR.strides + 4 * d));
    while (isBroadcast && tensor.ndim) tensor = select(tensor, 0, 0);
    return read(SAVE, tensor, (all) => all.slice(0, all.every((x) => Object.is(x, all[0])) ? 1 : undefined));
  });
  return constant(data, dtype, shape);
}

/** Writes the traces of one function. */
export class Tracer {
  /** Where each of the function's results stands in its tree. */
  paths: string[] = [];
  /** Constants stay from one trace to the next. */
  readonly #outcomes = new Map<string, Outcome>();
  #states = new Map<number, Value>();

  /** `folds` says that what is computed from constants alone is one too, which it is not if it can depend on the batch. */
  constructor(
    readonly f: (...inputs: Tensor[]) => unknown,
    readonly folds: boolean,
  ) {}

  /** Changes no state, and draws no random numbers. */
  trace(inputs: Value[]): Graph {
    for (const [id, outcome] of this.#outcomes) if (!(outcome as Value | undefined)?.data) this.#outcomes.delete(id);
    const notes = new Tracing();
    const graph = within(SAVE, () => {
      check(SAVE, wasm.begin_compiling(0));
      try {
        return [this.#run(inputs, notes)];
      } finally {
        wasm.end_compiling(0, -1);
      }
    })[0];
    for (const value of prune(graph))
      if (notes.written.has(value?.state as State)) {
        const advice = 'Pass it in and return its next value, or call eval() on a module that keeps statistics';
        fail('Trace', SAVE, `the function writes state that it also reads, which a file cannot do. ${advice}`);
      }
    return graph;
  }

  #run(inputs: Value[], notes: Tracing): Graph {
    const run = (...args: Tensor[]) => {
      const result = whileTracing(notes, () => callNow(SAVE, this.f, ...args));
      const { tensors, paths } = new Structure(SAVE, 'data', result);
      if (!tensors.length) fail('Argument', SAVE, `the function must return a tensor, but gave ${describe(result)}`);
      const states = [...notes.used, ...tensors].filter(isState).filter((state) => !isDisposed(state));
      this.#states = new Map(
        states.map((state) => [state.key, Object.assign(variable(state.dtype, state.shape), { state })]),
      );
      this.paths = paths;
      return tensors.map((tensor) => share(addressOf(SAVE, tensor)));
    };
    blamed.op = 'an input';
    for (const { dtype } of inputs) checkDType(dtype);
    const args = inputs.map(placeholder);
    this.#bind(addressesOf(args), inputs);
    return graphOf(inputs, () => this.#apply(() => run(...args), true).map(settled));
  }

  #bind(tensors: Address[], outcomes: (Outcome | undefined)[]): void {
    for (const [i, tensor] of tensors.entries()) this.#outcomes.set(idAt(tensor), outcomes[i] as Outcome);
  }

  #outcomeOf(tensor: Address): Outcome {
    const outcome =
      this.#outcomes.get(idAt(tensor)) ??
      attempt(() => {
        if (!isStaged(tensor)) return constantAt(tensor);
        checkDType(dtypeAt(tensor));
        // The only other placeholders that no node makes are the keys of random draws.
        const advice = 'Call eval() on a module that has dropout, or pass the noise as an input';
        return this.#states.get(readKey(tensor + TENSOR.key)) ?? refuse(`draws random numbers. ${advice}`);
      });
    this.#bind([tensor], [outcome]);
    return outcome;
  }

  /** Writes the nodes that `run` applies, and gives what has become of its results. */
  #apply(run: () => Tensor[], isOutermost = false): Outcome[] {
    return withTrace(SAVE, 'capture', (capture) => {
      const results = capture.run(run);
      this.#walk(capture.address, isOutermost);
      if (isOutermost) blamed.op = 'an output';
      return results.map((result) => this.#outcomeOf(addressOf(SAVE, result)));
    });
  }

  #walk(trace: Address, blames: boolean): void {
    const nodes = Array.from({ length: wasm.trace_length(trace) }, (_, i) => wasm.trace_node(trace, i) >>> 0);
    for (const [i, node] of nodes.entries()) {
      const outputs = outputsAt(node);
      const hasValues = !isStaged(outputs[0]);
      if (hasValues && this.folds) continue;
      if (blames) blamed.op = readText(wasm.node_name(node) >>> 0);
      const outcomes = within(SAVE, () => [attempt(() => this.#write(node, nodes[i + 1]))])[0];
      for (const [j, output] of outputs.entries()) {
        const outcome = outcomes instanceof WengertError ? outcomes : outcomes[j];
        if (outcome instanceof WengertError) this.#bind([output], [hasValues ? undefined : outcome]);
        else this.#bind([output], [Object.assign(cast(outcome, dtypeAt(output)), { shape: shapeAt(output) })]);
      }
    }
  }

  #write(node: Address, next: Address | undefined): Outcome[] {
    const descriptor = readAddress(node + NODE.op);
    const { name, params, class: kind } = signatureAt(descriptor);
    const [operands, outputs] = [inputsAt(node), outputsAt(node)];
    const inputs = operands.map((tensor) => (tensor ? this.#outcomeOf(tensor) : undefined));
    // The second input of a write only keeps it in the trace.
    if (name === 'write') return [inputs[0] as Outcome];
    for (const output of outputs) checkDType(dtypeAt(output));
    // A runtime's kernels often refuse empty tensors. A product with one is a sum of no terms.
    const isEmpty = (tensor: Address) => !sizeOf(shapeAt(tensor));
    if (outputs.every(isEmpty) || (kind === 'bilinear' && operands.some(isEmpty)))
      return outputs.map((output) => constant([0], dtypeAt(output), shapeAt(output)));
    const form = !readAddress(descriptor + OP.extends) && formOf(name);
    if (form) {
      const settings: Settings = {};
      for (const param of params)
        if (!param.isTensor) settings[param.name] = readAttribute(readAddress(node + NODE.attrs), param);
      const kinds = params.filter(({ isTensor }) => isTensor).map(({ kind }) => kind);
      const values = inputs.map(
        (input, i) => input && (kinds[i] === 'positions' ? cast(settled(input), 'int32') : settled(input)),
      ) as Value[];
      const results =
        typeof form === 'string'
          ? op(form, ...values)
          : form(values, settings, {
              shape: shapeAt(outputs[0]),
              dtype: dtypeAt(outputs[0]),
              shapes: outputs.map(shapeAt),
              bodies: this.#bodiesOf(node),
              isChecked:
                !!next && inputsAt(next)[0] === outputs[0] && readText(wasm.node_name(next) >>> 0) === 'forbid',
              decompose: (others) => {
                const tensors = others.map((value) => value && placeholder(value));
                return this.#decompose(node, tensors, others).map(settled);
              },
            });
      if (results) return [results].flat();
    }
    if (readAddress(descriptor + OP.decompose) || readAddress(descriptor + OP.decomposeAll)) {
      // Those of a body belong to no open trace, so each placeholder gets a new one.
      const standIn = (at: Address) =>
        isStaged(at) ? placeholder({ shape: shapeAt(at), dtype: dtypeAt(at) }) : share(at);
      const tensors = operands.map((at) => (at ? standIn(at) : undefined));
      return this.#decompose(node, tensors, inputs);
    }
    for (const input of inputs) if (input) settled(input);
    return refuse(name === blamed.op ? 'has no form in ONNX' : `needs ${name}, which has no form in ONNX`);
  }

  #decompose(node: Address, tensors: (Tensor | undefined)[], inputs: (Outcome | undefined)[]): Outcome[] {
    for (const [i, tensor] of tensors.entries()) if (tensor) this.#bind(addressesOf([tensor]), [inputs[i]]);
    const run = () => {
      send(
        SAVE,
        tensors.map((tensor) => tensor ?? null),
      );
      check(SAVE, wasm.decompose(node));
      return receiveTensors();
    };
    // The steps of a checkpoint or a custom op are the caller's own.
    return this.#apply(run, readInt(readAddress(node + NODE.op) + OP.subroutines) > 0);
  }

  #bodiesOf(node: Address): Body[] {
    const bodies: Body[] = [];
    for (;;) {
      const trace = check(SAVE, wasm.node_body(node, bodies.length));
      if (!trace) return bodies;
      const posted = receiveTensors();
      const gap = posted.findIndex((tensor) => !tensor);
      const [own, results] = [posted.slice(0, gap), posted.slice(gap + 1)].map(addressesOf);
      const write = (inputs: Value[]) => {
        this.#bind(own, inputs);
        this.#walk(trace, true);
        return results.map((result) => settled(this.#outcomeOf(result)));
      };
      bodies.push({ inputs: own.map(shapeAt), outputs: results.map(shapeAt), write });
    }
  }
}

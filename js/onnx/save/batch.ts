// Opens dim 0 of the inputs. The function is traced at several sizes, and must apply the same steps at each. A constant that
// differs between the traces becomes a formula in the sizes, which is fitted to some of them and checked against the rest.

import { fail, WengertError } from '../../base/errors.js';
import type { DType } from '../../engine/dtype.js';
import { sizeOf } from '../../tensor/from-data.js';
import { formula, termsOf } from './formula.js';
import {
  attempt,
  collect,
  constant,
  type Graph,
  isGraph,
  op,
  prune,
  type Shape,
  scalar,
  type Value,
  variable,
} from './graph.js';
import { SAVE } from './protobuf.js';

const refuse = (why: string): never => fail('Trace', SAVE, `the batch cannot stay open, since ${why}`);

/** Odd and even, and far enough from 1 that an op treats them all alike. */
const SIZES = [11, 14, 6, 5, 19, 8, 7, 12, 23, 9, 4, 17, 10, 13, 16, 15, 18, 21, 20];
const SMALLEST = 3;
/** How many traces there are beyond those that a formula is fitted to. */
const CHECKS = 2;

/** For each value of the first graph, its twin in the second. */
function match(first: Graph, second: Graph, where: string, twins = new Map<Value | undefined, Value>()) {
  const differ = (type: string) => refuse(`the function applies other steps ${where} (at ${type})`);
  const pair = (these: (Value | undefined)[], those: (Value | undefined)[], type: string) => {
    if (these.length !== those.length) differ(type);
    for (const [i, a] of these.entries()) {
      const b = those[i] as Value;
      if ((twins.get(a) ?? b) !== b || a?.dtype !== b?.dtype || a?.state !== b?.state || !a?.data !== !b?.data)
        differ(type);
      twins.set(a, b);
    }
  };
  pair(first.inputs, second.inputs, 'the inputs');
  for (const [i, { type, inputs, outputs, attributes }] of first.steps.entries()) {
    const other = second.steps[i];
    if (type !== other?.type || `${Object.keys(attributes)}` !== `${Object.keys(other.attributes)}`) differ(type);
    pair([...inputs, ...outputs], [...other.inputs, ...other.outputs], type);
    for (const [name, attribute] of Object.entries(attributes)) {
      if (isGraph(attribute)) match(attribute, other.attributes[name] as Graph, where, twins);
      else if (`${attribute}` !== `${other.attributes[name]}`) differ(type);
    }
  }
  pair(first.outputs, second.outputs, 'the outputs');
  return twins;
}

/** Emits a constant, given as each trace has it, unless it is the same in all. */
function generalise(versions: Value[], points: Shape[], sizes: Value[]): Value | undefined {
  const [{ dtype, shape, data, isTarget }] = versions as Required<Value>[];
  const follow = (samples: number[][], type: DType, dims: Shape) => {
    const [a, b] = samples.map((sample, p) => `${sample.slice(0, 8)} for a batch of ${points[p]}`);
    return formula(samples, type, dims, points, sizes) ?? refuse(`no formula gives a number that is ${a} and ${b}`);
  };
  const lists = versions.map((version) => version.data as ArrayLike<number>);
  if (versions.some((version) => `${version.shape}` !== `${shape}`)) {
    if (versions.some((version, p) => lists[p].length > 1 || version.shape.length !== shape.length))
      refuse('a constant has a shape that depends on it. Make that with ops such as arange and zeros');
    const filling = follow(
      lists.map((list) => [list[0]]),
      dtype,
      [],
    );
    const shapes = versions.map((version) => [...version.shape]);
    return op('Expand', filling, follow(shapes, 'int32', [shape.length]));
  }
  const isSame = (list: ArrayLike<number>) =>
    list === data || (list.length === data.length && Array.from(list).every((x, i) => Object.is(x + 0, data[i] + 0)));
  if (lists.every(isSame)) return;
  const samples = lists.map((list) => Array.from({ length: sizeOf(shape) }, (_, i) => list[i] ?? list[0]));
  const varies = samples[0].map((x, i) => samples.some((sample) => sample[i] !== x));
  if (isTarget && varies.filter(Boolean).length === 1 && samples[0].every((extent) => extent > 0))
    return constant(
      samples[0].map((extent, i) => (varies[i] ? -1 : extent)),
      dtype,
    );
  return follow(samples, dtype, shape);
}

/** For each open size, the inputs that follow it. The first has that size in dim 0, and the others keep their ratios to it. */
type Opening = number[][];

/** The search among subsets is exponential, and a formula in more sizes would need more traces than there are SIZES. */
const MOST_SEARCHED = 5;
const MOST_SIZES = 4;

/** The subsets that are not empty, from the whole to the smallest. */
function subsetsOf(group: number[]): number[][] {
  if (group.length > MOST_SEARCHED) return [group];
  const all = Array.from({ length: 2 ** group.length - 1 }, (_, bits) => group.filter((_, i) => ((bits + 1) >> i) & 1));
  return all.sort((a, b) => b.length - a.length);
}

/**
 * Inputs whose examples have the same dim 0 share one open size. If the function does not let those sizes vary apart, they
 * vary in proportion, as [batch * length] labels do. Failing that, one that cannot vary stays, as that of a weight does.
 */
function chooseOpening(extents: number[], takes: (opening: Opening) => boolean): Opening {
  const inputs = [...extents.keys()].filter((at) => extents[at] >= 0);
  const alike = [...new Set(inputs.map((at) => extents[at]))].map((n) => inputs.filter((at) => extents[at] === n));
  if (inputs.length < 2 || takes(alike)) return alike;
  inputs.sort((a, b) => extents[a] - extents[b]);
  if (inputs.every((at) => extents[at] % extents[inputs[0]] === 0) && takes([inputs])) return [inputs];
  const free = alike
    .map((group) => subsetsOf(group).find((part) => takes([part])) ?? [])
    .filter(({ length }) => length);
  return free.length ? free : alike;
}

/** Examples may agree by chance, so inputs share a size only as far as the function needs them to. */
function refine(opening: Opening, takes: (opening: Opening) => boolean): Opening {
  for (const group of opening.length < MOST_SIZES ? opening : [])
    for (const part of subsetsOf(group).slice(1)) {
      const finer = opening.flatMap((each) =>
        each === group ? [part, group.filter((at) => !part.includes(at))] : [each],
      );
      if (part[0] === group[0] && takes(finer)) return refine(finer, takes);
    }
  return opening;
}

const pointsOf = (opening: Opening) =>
  SIZES.map((_, j) => opening.map((_, i) => SIZES[(j * (i + 1) + 5 * i) % SIZES.length]));

export function withOpenBatch(examples: Value[], trace: (inputs: Value[]) => Graph): Graph {
  const extents = examples.map(({ shape }) => shape[0]);
  const traceAt = (opening: Opening, point: Shape) => {
    const shapes = examples.map(({ shape }) => [...shape]);
    for (const [i, group] of opening.entries())
      for (const at of group) shapes[at][0] = (extents[at] / extents[group[0]] || 1) * point[i];
    return trace(examples.map(({ dtype }, at) => variable(dtype, shapes[at])));
  };
  const takes = (opening: Opening) =>
    pointsOf(opening)
      .slice(0, 2)
      .every((point) => !(attempt(() => traceAt(opening, point)) instanceof WengertError));
  // This shows the function's own errors, and fills any cache that it has.
  const asGiven = traceAt([], []);
  const shared = chooseOpening(extents, takes);
  if (!shared.length) return asGiven;
  const open = (opening: Opening) => opened(asGiven, opening, (point) => traceAt(opening, point));
  const finest = refine(shared, takes);
  const graph = finest !== shared && attempt(() => open(finest));
  return graph && !(graph instanceof WengertError) ? graph : open(shared);
}

function opened(asGiven: Graph, opening: Opening, traceAt: (point: Shape) => Graph): Graph {
  const own = opening.map(([at]) => asGiven.inputs[at].shape[0]);

  // A large size shows up a bound such as min(batch, 100). But the function may make a constant as large as any of its values.
  const largest = [...prune(asGiven)].reduce((most, value) => Math.max(most, sizeOf(value?.shape ?? [])), 1);
  const large = Math.max(37, Math.min(1009, Math.floor((2 ** 24 * own[0]) / largest)));
  const candidates = [...[SMALLEST, large].map((size) => own.map((_, i) => size + i)), ...pointsOf(opening)];
  const wanted = termsOf(own.length, 2).length + CHECKS;
  const points: Shape[] = [];
  const twins: Map<Value | undefined, Value>[] = [];
  let graph = asGiven;
  const admit = (point: Shape, other: Graph) => {
    if (points.push(point) === 1) graph = other;
    twins.push(match(graph, other, `for a batch of ${point} than for one of ${points[0]}`));
  };
  let failure = 'the inputs have too many different sizes in dim 0';
  for (const point of candidates) {
    if (points.length === wanted) break;
    const traced = attempt(() => traceAt(point));
    // It need not take every size: a table of positions has an end.
    if (traced instanceof WengertError) failure = `the function fails for a batch of ${point} (${traced.message})`;
    else admit(point, traced);
  }
  if (points.length < wanted) refuse(failure);
  if (own.every((size) => size >= SMALLEST)) admit(own, traceAt(own));

  const [steps] = collect(() => {
    const sizes = opening.map(([at]) => op('Gather', op('Shape', graph.inputs[at]), scalar(0)));
    for (const value of twins[0].keys()) {
      if (!value?.shape) continue;
      const versions = twins.map((each) => each.get(value) as Value);
      if (value.data) value.substitute = generalise(versions, points, sizes);
      value.dims = value.shape.map((extent, d) => {
        const extents = versions.map(({ shape }) => shape?.[d]);
        if (extents.every((other) => other === extent)) return extent;
        const i = own.findIndex((_, i) => points.every((point, p) => point[i] === extents[p]));
        return i < 0 ? null : i ? `batch_${i}` : 'batch';
      });
    }
  });
  return { ...graph, steps: [...steps, ...graph.steps] };
}

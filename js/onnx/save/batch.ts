// Opens dim 0 of the inputs. The function is traced at several sizes, and must apply the same steps at each. A constant that
// differs between the traces becomes a formula in the sizes, which is fitted to some of them and checked against the rest.

import { fail, WengertError } from '../../base/errors.js';
import { type DType, isFloat } from '../../engine/dtype.js';
import { sizeOf } from '../../tensor/from-data.js';
import {
  add,
  cast,
  collect,
  constant,
  type Graph,
  isGraph,
  mul,
  op,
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

/** Each row has its factors and then its sum. Gives the unknowns, from as many rows as it needs, the first ones if it can. */
function solve(rows: number[][]): number[] {
  const count = rows[0].length - 1;
  const pivots = Array.from({ length: count }, (_, k) => {
    const at = rows.findIndex((row) => Math.abs(row[k]) > 1e-7 && row.slice(0, k).every((factor) => !factor));
    const pivot = rows[at] ?? [];
    rows = rows.map((row, i) =>
      row.map((factor, j) => (i === at ? factor : j === k ? 0 : factor - (row[k] / pivot[k]) * pivot[j])),
    );
    return at;
  });
  return pivots.map((at, k) => rows[at]?.[count] / rows[at]?.[k]);
}

/** A polynomial has a coefficient for each term, and a term is the product of the sizes that it lists. */
function termsOf(count: number, degree: number): number[][] {
  const singles = Array.from({ length: count }, (_, i) => [i]);
  return [[], ...singles, ...(degree > 1 ? singles.flatMap(([i]) => singles.slice(i).map(([j]) => [i, j])) : [])];
}

/**
 * Emits the lists in `samples`, one for each of the `points`, as a power of a polynomial in `sizes`. That covers a count
 * of elements, its reciprocal and their roots.
 */
function formula(samples: number[][], dtype: DType, shape: Shape, points: Shape[], sizes: Value[]): Value {
  const literal = (data: number[]) => constant(data, dtype, shape);
  if (samples.every((sample) => `${sample}` === `${samples[0]}`)) return literal(samples[0]);
  const tolerance = dtype === 'float32' ? 1e-6 : dtype === 'float64' ? 1e-12 : 0;
  for (const degree of dtype === 'int32' || isFloat(dtype) ? [1, 2] : []) {
    const terms = termsOf(sizes.length, degree);
    const factors = points.map((point) => terms.map((term) => sizeOf(term.map((i) => point[i]))));
    for (const power of isFloat(dtype) ? [1, -1, 0.5, -0.5] : [1]) {
      const coefficients = samples[0].map((_, e) => {
        const solved = solve(factors.map((row, p) => [...row, samples[p][e] ** (1 / power)]));
        return isFloat(dtype) ? solved : solved.map(Math.round);
      });
      const isRight = (row: number[], p: number) =>
        coefficients.every((own, e) => {
          const value = own.reduce((sum, coefficient, k) => sum + coefficient * row[k], 0) ** power;
          return Math.abs(value - samples[p][e]) <= tolerance * Math.abs(samples[p][e]);
        });
      if (!factors.every(isRight)) continue;
      const sum = terms
        .map((term, k) => ({ term, own: coefficients.map((each) => each[k]) }))
        .filter(({ own }) => own.some(Boolean))
        .map(({ term, own }) => term.reduce((product: Value, i) => mul(product, cast(sizes[i], dtype)), literal(own)))
        .reduce(add);
      return power === 1 ? sum : op('Pow', sum, power);
    }
  }
  const [a, b] = samples.map((sample, p) => `${sample.slice(0, 8)} for a batch of ${points[p]}`);
  return refuse(`no formula gives a number that depends on it, such as ${a} and ${b}`);
}

/** Emits a constant, given as each trace has it, unless it is the same in all. */
function generalise(versions: Value[], points: Shape[], sizes: Value[]): Value | undefined {
  const [{ dtype, shape, data, isTarget }] = versions as Required<Value>[];
  const lists = versions.map((version) => version.data as ArrayLike<number>);
  if (versions.some((version) => `${version.shape}` !== `${shape}`)) {
    if (versions.some((version, p) => lists[p].length > 1 || version.shape.length !== shape.length))
      refuse('a constant has a shape that depends on it. Make that with ops such as arange and zeros');
    const filling = formula(
      lists.map((list) => [list[0]]),
      dtype,
      [],
      points,
      sizes,
    );
    const shapes = versions.map((version) => [...version.shape]);
    return op('Expand', filling, formula(shapes, 'int32', [shape.length], points, sizes));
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
  return formula(samples, dtype, shape, points, sizes);
}

/** Inputs whose examples have the same dim 0 share one open size. */
export function withOpenBatch(examples: Value[], trace: (inputs: Value[]) => Graph): Graph {
  const own = [...new Set(examples.flatMap(({ shape }) => shape.slice(0, 1)))];
  const traceAt = (point: Shape) =>
    trace(
      examples.map(({ dtype, shape }) =>
        variable(
          dtype,
          shape.map((n, d) => (d ? n : point[own.indexOf(n)])),
        ),
      ),
    );
  const asGiven = traceAt(own);
  if (!own.length) return asGiven;

  // A large size shows up a bound such as min(batch, 100). The function may well make constants of its inputs' size.
  const widest = Math.max(...examples.map(({ shape }) => sizeOf(shape.slice(1))));
  const large = Math.max(37, Math.min(1009, Math.floor(2 ** 22 / widest)));
  const candidates = [
    ...[SMALLEST, large].map((size) => own.map((_, i) => size + i)),
    ...SIZES.map((_, j) => own.map((_, i) => SIZES[(j * (i + 1) + 5 * i) % SIZES.length])),
  ];
  const wanted = termsOf(own.length, 2).length + CHECKS;
  const points: Shape[] = [];
  const graphs: Graph[] = [];
  const twins: Map<Value | undefined, Value>[] = [];
  const admit = (point: Shape, graph: Graph) => {
    points.push(point);
    graphs.push(graph);
    twins.push(match(graphs[0], graph, `for a batch of ${point} than for one of ${points[0]}`));
  };
  let failure = 'the inputs have too many sizes in dim 0';
  for (const point of candidates) {
    if (points.length === wanted) break;
    let graph: Graph;
    try {
      graph = traceAt(point);
    } catch (error) {
      // It need not take every size: a table of positions has an end.
      if (!(error instanceof WengertError)) throw error;
      failure = `the function fails for a batch of ${point} (${error.message})`;
      continue;
    }
    admit(point, graph);
  }
  if (points.length < Math.min(wanted, candidates.length)) refuse(failure);
  if (own.every((size) => size >= SMALLEST)) admit(own, asGiven);

  const [graph] = graphs;
  const [steps] = collect(() => {
    const sizes = own.map((size) => {
      const input = graph.inputs[examples.findIndex(({ shape }) => shape[0] === size)];
      return op('Gather', op('Shape', input), scalar(0));
    });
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

// From a record to the samples that the checks run on: lists of arguments with every size and dtype settled.
import { COMPLEX_OF, Input, inputsOf, mapInputs, mapLeaves, N, TAIL_SIZES } from './inputs.mjs';

export const FLOATS = ['float32', 'float64'];
export const DTYPES = ['bool', 'uint8', 'int32', ...FLOATS];

/** Arguments as a test's message shows them. */
export function show(value) {
  if (value instanceof Input) return `${value.label}(${value.shape.map(show)}): ${value.dtype}`;
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (value?.constructor !== Object) return typeof value === 'string' ? `'${value}'` : String(value);
  const entries = Object.entries(value).map(([name, item]) => `${name}: ${show(item)}`);
  return `{ ${entries.join(', ')} }`;
}

const withSize = (args, size) =>
  mapLeaves(args, (leaf) =>
    leaf === N ? size : leaf instanceof Input ? leaf.with({ shape: withSize(leaf.shape, size) }) : leaf,
  );

export const hasTails = (args) => show(args).includes(String(N));
const inEachSize = (args) => (hasTails(args) ? TAIL_SIZES.map((size) => withSize(args, size)) : [args]);
const openInputs = (args) => inputsOf(args).filter((input) => !input.dtype);

/** Of the inputs without a dtype, the second gets `second` and the others `dtype`. */
export function withDtype(args, dtype, second = dtype) {
  let count = 0;
  const settled = (input, real) => input.with({ dtype: (input.isPaired && COMPLEX_OF[real]) || real });
  return mapInputs(args, (input) => (input.dtype ? input : settled(input, count++ === 1 ? second : dtype)));
}

const inEachFloat = (args) => (openInputs(args).length ? FLOATS.map((dtype) => withDtype(args, dtype)) : [args]);

function inOtherDtypes(args) {
  const count = openInputs(args).length;
  return DTYPES.flatMap((first) => (count > 1 ? DTYPES : count ? [first] : []).map((second) => [first, second]))
    .filter(([first, second]) => first !== second || !FLOATS.includes(first))
    .map((pair) => withDtype(args, ...pair));
}

/**
 * Each sample is `{ kind, args }`. A 'smooth' one has derivatives all around it, an 'edge' stands at ties or special
 * values, and a 'dtype' is the first case in whole numbers or in a mixture of dtypes.
 */
export function samplesOf({ cases, edges = [], isRough }) {
  const as = (kind) => (args) => ({ kind, args });
  return [
    ...cases
      .flatMap(inEachSize)
      .flatMap(inEachFloat)
      .map(as(isRough ? 'edge' : 'smooth')),
    ...edges.flatMap(inEachFloat).map(as('edge')),
    ...inOtherDtypes(cases[0]).map(as('dtype')),
  ];
}

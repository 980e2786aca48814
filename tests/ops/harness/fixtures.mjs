// What PyTorch is asked about a record, and the form in which its answers are stored.
import { createHash } from 'node:crypto';
import { Input, isFloat, mapLeaves, realOf, seedOf, uniforms } from './inputs.mjs';
import { samplesOf } from './samples.mjs';

export const fixtureFile = (family) => new URL(`../../fixtures/ops/${family}.json`, import.meta.url);

/** Each cotangent repeats these. No extent is a multiple of their count, so no two rows get the same ones. */
export const COTANGENT = [3, -5, 8, 1, -7, 4, 6, -2, 9, -4, 7, 2, -9].map((eighths) => eighths / 8);

// JSON has no NaN, infinity or negative zero.
const spell = (number) => (Object.is(number, -0) ? '-0' : String(number));

function encode(args) {
  let count = 0;
  return mapLeaves(args, (leaf) => {
    if (!(leaf instanceof Input)) return typeof leaf === 'number' && !Number.isFinite(leaf) ? spell(leaf) : leaf;
    const values = leaf.values(seedOf(0, count++)).map(spell);
    return { values, shape: leaf.shape, dtype: leaf.isIndex ? 'int64' : leaf.dtype, isFixed: leaf.isFixed };
  });
}

/** What scripts/op-fixtures.py reads. */
export const questionOf = (record) => ({
  torch: record.torch,
  cotangent: COTANGENT,
  samples: samplesOf(record).map(({ kind, args }) => ({ kind, args: encode(args) })),
});

export const hashOf = (question) => createHash('sha256').update(JSON.stringify(question)).digest('hex').slice(0, 16);

const MOST_ELEMENTS = 12;
const SUMS = 3;

/**
 * What is stored of an array. A long one is a few randomly weighted sums, in which a wrong element still shows.
 * Edges are kept whole, since one NaN or huge value would hide the rest.
 */
export function condense(values, kind) {
  if (kind === 'edge' || values.length <= MOST_ELEMENTS || !values.every(Number.isFinite)) return values;
  const sums = Array(SUMS).fill(0);
  for (const [i, u] of uniforms(0, values.length).entries()) sums[i % SUMS] += (0.5 + u) * values[i];
  return sums.map((sum) => sum / Math.sqrt(values.length / SUMS));
}

/** An array as one short text: `float32 2x3 0.5 -1 ...`. */
export function toText({ dtype, shape, values }, kind) {
  const digits = realOf(dtype) === 'float32' ? 7 : 13;
  const numbers = condense(values.map(Number), kind);
  const rounded = numbers.map((number) => (isFloat(dtype) || number % 1 ? Number(number.toPrecision(digits)) : number));
  return [dtype, shape.join('x'), ...rounded].join(' ');
}

export function fromText(text) {
  const [dtype, shape, ...values] = text.split(' ');
  return { dtype, shape: shape ? shape.split('x').map(Number) : [], values: values.map(Number) };
}

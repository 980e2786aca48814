// The ops of other families that take complex numbers. Each runs its first case on them too, and what is listed here.
// Every op that is not here, and has no complex case in its own record, must refuse them.
import { complex, givenPairs, mapInputs, N, real } from './inputs.mjs';

const ON_FIRST_CASE = `
  add sub mul div neg reciprocal square abs exp log sqrt pow sin cos eq ne isnan isfinite where maskedFill
  sum mean matmul dot mv mm bmm to detach identity zerosLike onesLike fullLike full
  reshape view reshapeAs flatten unflatten squeeze unsqueeze transpose t permute movedim expand expandAs broadcastTo
  clone contiguous slice unslice narrow select split chunk unbind unfold flip rot90 roll repeat tile repeatInterleave
  cat stack hstack vstack meshgrid pad tril triu diagonal diag diagEmbed
  gather indexSelect takeAlongDim maskedSelect scatter scatterAdd scatterInto indexAdd indexCopy indexFill indexPut
  sliceScatter selectScatter`.match(/\w+/g);

const IN_BOTH = ['complex64', 'complex128'].map((dtype) => ({ dtype }));
const mixed = [
  [complex(N), complex(N)],
  [complex(3), real(2, 1)],
  [real(3), complex()],
  [complex(3), 1.5],
  [2, complex(3)],
];

const CASES = {
  mul: mixed,
  div: mixed,
  add: [[complex(3), real(2, 1), { alpha: 2 }]],
  pow: [...mixed.slice(1), ...[0, 1, 2, 3, 0.5, -0.5, -1, -2, 4].map((exponent) => [complex(3), exponent])],
  matmul: [
    [complex(3), complex(3)],
    [complex(2, 3), complex(3)],
    [complex(2, 1, 2, 3), complex(3, 3, 2)],
  ],
  sum: [
    [complex(2, N, 2), [0, 2]],
    [complex(0, 2), 0],
    [complex(3), { dtype: 'complex128' }],
  ],
  to: [
    [real(3), 'complex128'],
    [complex(3), 'complex128'],
    [complex(3), 'float64'],
  ],
  cat: [[[complex(2, N), real(1, N)]]],
  transpose: [[complex(N, 5), 0, 1]],
  zeros: IN_BOTH.map((options) => [[3], options]),
  ones: IN_BOTH.map((options) => [[3], options]),
  full: IN_BOTH.map((options) => [[3], 0.5, options]),
  eye: IN_BOTH.map((options) => [2, 3, options]),
  linspace: IN_BOTH.map((options) => [0, 1, 3, options]),
};

const onTheCut = givenPairs([-4, 0], [-4, -0], [0, 2], [-0, -2], [4, 0]);
const extreme = givenPairs([3e30, -4e30], [-3e-30, 4e-30], [1e30, 1e-30]);

const EDGES = {
  abs: [[givenPairs([0, 0], [3, 4])], [extreme]],
  sqrt: [[onTheCut], [extreme]],
  log: [[onTheCut], [extreme]],
  pow: [
    [onTheCut, 0.5],
    [onTheCut, 1.5],
    [givenPairs([0, 0], [0, 1]), 2],
    [givenPairs([0, 0], [0, 1]), 0],
  ],
  div: [[extreme, extreme]],
  eq: [
    [givenPairs([1, 2], [1, 2], [1, 2], [0, NaN]), givenPairs([1, 2], [1, 3], [0, 2], [0, NaN])],
    [onTheCut, 4],
  ],
  ne: [[givenPairs([1, 2], [1, 2], [1, 2], [0, NaN]), givenPairs([1, 2], [1, 3], [0, 2], [0, NaN])]],
  isnan: [[givenPairs([1, NaN], [NaN, 1], [Infinity, 0])]],
  isfinite: [[givenPairs([1, NaN], [1, Infinity], [Infinity, 0], [1, 1])]],
};

/** The random ones are tested in complex.test.mjs. */
export const TAKE_COMPLEX = new Set([
  ...ON_FIRST_CASE,
  ...Object.keys(CASES),
  'rand',
  'randn',
  'randLike',
  'randnLike',
]);

const paired = (args) => mapInputs(args, (input) => input.with({ isPaired: !input.dtype }));

export function withComplexCases(record) {
  const { name, cases, edges = [] } = record;
  const first = ON_FIRST_CASE.includes(name) ? [paired(cases[0])] : [];
  const torch = /^(sliceScatter|selectScatter|unslice)$/.test(name) ? `by_parts(${record.torch})` : record.torch;
  return {
    ...record,
    torch,
    cases: [...cases, ...first, ...(CASES[name] ?? [])],
    edges: [...edges, ...(EDGES[name] ?? [])],
  };
}

// The cases that ops of one kind share. What a record passes as `more` is added to them.
import { given, isFloat, N, real } from './inputs.mjs';

export const SPECIAL = [0, -0, 1, -1, 0.5, -2.5, 2, 30, -30, 1e4, -1e4, Infinity, -Infinity, NaN];

const extend = (base, more = {}) => ({
  ...base,
  ...more,
  cases: [...base.cases, ...(more.cases ?? [])],
  edges: [...base.edges, ...(more.edges ?? [])],
});

export const unary = (torch, x = real, more) =>
  extend({ torch, cases: [[x(2, 3)], [x()], [x(0, 2)], [x(N)]], edges: [[given(SPECIAL)]] }, more);

const PAIRED = [0, 1, -1, 2.5, -2, Infinity, -Infinity, NaN];

/** Two tensors in which each special value meets each. */
export const EVERY_PAIR = [given(PAIRED.flatMap((a) => PAIRED.map(() => a))), given(PAIRED.flatMap(() => PAIRED))];

// A tensor with dims outranks a scalar one, which outranks a number, unless their categories differ.
const SCALAR_PROMOTIONS = [
  [given([1, 2], 'float32'), given(3, 'float64')],
  [given([1, 2], 'int32'), given(1.5, 'float64')],
  [given([7, 200], 'uint8'), given(3, 'int32')],
];

/** For a record's `refuses`. */
export const wholeNumbers = (...dtypes) => !dtypes.some(isFloat);
export const mixtures = (...dtypes) => new Set(dtypes).size > 1;

/** PyTorch's function on operands that are floats of one dtype already, so that no step of it works in whole numbers. */
export const inFloats = (torch) =>
  `lambda *xs, **options: ${torch}(*[x.to(sum([t for t in xs if torch.is_tensor(t)], 0.0).dtype) if torch.is_tensor(x) else x for x in xs], **options)`;

/** `needsTensors` marks a function of PyTorch's that takes no plain number. */
export function binary(torch, a = real, b = a, { needsTensors, ...more } = {}) {
  const cases = [
    [a(4), b(4)],
    [a(2, 1, 3), b(2, 1)],
    [a(), b(3)],
    [a(), b()],
    [a(0, 2), b(2)],
    [a(N), b(N)],
    [a(3), 0.7],
  ];
  const edges = [EVERY_PAIR, ...SCALAR_PROMOTIONS, [given([7, 200], 'uint8'), 3], [given([-7, 5], 'int32'), 2.5]];
  const withNumbers = `lambda a, b: ${torch}(a, b if torch.is_tensor(b) else torch.tensor(b, dtype=torch.result_type(a, b)))`;
  return extend({ torch: needsTensors ? withNumbers : torch, cases, edges, invalid: { Shape: [[a(2), b(3)]] } }, more);
}

/** Rows with ties, zeros, infinities and NaN, for an op that works along the last dim. */
export const SPECIAL_ROWS = given([
  [1, 1, 1],
  [2, 2, -2],
  [0, 0, 0],
  [2, 0, 3],
  [0, 4, 0],
  [1, Infinity, 2],
  [1, -Infinity, 2],
  [Infinity, Infinity, -Infinity],
  [-Infinity, -Infinity, -Infinity],
  [1, NaN, 2],
  [NaN, 0, NaN],
]);

const wrongDims = {
  Index: [
    [real(2, 3), 2],
    [real(2, 3), -3],
  ],
};

export function reduction(torch, more) {
  const cases = [
    [real(2, 3), 1],
    [real(2, 3)],
    [real(2, 3, 2), -2, { keepdim: true }],
    [real(2, 3, 2), [0, -1]],
    [real(2, 3), null, { keepdim: true }],
    [real(0, 3), 1],
    [real(2, N), 1],
    [real(3, N), 0],
    [real(N, 2), 0],
  ];
  const edges = [[SPECIAL_ROWS, -1], [real()], [real(), -1], [real(2, 1), 1]];
  return extend({ torch, cases, edges, invalid: { ...wrongDims, Argument: [[real(2, 3), [1, -1]]] } }, more);
}

/** For an op that works along one dim. */
export function along(torch, more) {
  const cases = [
    [real(2, 3), 1],
    [real(2, 3, 2), -2],
    [real(3, 2), 0],
    [real(), 0],
    [real(0, 3), 1],
    [real(2, N), -1],
    [real(3, N), 0],
  ];
  return extend({ torch, cases, edges: [[SPECIAL_ROWS, -1]], invalid: wrongDims }, more);
}

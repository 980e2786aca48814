// Generated code against the interpreted plan, on random programs. It runs in Node and in a page.
import { interpreted } from '../../dist/compile/codegen.js';
import * as wg from '../../dist/index.js';

/** Whole numbers below `limit`, from a seed. */
function chooser(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
}

const isFloat = (t) => t.dtype.startsWith('float');
const real = (t) => (isFloat(t) ? t : t.to('float32'));

const UNARY =
  'neg abs square sqrt rsqrt reciprocal floor ceil round trunc sign relu leakyRelu isnan isfinite logicalNot tanh sin exp gelu softplus'.split(
    ' ',
  );
const BINARY =
  'add sub mul div maximum minimum eq ne lt le gt ge logicalAnd logicalOr atan2 pow remainder add sub mul'.split(' ');
const DTYPES = ['float32', 'float64', 'int32', 'bool', 'uint8'];
const SPECIALS = [0, -0, NaN, Infinity, -Infinity, 2 ** 31, 2 ** -140];

/** Terms of a few bits have one sum in any order, and with no -0 one maximum. So results can be compared bit for bit. */
const coarse = (t) => real(t).clamp(-2, 2).mul(4).round().add(0);

/** Each takes two earlier values, and a function that picks from a list or below a number. One that throws is left out. */
const MOVES = [
  (a, _, pick) => a[pick(UNARY)](),
  (a, b, pick) => a[pick(BINARY)](b),
  (a, b, pick) => a[pick(BINARY)](b),
  (a, _, pick) => a[pick(BINARY)](pick([1, 2, 3, 0.5, -0.5, 0, -0, -1])),
  (a, b, pick) => a.unsqueeze(pick(a.ndim + 1))[pick(BINARY)](b),
  (a, b) => wg.where(a.gt(0), a, b),
  (a, b) => a.add(b.neg()),
  (a, _, pick) => a.to(pick(DTYPES)),
  (a, _, pick) => a.transpose(pick(a.ndim), -1),
  (a, _, pick) => a.flip([pick(a.ndim)]),
  (a, _, pick) => a.slice(pick(a.ndim), pick(3), Infinity, 1 + pick(2)),
  (a, _, pick) => a.select(pick(a.ndim), -1),
  (a, _, pick) => a.reshape(pick([[-1], [-1, 3], [2, -1], [...a.shape].reverse()])),
  (a) => a.diagonal(),
  (a) => a.slice(-1, 1).sub(a.slice(-1, 0, -1)),
  (a, _, pick) => coarse(a)[pick(['sum', 'max', 'min'])](pick(a.ndim), { keepdim: pick(2) > 0 }),
  (a, _, pick) => coarse(a)[pick(['sum', 'max', 'min'])](pick([[0, -1], [], [-1]])),
  (a, _, pick) => coarse(a).norm({ dim: pick(a.ndim) }),
  (a, b, pick) => wg.stack([a, a.neg(), real(b).max().expand(a.shape)], pick(a.ndim + 1)),
  (a, b) =>
    coarse(a)
      .matmul(coarse(b).to(real(a).dtype))
      .add(0),
  (a, _, pick) => {
    const [dim, start] = [pick(a.ndim), pick(2)];
    return wg.grad((t) => t.slice(dim, start, Infinity, 2).square().sum())(coarse(a));
  },
];

function programFrom(seed) {
  const choose = chooser(seed);
  const pickBy = (below) => (from) => (typeof from === 'number' ? below(from) : from[below(from.length)]);
  const pick = pickBy(choose);
  const [rows, columns] = [0, 1].map(() => pick([1, 2, 3, 4, 5, 7, 16, 33, 70, 150, 300]));
  const shapes = [[rows, columns], [columns], [rows, 1], [], [rows, 3], [3]];
  const dtypes = shapes.map(() => pick(seed % 2 ? DTYPES : [DTYPES[(seed >> 1) % 2]]));
  const draw = () =>
    shapes.map((shape, i) => {
      const values = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () =>
        seed % 3 || choose(20) ? (choose(2001) - 1000) / 256 : pick(SPECIALS),
      );
      return wg.tensor(values, { shape, dtype: 'float64' }).to(dtypes[i]);
    });
  const constant = draw()[0].flip([0]);
  const f = (...args) => {
    const below = chooser(seed + 1);
    const values = [constant, ...args];
    const recent = () => values[values.length - 1 - below(below(3) ? 2 : values.length)];
    for (let count = 1 + below(30); count > 0; count--) {
      try {
        const value = pickBy(below)(MOVES)(recent(), recent(), pickBy(below));
        if (value.size && value.size <= 100_000) values.push(value);
      } catch (error) {
        if (!['Shape', 'DType', 'Index', 'Argument', 'Limit'].includes(error.kind)) throw error;
      }
    }
    return [values.at(-1), recent(), recent()];
  };
  return { f, draw };
}

/** The results, or the kind of the error. */
function outcome(f, args) {
  try {
    return f(...args).map((t) => ({ form: `${t.dtype}[${t.shape}]`, values: t.data() }));
  } catch (error) {
    if (!error.kind) throw error;
    return [{ form: error.kind, values: [] }];
  }
}

function difference(got, expected) {
  for (const [i, { form, values }] of expected.entries()) {
    if (got[i]?.form !== form) return `result ${i} is ${got[i]?.form}, not ${form}`;
    const at = values.findIndex((value, k) => !Object.is(value, got[i].values[k]));
    if (at >= 0) return `element ${at} of result ${i} is ${got[i].values[at]}, not ${values[at]}`;
  }
}

/** Tries the programs with these seeds. Gives what was wrong, and how many plans had each kind of code. */
export function compareWithInterpreter(first, count) {
  const found = { faults: [], straight: 0, loops: 0 };
  for (let seed = first; seed < first + count; seed++) {
    wg.scope(() => {
      const { f, draw } = programFrom(seed);
      const [generated, oracle] = [wg.jit(f), wg.jit(f)];
      let plan;
      for (const args of [draw(), draw()]) {
        const [got, expected] = [outcome(generated, args), interpreted(() => outcome(oracle, args))];
        plan = got.length > 1 ? generated.plan() : '';
        const fault = difference(got, expected);
        if (fault) found.faults.push(`seed ${seed}: ${fault}\n${plan}`);
      }
      found.straight += plan.includes('generated, straight');
      found.loops += plan.includes('generated, loops');
    });
  }
  return found;
}

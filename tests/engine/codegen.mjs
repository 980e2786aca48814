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

const pickBy = (below) => (from) => (typeof from === 'number' ? below(from) : from[below(from.length)]);

/** Adds up to `most` random steps to `values`, and gives three of them. */
function extend(values, below, most, moves = MOVES) {
  const recent = () => values[values.length - 1 - below(below(3) ? 2 : values.length)];
  for (let count = 1 + below(most); count > 0; count--) {
    try {
      const value = pickBy(below)(moves)(recent(), recent(), pickBy(below));
      if (value.size && value.size <= 100_000) values.push(value);
    } catch (error) {
      if (!['Shape', 'DType', 'Index', 'Argument', 'Limit'].includes(error.kind)) throw error;
    }
  }
  return [values.at(-1), recent(), recent()];
}

const COSTLY = [(a, b) => a.div(b), (a) => a.abs().sqrt(), (a) => a.sin(), (a, b) => a.pow(b)];

/** A few small steps, repeated on different operands in rounds. Some repeats stray, or use the results of others. */
function repeating(seed, [matrix, , , scalar, points], below) {
  const elements = Array.from({ length: Math.min(matrix.size, 40) }, (_, i) => matrix.flatten().select(0, i));
  const rows = Array.from({ length: Math.min(points.shape[0], 40) }, (_, i) => points.select(0, i));
  const results = [];
  for (let round = 1 + below(3); round > 0; round--) {
    const earlier = [...results];
    const others = [elements, rows, earlier, results, [...elements, ...earlier]][below(5)];
    const pick = pickBy(below);
    for (let count = 8 + below(14); count > 0; count--) {
      const own = wg.tensor(below(5) / 2, { dtype: scalar.dtype });
      const alike = others.filter((t) => t.dtype === others[0].dtype && t.size === others[0].size);
      const values = [scalar, own, pick(alike) ?? scalar, pick(elements)];
      const same = chooser(seed + 7919 * round);
      extend(values, same, 4);
      extend(values, same, 2, COSTLY);
      const found = extend(values, below(30) ? same : below, 6, [...MOVES, ...COSTLY]);
      results.push(...found.slice(0, below(4) ? 1 : 3).filter((t) => t.size <= 16));
    }
  }
  return [scalar, ...results];
}

/** Sums of terms that come from all the pairs of rows of two matrices. */
function summing([, columns, , scalar, points], below) {
  const pick = pickBy(below);
  const others = pick([points, columns.unsqueeze(1), points.flip([0]).slice(0, 0, 37), points.slice(1, 1, 2)]);
  const pairs = real(points).unsqueeze(1).sub(real(others));
  const values = [pairs, pairs.square().max(2).rsqrt(), pairs.mul(pairs.select(2, 0).unsqueeze(2))];
  return Array.from({ length: 2 + below(4) }, () => {
    const terms = coarse(extend([scalar, pick(values), pick(values)], below, 3, MOVES.slice(0, 4))[0]);
    const dims = pick([[0], [1], [0], [1], [0, 1], [0, -1], []]);
    const sum = (below(3) ? terms : terms.neg()).sum(terms.ndim > 2 ? dims : terms.ndim ? dims.slice(0, 1) : []);
    return below(6) ? sum : sum.add(1);
  });
}

function programFrom(seed) {
  const choose = chooser(seed);
  const pick = pickBy(choose);
  const kind = [1, 2].includes(seed % 7) ? ['repeats', 'sums'][(seed % 7) - 1] : 'any';
  const extents = kind === 'sums' ? [48, 70, 131, 150] : [1, 2, 3, 4, 5, 7, 16, 33, 70, 150, 300];
  const [rows, columns] = [0, 1].map(() => pick(extents));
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
    if (kind === 'repeats') return repeating(seed, args, below);
    return kind === 'sums' ? summing(args, below) : extend([constant, ...args], below, 30);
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
  const found = { faults: [], straight: 0, loops: 0, batches: 0, siblings: 0 };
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
      found.batches += plan.includes('generated, a loop over repeats');
      found.siblings += plan
        .split(/^(?! )/m)
        .some((step) => /^generated, loops/.test(step) && step.match(/= sum/g)?.length > 1);
    });
  }
  return found;
}

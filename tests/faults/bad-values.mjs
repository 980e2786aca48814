// What an argument is replaced with. Each is a function of the world, and its source text is its name in a failure.
import * as wg from 'wengert';
import { Mine } from './engine.mjs';
import { PARTS } from './world.mjs';

const given = (value, name) => Object.assign(() => value, { toString: () => name });

const NUMBERS = [
  0,
  -0,
  1,
  -1,
  2,
  3,
  9,
  -9,
  0.5,
  -0.5,
  1e-300,
  NaN,
  Infinity,
  -Infinity,
  2 ** 30,
  2 ** 31,
  2 ** 53,
  1e300,
];
const TEXTS = ['', 'x', '3', 'float64', 'bool', '__proto__', 'constructor', 'a\0b', '\ud800'];

function disposed(thing) {
  thing.dispose();
  return thing;
}

function cyclic(holder) {
  holder[0] = holder[1] = holder;
  return holder;
}

const nested = (depth, value) => Array.from({ length: depth }).reduce((inner) => [inner], value);

/** A tensor that has outlived its vmap. */
function escaped(x) {
  let found;
  wg.vmap((row) => (found = wg.keep(row)))(x);
  return found;
}

function detached() {
  const bytes = new Uint8Array(8);
  structuredClone(bytes, { transfer: [bytes.buffer] });
  return bytes;
}

const raise = () => {
  throw new Mine();
};

export const BAD_VALUES = [
  ...NUMBERS.map((number) => given(number, Object.is(number, -0) ? '-0' : String(number))),
  ...TEXTS.map((text) => given(text, JSON.stringify(text))),
  ...PARTS.map((part) => Object.assign((w) => w[part], { toString: () => `w.${part}` })),
  () => 'x'.repeat(1e5),
  () => undefined,
  () => null,
  () => true,
  () => false,
  () => 1n,
  () => Symbol(),

  () => [],
  () => [0],
  () => [-1, -1],
  () => [0.5, NaN],
  () => [2 ** 30, 2 ** 30],
  () => [null],
  () => [[0], [0, 1]],
  () => Array(9).fill(1),
  () => Array(3),
  () => Array(1e5),
  () => new Float32Array(3),
  () => new BigInt64Array(2),
  () => new DataView(new ArrayBuffer(8)),
  () => detached(),

  () => ({}),
  () => ({ unknown: 1 }),
  () => ({ length: 2 }),
  () => Object.create(null),
  () => Object.create(Object.create(null)),
  (w) => Object.freeze({ x: w.x }),
  () => JSON.parse('{"__proto__": 1}'),
  (w) => new Map([[Symbol(), w.x]]),
  (w) => new Set([w.x]),
  () => new Date(),
  () => Promise.resolve(),
  (w) =>
    new (class Unknown {
      x = w.x;
    })(),
  (w) => wg.aux(w.x),
  () => cyclic([]),
  () => cyclic({}),
  (w) => nested(300, w.x),
  () => nested(1e5, 1),

  () => wg.tensor(1),
  () => wg.zeros([0]),
  () => wg.zeros([2, 0, 3]),
  () => wg.ones(Array(8).fill(1)),
  () => wg.full([2, 3], NaN),
  () => wg.tensor(0).expand([2 ** 14, 2 ** 14]),
  () => wg.zeros([2 ** 30, 0], { dtype: 'uint8' }),
  (w) => w.x.gt(0),
  (w) => w.x.to('float64'),
  (w) => w.x.to('complex64'),
  (w) => w.ids.sub(5),
  (w) => [w.x, w.ids],
  (w) => escaped(w.x),
  (w) => disposed(w.x.neg()),
  (w) => disposed(wg.parameter(w.x)),
  () => disposed(new wg.nn.Linear(3, 2)),
  (w) => disposed(new wg.optim.Adam(w.model.parameters())),
  () => disposed(wg.jit(wg.sum)),
  // UI frameworks wrap what they are given.
  (w) => new Proxy(w.x, {}),
  (w) => new Proxy(w.parameter, {}),
  (w) => new Proxy(w.model, {}),

  () => raise,
  () => async () => wg.tensor(1),
  () => async () => raise(),
  () => function* () {},
  () => (x) => x,
  () => () => [],
  () => () => 1,
  () => () => undefined,
  () => () => cyclic([]),
  () => () => disposed(wg.tensor(1)),
  () => () => wg.tensor(1),
  () => () => wg.zeros([0]),
  () => () => wg.tensor(true),
];

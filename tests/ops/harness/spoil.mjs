// Ways to get a call wrong.
import { given, real } from './inputs.mjs';
import { DTYPES } from './samples.mjs';

const NUMBERS = [
  0,
  1,
  -1,
  2,
  7,
  -9,
  0.5,
  NaN,
  Infinity,
  -Infinity,
  2 ** 30,
  2 ** 31 - 1,
  1 - 2 ** 31,
  -(2 ** 31),
  1e300,
];
const LISTS = [
  [],
  [0],
  [-1],
  [0, 0],
  [1, 1, 1],
  [-1, -1],
  [2 ** 30, 2 ** 30],
  [1 - 2 ** 31, 2 ** 31 - 1],
  [0.5],
  [[0], [0, 1]],
  Array(8).fill(1),
  Array(50).fill(1),
];
const OTHERS = [undefined, null, true, '', 'same', 'i,...->', 1n, Symbol(), {}, { unknown: 1 }, [null], () => {}];
const SHAPES = [[], [0], [1], [7], [1, 1], [2, 0], [0, 3, 2], [1, 0, 3, 3], [1, 1, 3, 0], Array(8).fill(1)];
const TENSORS = [
  ...SHAPES.flatMap((shape) => ['float32', 'int32'].map((dtype) => real(...shape).with({ dtype }))),
  given([NaN, Infinity], 'float32'),
];
const ANYTHING = [...NUMBERS, ...LISTS, ...OTHERS, ...TENSORS];

/** What a value is replaced with, besides ANYTHING: values that are nearly right get furthest into an op. */
function nearMisses(value) {
  if (Array.isArray(value))
    return value.flatMap((item, i) => [...NUMBERS, ...nearMisses(item)].map((miss) => value.with(i, miss)));
  if (!value?.draw) return [];
  return [
    ...DTYPES.map((dtype) => real(...value.shape).with({ dtype })),
    ...[-1, 255, 2 ** 31 - 1, -(2 ** 31)].map((id) =>
      value.with({ dtype: 'int32', draw: (_, size) => Array(size).fill(id) }),
    ),
    ...value.shape
      .flatMap((extent, dim) => [0, 1, extent + 1].map((other) => value.with({ shape: value.shape.with(dim, other) })))
      .filter(({ label }) => label !== 'given'),
  ];
}

/** The call with one argument or option spoilt, in every way. */
export function* spoilt(args, params) {
  const hasOptions = args.at(-1)?.constructor === Object;
  const [positional, options] = hasOptions ? [args.slice(0, -1), args.slice(-1)] : [args, []];
  for (let i = 0; i <= positional.length; i++) {
    yield positional.slice(0, i);
    for (const value of [...ANYTHING, ...nearMisses(positional[i])])
      yield [...positional.toSpliced(i, 1, value), ...options];
  }
  for (const { name } of params.filter(({ presence }) => presence !== 'required'))
    for (const value of [...ANYTHING, ...nearMisses(options[0]?.[name])])
      yield [...positional, { ...options[0], [name]: value }];
}

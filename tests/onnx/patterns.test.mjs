// Spelled-out layers run as one op, and give what their nodes would.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { model, node, scalar, tensor, weight } from './make.mjs';
import { assertNear, noisy } from './oracle.mjs';

await wg.init();

const NUMBERS = {
  half: 0.5,
  one: 1,
  two: 2,
  three: 3,
  six: 6,
  zero: 0,
  eps: 1e-3,
  root: Math.SQRT2,
  cubic: 0.044715,
  steep: Math.sqrt(2 / Math.PI),
};
const LEAST = -3.4028234663852886e38;
const TENSORS = [
  ...Object.entries(NUMBERS).map(([name, number]) => scalar(name, number)),
  ...Object.entries({ w: [4], b: [4], matrix: [4, 4], column: [3, 1], bias: [3, 3], wide: [5, 2, 3, 3] }).map(
    ([name, dims]) => weight(name, dims),
  ),
  tensor('deep', [1, 1, 1, 1], [6]),
  tensor('blind', [3, 3], [0, -Infinity, 0, ...Array(3).fill(-Infinity), 0, 0, 0]),
  tensor('least', [3, 3], [0, LEAST, 0, ...Array(3).fill(LEAST), 0, 0, 0]),
];

const mean = (line, axis = -1) => [line, { axes: [axis] }];
const norm = (last, axis) => [
  mean('m = ReduceMean x', axis),
  'c = Sub x m',
  's = Pow c two',
  mean('v = ReduceMean s', axis),
  'e = Add eps v',
  'd = Sqrt e',
  'n = Div c d',
  ...last,
];
const erf = (last) => ['a = Div x root', 'e = Erf a', 'g = Add e one', 'p = Mul x g', last];
const swish = (divisor) => ['a = Add x three', 'c = Clip a zero six', 'p = Mul c x', `y = Div p ${divisor}`];
const attention = (mask, { axis = -1, last = ['y = MatMul p x'] } = {}) => [
  ['k = Transpose x', { perm: [0, 2, 1] }],
  's = MatMul x k',
  'd = Div s two',
  `m = Add d ${mask}`,
  ['p = Softmax m', { axis }],
  ...last,
];
const ATTEND = 'scaledDotProductAttention';

/** The op that the nodes become, or with '!' do not. */
const CASES = {
  'layer norm': ['layerNorm', norm(['t = Mul w n', 'y = Add t b'])],
  'layer norm, through a copy': ['layerNorm', norm([['t = Cast n', { to: 1 }], 'y = Mul t w'], 2)],
  'a norm along another axis': ['!layerNorm', norm(['y = Mul n w'], 1)],
  'a norm with a scale for each row': ['!layerNorm', norm(['y = Mul n column'])],
  'a norm whose mean is read': ['!layerNorm', norm(['y = Add n m'])],
  'RMS norm': [
    'rmsNorm',
    [
      's = Mul x x',
      mean('v = ReduceMean s'),
      'e = Add v eps',
      'd = Sqrt e',
      'r = Reciprocal d',
      'n = Mul x r',
      'y = Mul w n',
    ],
  ],
  GELU: ['gelu', erf('y = Mul p half')],
  'twice GELU': ['!gelu', erf('y = Mul p one')],
  'GELU by tanh': [
    'gelu',
    [
      'c = Pow x three',
      'a = Mul c cubic',
      's = Add x a',
      'u = Mul s steep',
      't = Tanh u',
      'g = Add t one',
      'h = Mul x half',
      'y = Mul h g',
    ],
  ],
  SiLU: ['silu', ['s = Sigmoid x', 'y = Mul s x']],
  'a gate from another value': ['!silu', ['n = Neg x', 's = Sigmoid n', 'y = Mul s x']],
  'hard swish': ['hardswish', swish('six')],
  'hard swish by HardSigmoid': ['hardswish', [['s = HardSigmoid x', { alpha: { f: 1 / 6 } }], 'y = Mul x s']],
  'the default HardSigmoid': ['!hardswish', ['s = HardSigmoid x', 'y = Mul x s']],
  'a constant that adds a dim': ['!hardswish', swish('deep')],
  linear: ['linear', ['p = MatMul x matrix', 'y = Add b p']],
  'a product and a residual': ['!linear', ['p = MatMul x matrix', 'y = Add p x']],
  'attention with a learnt bias': [ATTEND, attention('bias')],
  'attention with a row of the least float': [ATTEND, attention('least')],
  'attention with a row that sees nothing': [ATTEND, attention('blind'), { derives: false }],
  'the same, made zero': [
    ATTEND,
    attention('blind', { last: ['n = IsNaN p', 'z = Where n zero p', 'y = MatMul z x'] }),
    { derives: false },
  ],
  'a softmax over the queries': [`!${ATTEND}`, attention('bias', { axis: 1 })],
  'the same, by a constant that an earlier node has read': [
    `!${ATTEND}`,
    ['h = Mul x two', ['k = Transpose h', { perm: [0, 2, 1] }], ...attention('bias', { axis: 1 }).slice(1)],
  ],
  'a bias that adds a dim': [`!${ATTEND}`, attention('wide')],
};

for (const [name, [expected, lines, { derives = true } = {}]] of Object.entries(CASES)) {
  test(name, async () => {
    const file = model({ nodes: lines.map((line) => node(...[line].flat())), tensors: TENSORS });
    const net = await wg.onnx.load(file);
    // A value that is an output cannot be fused away.
    const spelledOut = await wg.onnx.load(file, { outputs: net.values().map(({ name }) => name) });
    const x = noisy([2, 3, 4]).mul(4);
    const run = (module, x) => [module.forward(x)].flat().at(-1);

    const tape = new wg.Tape();
    const y = tape.run(() => run(net, wg.tensor(x, { requiresGrad: true })));
    const op = expected.replace('!', '');
    assert.equal(
      tape.toJSON().operations.some((each) => each.op === op),
      op === expected,
    );
    for (const actual of [y, wg.jit((x) => run(net, x))(x)]) assertNear(actual, run(spelledOut, x));
    const slopes = (module) => wg.tree.leaves(wg.grad((x, m) => run(m, x).sin().sum(), { argnums: [0, 1] })(x, module));
    if (derives) assertNear(slopes(net), slopes(spelledOut), 1e-4);
  });
}

// Quantised models run as they are, and with `dequantize` become float ones that can be trained.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { longs, model, node, noise, scalar, tensor, weight } from './make.mjs';
import { assertNear, noisy, runtimeOf } from './oracle.mjs';

await wg.init();

const quantised = (name, dims, type = 'int8') =>
  tensor(
    name,
    dims,
    noise(dims, 3).map((n) => Math.round(n * 120) + (type === 'uint8' ? 128 : 0)),
    type,
  );

const TENSORS = [
  quantised('matrix', [4, 3]),
  quantised('table', [5, 4], 'uint8'),
  quantised('filter', [3, 2, 3, 3], 'uint8'),
  quantised('second', [2, 3, 1, 1], 'uint8'),
  tensor('offsets', [3], [900, -2000, 4000], 'int32'),
  tensor('scales', [3], [0.004, 0.006, 0.008]),
  tensor('zeros', [3], [0, 0, 0], 'int8'),
  tensor('middles', [3], [128, 128, 128], 'uint8'),
  ...Object.entries({ fine: 1 / 127, coarse: 0.02 }).map(([name, number]) => scalar(name, number)),
  ...Object.entries({ middle: 128, bottom: 0 }).map(([name, number]) => scalar(name, number, 'uint8')),
  longs('rows', [4, 0, 1, 1]),
  weight('bias', [3]),
];
const DYNAMIC = 'q s z = DynamicQuantizeLinear x';
const toFloat = node('f = Cast p', { to: 1 });

/** The parameters that each has as a float model, and its nodes. */
const CASES = {
  'a dynamic product': [
    ['bias', 'matrix'],
    [DYNAMIC, 'p = MatMulInteger q matrix z zeros', toFloat, 'both = Mul s scales', 'm = Mul f both', 'y = Add m bias'],
  ],
  'a dynamic convolution': [
    ['filter'],
    [
      DYNAMIC,
      node('p = ConvInteger q filter z middle', { pads: [1, 1, 1, 1] }),
      toFloat,
      'both = Mul fine s',
      'y = Mul both f',
    ],
  ],
  'a dynamic product of two values': [
    [],
    [
      DYNAMIC,
      'n = Neg x',
      'r t u = DynamicQuantizeLinear n',
      'p = MatMulInteger q r z u',
      toFloat,
      'both = Mul s t',
      'y = Mul f both',
    ],
  ],
  'a quantised embedding': [['table'], ['g = Gather table rows', 'e = DequantizeLinear g fine middle', 'y = Mul x e']],
  'QDQ, whose range stands for a Relu': [
    ['matrix'],
    [
      'q = QuantizeLinear x fine middle',
      'a = DequantizeLinear q fine middle',
      'w = DequantizeLinear matrix scales zeros',
      'p = MatMul a w',
      'r = QuantizeLinear p fine bottom',
      'y = DequantizeLinear r fine bottom',
    ],
  ],
  'static convolutions around a pool': [
    ['filter', 'offsets', 'second'],
    [
      'q = QuantizeLinear x fine middle',
      node('c = QLinearConv q fine middle filter scales middles coarse bottom offsets', { pads: [1, 1, 1, 1] }),
      node('p = MaxPool c', { kernel_shape: [2, 2] }),
      'd = QLinearConv p coarse bottom second fine middle coarse middle',
      'e = DequantizeLinear d coarse middle',
      'skip = DequantizeLinear c coarse bottom',
      'level = ReduceMean skip',
      'y = Add e level',
    ],
  ],
  'a static product, in opset 10': [
    ['table'],
    [
      't = Transpose table',
      'q = QuantizeLinear x fine middle',
      'p = QLinearMatMul q fine middle t fine middle coarse middle',
      'y = DequantizeLinear p coarse middle',
    ],
    10,
  ],
};

for (const [name, [parameters, nodes, opset]] of Object.entries(CASES)) {
  test(name, async () => {
    const file = model({ nodes, tensors: TENSORS, opset });
    const x = noisy([1, 2, 4, 4]);
    const expected = await (await runtimeOf(file))(x);
    assertNear((await wg.onnx.load(file)).forward(x), expected);

    const net = await wg.onnx.load(file, { dequantize: true });
    assert.deepEqual(Object.keys(net.parameters()).sort(), parameters);
    assert.deepEqual(
      net.values().filter(({ op }) => /Quant|quant|QLinear|Integer/.test(op)),
      [],
    );
    const outputs = net.values().map(({ name }) => name);
    const opened = await wg.onnx.load(file, { dequantize: true, outputs });
    assertNear(opened.forward(x).at(-1), net.forward(x));
    // All that differs is the rounding of the values, by half a step of 255 each time.
    assertNear(wg.jit((x) => net.forward(x))(x), expected, 0.03);
    const gradients = wg.grad((x, m) => m.forward(x).square().sum(), { argnums: [0, 1] })(x, net);
    assert.deepEqual(
      wg.tree.leaves(gradients).map((g) => g.any().item()),
      ['x', ...parameters].map(() => true),
    );
  });
}

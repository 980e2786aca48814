// Valid files that between them use all of the reader, for the mutation tests to spoil.
import { attribute, graph, localFunction, longs, model, node, scalar, tensor, value, weight } from './make.mjs';

const branch = (line) => ({ g: graph({ nodes: [line], outputs: ['o'], tensors: [weight('w', [2])] }) });
const body = {
  g: graph({
    inputs: [value('i', [], 'int64'), value('g', [], 'bool'), 'h'],
    outputs: ['g', 'k'],
    nodes: ['k = Sin h'],
  }),
};
const inputs = [value('x', ['n', 2])];

/** Each has its bytes, and the options to load it with. */
export const SAMPLES = {
  'control.onnx': [
    model({
      inputs,
      nodes: [
        node('t = Constant', { value: { t: scalar('', 1, 'bool') } }),
        node('a = If t', { then_branch: branch('o = Add x w'), else_branch: branch('o = Mul x w') }),
        node('b = Loop n t a', { body }),
        'c = local:F b',
        'y = Reshape c s',
      ],
      tensors: [tensor('n', [], [], 'int64', { 7: [2] }), longs('s', [-1])],
      functions: [
        localFunction('F', {
          nodes: [node('y = Elu x', { alpha: { ref: 'a' } })],
          defaults: [attribute('a', { f: 2 })],
        }),
      ],
    }),
  ],
  'quantised.onnx': [
    model({
      inputs,
      nodes: [
        'q = QuantizeLinear x s z',
        'p = QLinearMatMul q s z w s z s z',
        'a = DequantizeLinear p s z',
        'b = Sigmoid a',
        'c = Mul a b',
        'y = Neg c',
      ],
      tensors: [scalar('s', 0.1), scalar('z', 9, 'uint8'), tensor('w', [2, 1], [], 'uint8', { 5: [3, 200] })],
    }),
    { dequantize: true, outputs: ['c'] },
  ],
};

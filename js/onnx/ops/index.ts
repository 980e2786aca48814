// The table of operators. Constant, If, Loop and Scan belong to the graph, and are not here.
import { add, mul } from '../../ops/elementwise.js';
import { matmul, relu } from '../../ops/layers.js';
import { tensor } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Operator, Operators } from '../operator.js';

/** A function, so that a bundler can drop the table. */
export const operators = (): Operators => ({
  Add: ['data data', () => add],
  Mul: ['data data', () => mul],
  MatMul: ['data data', () => matmul],
  Relu: ['data', () => relu],
  Identity: ['data', () => (x: Tensor) => x],
  Reshape: ['data shape', () => (x: Tensor, shape: number[]) => x.reshape(shape.map((n, d) => n || x.shape[d]))],
  Shape: [
    'like',
    (node) => {
      node.gives(7);
      return (x: Tensor) => tensor(x.shape, { dtype: 'int32' });
    },
  ],
});

let table: Operators | undefined;

/** The operator of ONNX's own domain that has this name, if it is supported. */
export function operatorNamed(name: string): Operator | undefined {
  table ??= operators();
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

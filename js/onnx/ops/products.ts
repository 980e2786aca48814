// Products of matrices, and the determinant.
import { einsum, linear, matmul, ones, where } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';
import { count, expect } from './dims.js';
import { unwrapping } from './types.js';

function gemm(node: Node) {
  node.ignore('broadcast');
  const [alpha, beta] = [node.float('alpha', 1), node.float('beta', 1)];
  const [turnsA, turnsB] = [node.flag('transA'), node.flag('transB')];
  const scaled = (x: Tensor, factor: number) => (factor === 1 ? x : x.mul(factor).to(x.dtype));
  return (a: Tensor, b: Tensor, c?: Tensor) => {
    expect(a.ndim === 2 && b.ndim === 2, 'Gemm takes two matrices');
    const [x, bias] = [turnsA ? a.T : a, c && beta ? scaled(c, beta) : undefined];
    if (turnsB && alpha === 1 && (!bias || `${bias.shape}` === `${b.shape[0]}`)) return linear(x, b, bias);
    const product = scaled(matmul(x, turnsB ? b.T : b), alpha);
    return bias ? product.add(bias.expand(product.shape)) : product;
  };
}

/** Gaussian elimination with partial pivoting. `linalg.det` would add all of linear algebra to a page that loads a model. */
function det(x: Tensor): Tensor {
  expect(x.ndim > 1 && x.shape.at(-1) === x.shape.at(-2), 'Det takes square matrices');
  let result = ones(x.shape.slice(0, -2), { dtype: x.dtype });
  for (let rest = x, n = x.shape[x.ndim - 1]; n; n--) {
    const [rows, best] = [count(n).unsqueeze(1), rest.slice(-1, 0, 1).abs().argmax(-2, { keepdim: true })];
    const swapped = rest.takeAlongDim(where(rows.eq(0), best, where(rows.eq(best), 0, rows)), -2);
    const [[pivot, row], [column, others]] = swapped.split([1, n - 1], -2).map((part) => part.split([1, n - 1], -1));
    result = result.mul(where(best.eq(0), pivot, pivot.neg()).reshape(result.shape));
    rest = others.sub(column.div(where(pivot.eq(0), 1, pivot)).mul(row));
  }
  return result;
}

export const products: Operators = {
  MatMul: ['data data', (node) => unwrapping(node, matmul)],
  Gemm: ['data data data?', (node) => unwrapping(node, gemm(node))],
  Einsum: [
    'data*',
    (node) => {
      const equation = node.text('equation');
      return unwrapping(node, (...xs) => einsum(equation, ...xs));
    },
  ],
  Det: ['data', () => det],
};

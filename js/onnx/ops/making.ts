// Tensors made from nothing, and random ones. A `seed` is refused, since the draws follow `manualSeed`.
import { bernoulli, full, multinomial, rand, randn } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT, INT32 } from '../model.js';
import type { Operator, Operators } from '../operator.js';
import { along, count, dimOf, expect, fromStart, type Numbers } from './dims.js';
import { giving } from './types.js';

const random = (signature: string, isNormal: boolean): Operator => [
  signature,
  (node) => {
    const dtype = giving(node, node.int('dtype', node.types[0] ?? FLOAT));
    const shift = node.float(isNormal ? 'mean' : 'low', 0);
    const scale = isNormal ? node.float('scale', 1) : node.float('high', 1) - shift;
    const shape = signature ? [] : node.ints('shape');
    return (like?: Tensor) =>
      (isNormal ? randn : rand)(like?.shape ?? shape, { dtype })
        .mul(scale)
        .add(shift);
  },
];

export const making: Operators = {
  ConstantOfShape: [
    'shape',
    (node) => {
      const { type, data } = node.literal('value', { type: FLOAT, shape: [], data: [0] });
      const dtype = giving(node, type);
      return (shape: Numbers) => full(shape, data[0], { dtype });
    },
  ],
  Range: [
    'start limit delta',
    (node) => {
      const dtype = giving(node, node.types[0]);
      node.ignore('stash_type');
      return ([start]: Numbers, [limit]: Numbers, [delta]: Numbers) =>
        count(Math.max(Math.ceil((limit - start) / delta), 0), 'float64')
          .mul(delta)
          .add(start)
          .to(dtype);
    },
  ],
  EyeLike: [
    'like',
    (node) => {
      const [dtype, k] = [giving(node, node.int('dtype', node.types[0])), node.int('k', 0)];
      return ({ shape }: Tensor) => {
        expect(shape.length === 2, 'EyeLike takes a matrix');
        return count(shape[1]).sub(count(shape[0]).unsqueeze(1)).eq(k).to(dtype);
      };
    },
  ],
  OneHot: [
    'fixed depth fixed',
    (node) => {
      node.gives(node.types[2]);
      const axis = node.int('axis', -1);
      return (ids: Tensor, [depth]: Numbers, values: Tensor) => {
        const places = fromStart(ids.to('int32'), Math.trunc(depth)).unsqueeze(dimOf(axis, ids.ndim + 1));
        const isHot = along(count(Math.trunc(depth)), places, axis).eq(places);
        return values.indexSelect(0, isHot.to('int32').flatten()).reshape(isHot.shape);
      };
    },
  ],
  RandomNormal: random('', true),
  RandomNormalLike: random('like', true),
  RandomUniform: random('', false),
  RandomUniformLike: random('like', false),
  Bernoulli: [
    'fixed',
    (node) => {
      const dtype = giving(node, node.int('dtype', node.types[0]));
      return (p: Tensor) => bernoulli(p.detach()).to(dtype);
    },
  ],
  Multinomial: [
    'fixed',
    (node) => {
      giving(node, node.int('dtype', INT32));
      const samples = node.int('sample_size', 1);
      return (logits: Tensor) => multinomial(logits.softmax(), samples, { replacement: true });
    },
  ],
};

// Operators that read or write at positions, which may count from the end.
import { where, zeros } from '../../ops/all.js';
import { sizeOf } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import { INT64 } from '../model.js';
import type { Node, Operator, Operators } from '../operator.js';
import { along, count, dimOf, expect, fromStart, trailing } from './dims.js';
import { numberIn } from './elementwise.js';
import { unwrapping } from './types.js';

export function gather(x: Tensor, axis: number, ids: Tensor): Tensor {
  const dim = dimOf(axis, x.ndim);
  const index = numberIn(ids);
  if (index !== undefined) return x.select(dim, index);
  const picked = x.indexSelect(dim, fromStart(ids, x.shape[dim]).flatten());
  return picked.reshape([...x.shape.slice(0, dim), ...ids.shape, ...x.shape.slice(dim + 1)]);
}

/** `x` as the rows that the tuples in the last dim of `ids` pick among, and the row of each tuple. */
function rowsOf(x: Tensor, ids: Tensor, batchDims = 0): [rows: Tensor, places: Tensor] {
  const [batch, indexed] = [x.shape.slice(0, batchDims), batchDims + ids.shape[ids.ndim - 1]];
  expect(
    indexed <= x.ndim && `${batch}` === `${ids.shape.slice(0, -1).slice(0, batchDims)}`,
    'the indices do not fit the data',
  );
  const first = trailing(count(sizeOf(batch)).reshape(batch), ids.ndim - 1 - batchDims).expand(ids.shape.slice(0, -1));
  // Gathering each index from a range checks it, so that it cannot spill into the next dim.
  const places = x.shape
    .slice(batchDims, indexed)
    .reduce((place, extent, i) => place.mul(extent).add(gather(count(extent), 0, ids.select(-1, i))), first);
  return [x.reshape([sizeOf(x.shape.slice(0, indexed)), ...x.shape.slice(indexed)]), places];
}

function scatterer(node: Node) {
  const reduce = node.choice('reduction', { none: '', add: 'sum', mul: 'prod', max: 'amax', min: 'amin' } as const);
  return (x: Tensor, dim: number, ids: Tensor, updates: Tensor) =>
    reduce
      ? unwrapping(node, (x, updates) => x.scatterReduce(dim, ids, updates, reduce))(x, updates)
      : x.scatter(dim, ids, updates);
}

const scatterElements: Operator = [
  'data fixed data',
  (node) => {
    const [axis, scatter] = [node.int('axis', 0), scatterer(node)];
    return (x: Tensor, ids: Tensor, updates: Tensor) =>
      scatter(x, axis, fromStart(ids, x.shape[dimOf(axis, x.ndim)]), updates);
  },
];

function unique(node: Node) {
  node.gives(node.types[0], INT64);
  const [isSorted, isFlat, axis] = [node.flag('sorted', true), !node.has('axis'), node.int('axis', 0)];
  return (input: Tensor) => {
    const x = isFlat ? input.flatten() : input;
    const [, inverse, counts] = x.detach().unique(isFlat ? null : axis, { returnInverse: true, returnCounts: true });
    const firsts = counts.scatterReduce(0, inverse, count(inverse.size), 'amin', { includeSelf: false });
    const order = isSorted ? count(counts.size) : firsts.argsort();
    const ids = firsts.gather(0, order);
    return [x.indexSelect(axis, ids), ids, order.argsort().gather(0, inverse), counts.gather(0, order)];
  };
}

export const indexing: Operators = {
  Gather: [
    'data fixed',
    (node) => {
      const axis = node.int('axis', 0);
      return (x: Tensor, ids: Tensor) => gather(x, axis, ids);
    },
  ],
  GatherElements: [
    'data fixed',
    (node) => {
      const axis = node.int('axis', 0);
      return (x: Tensor, ids: Tensor) => x.gather(axis, fromStart(ids, x.shape[dimOf(axis, x.ndim)]));
    },
  ],
  GatherND: [
    'data fixed',
    (node) => {
      const batchDims = node.int('batch_dims', 0);
      return (x: Tensor, ids: Tensor) => {
        const [rows, places] = rowsOf(x, ids, batchDims);
        return gather(rows, 0, places);
      };
    },
  ],
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: [
    'data fixed data',
    (node) => {
      const scatter = scatterer(node);
      return (x: Tensor, ids: Tensor, updates: Tensor) => {
        const [rows, places] = rowsOf(x, ids);
        const shape = [places.size, ...rows.shape.slice(1)];
        return scatter(rows, 0, along(places.flatten(), rows, 0).expand(shape), updates.reshape(shape)).reshape(
          x.shape,
        );
      };
    },
  ],
  TensorScatter: [
    'data data fixed?',
    (node) => {
      const [axis, wraps] = [node.int('axis', -2), node.choice('mode', { linear: false, circular: true })];
      return (cache: Tensor, update: Tensor, starts = zeros([1], { dtype: 'int32' })) => {
        const dim = dimOf(axis, cache.ndim);
        const ids = along(starts, cache, 0).add(along(count(update.shape[dim]), cache, dim));
        return cache.scatter(dim, (wraps ? ids.remainder(cache.shape[dim]) : ids).expand(update.shape), update);
      };
    },
  ],
  ReverseSequence: [
    'data fixed',
    (node) => {
      const [batch, time] = [node.int('batch_axis', 1), node.int('time_axis', 0)];
      return (x: Tensor, lengths: Tensor) => {
        const steps = along(count(x.shape[time]), x, time);
        const mirrored = along(lengths, x, batch).sub(steps).sub(1);
        return x.gather(time, where(mirrored.lt(0), steps, mirrored).expand(x.shape));
      };
    },
  ],
  Compress: [
    'data condition',
    (node) => {
      const [isFlat, axis] = [!node.has('axis'), node.int('axis', 0)];
      return (x: Tensor, condition: number[]) =>
        (isFlat ? x.flatten() : x).indexSelect(
          axis,
          condition.flatMap((isKept, i) => (isKept ? i : [])),
        );
    },
  ],
  NonZero: [
    'fixed',
    (node) => {
      node.gives(INT64);
      return (x: Tensor) => x.nonzero().T;
    },
  ],
  Unique: ['data', unique],
};

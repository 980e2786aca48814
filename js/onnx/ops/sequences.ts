// Sequences inside a graph, which PyTorch's exporter makes of `unbind` and `as_strided`. One is held as its tensors stacked
// along a new first dim, so it passes through loops and transforms as any tensor does, and they must share one shape.
import { cat, stack, zeros } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT, INT64 } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { constant, dimOf, expect, type Numbers } from './dims.js';
import { gather } from './indexing.js';
import { giving } from './types.js';

const UNEVEN = 'a sequence whose tensors differ in shape is not supported';

function splitToSequence(node: Node) {
  const [axis, keepsDim] = [node.int('axis', 0), node.flag('keepdims', true)];
  return (x: Tensor, sizes?: Numbers) => {
    const [dim, size] = [dimOf(axis, x.ndim), sizes?.[0] ?? 1];
    expect(x.shape[dim] % size === 0 && !sizes?.some((other) => other !== size), UNEVEN);
    return (sizes || keepsDim ? x.unflatten(dim, [x.shape[dim] / size, size]) : x).movedim(dim, 0);
  };
}

function insert(sequence: Tensor, x: Tensor, [position]: Numbers = [sequence.shape[0]]): Tensor {
  const [length, ...shape] = sequence.shape;
  const at = position === length ? length : dimOf(position, length);
  expect(!length || `${shape}` === `${x.shape}`, UNEVEN);
  return length ? cat([sequence.slice(0, 0, at), x.unsqueeze(0), sequence.slice(0, at)]) : x.unsqueeze(0);
}

function construct(...xs: Tensor[]): Tensor {
  expect(new Set(xs.map(({ shape }) => `${shape}`)).size === 1, UNEVEN);
  return stack(xs);
}

export const sequences: Operators = {
  SplitToSequence: ['data split?', splitToSequence],
  SequenceConstruct: ['data*', () => construct],
  SequenceInsert: ['data data position?', () => insert],
  SequenceAt: ['data fixed', () => (sequence: Tensor, at: Tensor) => gather(sequence, 0, at.reshape([]))],
  SequenceEmpty: [
    '',
    (node) => {
      const dtype = giving(node, node.int('dtype', FLOAT));
      return () => zeros([0], { dtype });
    },
  ],
  SequenceLength: [
    'like',
    (node) => {
      node.gives(INT64);
      return (sequence: Tensor) => constant(sequence.shape[0]);
    },
  ],
  ConcatFromSequence: [
    'data',
    (node) => {
      const [axis, join] = [node.int('axis'), node.flag('new_axis') ? stack : cat];
      return (sequence: Tensor) => join(sequence.unbind(), axis);
    },
  ],
};

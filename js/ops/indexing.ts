// Ops that write at positions, and give a new tensor.
import { showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { fromData } from '../tensor/from-data.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Along, Either, Indices, Operand } from './types.js';

/** `x`, with `src[i][j]` in the place of `x[i][ids[i][j]]`, for dim 1. A scalar `src` goes to every position. */
export const scatter: (
  x: Operand,
  ...rest: Along<
    [ids: Indices, src: Operand],
    {
      /** By default 'replace', and the last of several that go to one place stays. */
      reduce?: 'replace' | 'add' | 'multiply';
    }
  >
) => Tensor = op('scatter');

/** Like `scatter`, but each place takes the reduction of all that go to it. */
export const scatterReduce: (
  x: Operand,
  ...rest: Along<
    [ids: Indices, src: Operand, reduce: 'sum' | 'prod' | 'mean' | 'amax' | 'amin'],
    {
      /** Whether the element of `x` takes part; true by default. A place that nothing goes to keeps it either way. */
      includeSelf?: boolean;
    }
  >
) => Tensor = op('scatterReduce');

/** `x`, with slice `i` of `src` added to slice `ids[i]`. */
export const indexAdd: (
  x: Operand,
  ...rest: Along<
    [ids: Indices, src: Operand],
    {
      /** The factor on `src`; by default 1. */
      alpha?: number;
    }
  >
) => Tensor = op('indexAdd');

/** `x`, with slice `i` of `src` in the place of slice `ids[i]`. */
export const indexCopy: (x: Operand, ...rest: Along<[ids: Indices, src: Operand]>) => Tensor = op('indexCopy');

/** `x`, with the slices at a list of positions filled with a value. */
export const indexFill: (x: Operand, ...rest: Along<[ids: Indices, value: Operand]>) => Tensor = op('indexFill');

const put = op('indexPut');

/** Adds positions to a list for each dim of x. A mask stands for those of its true elements, in each of its dims. */
function addEntry(x: Operand, lists: Tensor[], entry: Indices): Tensor[] {
  const ids = isTensor(entry) ? entry : fromData('indexPut', entry, {}, 'int32');
  if (ids.dtype !== 'bool') return [...lists, ids];
  if (!isTensor(x) || !ids.ndim || ids.shape.some((extent, d) => extent !== x.shape[lists.length + d]))
    fail('Shape', 'indexPut', `a mask of shape ${showShape(ids.shape)} does not match the dims that it indexes`);
  const places = Array.from(ids.data()).flatMap((isSet, i) => (isSet ? i : []));
  let step = ids.size;
  return lists.concat(
    ids.shape.map((extent) => {
      step /= extent;
      return fromData(
        'indexPut',
        places.map((i) => Math.floor(i / step) % extent),
        {},
        'int32',
      );
    }),
  );
}

/**
 * `x` after PyTorch's `x[ids[0], ids[1], ...] = values`, or `+=` with `accumulate`. The entries of `ids` broadcast, and
 * may count from the end. A bool mask among them is read, so under `jit` and `vmap` use `where` for that.
 */
export const indexPut: (
  x: Operand,
  ids: readonly Indices[] | Tensor,
  values: Operand,
  ...rest: Either<[accumulate?: boolean], ['accumulate']>
) => Tensor = (x, ids, ...rest) =>
  !Array.isArray(ids) || !ids.length
    ? put(x, ids, ...rest)
    : within('indexPut', () => {
        const lists = [...(ids as Indices[])].reduce<Tensor[]>((earlier, entry) => addEntry(x, earlier, entry), []);
        const shape: number[] = [];
        for (const list of lists)
          for (const [d, extent] of [...list.shape].reverse().entries()) {
            if (extent !== 1 && (shape[d] ?? 1) !== 1 && extent !== shape[d])
              fail('Shape', 'indexPut', `ids of shapes ${lists.map((each) => showShape(each.shape))} do not broadcast`);
            if ((shape[d] ?? 1) === 1) shape[d] = extent;
          }
        shape.reverse();
        const [first, ...others] = lists.map((list) => list.expand(shape));
        return put(x, first.stack(others), ...rest);
      });

/** `x`, with `src` in the place of `x.slice(dim, start, end, step)`. */
export const sliceScatter: (
  x: Operand,
  src: Operand,
  ...rest: Either<
    [dim?: number, start?: number | null, end?: number | null, step?: number],
    ['dim', 'start', 'end', 'step']
  >
) => Tensor = op('sliceScatter');

/** `x`, with `src` in the place of `x.select(dim, index)`. */
export const selectScatter: (x: Operand, src: Operand, ...rest: Along<[index: number]>) => Tensor = op('selectScatter');

/** `gather`, where `x` and `ids` broadcast in the other dims. With no dim, both are flattened. */
export const takeAlongDim: (x: Operand, ids: Indices, ...rest: Either<[dim?: number | null], ['dim']>) => Tensor =
  op('takeAlongDim');

// Binary search.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Indices, Operand } from '../types.js';
import { link } from './link.js';

/** Where each value would go in the last dim of `sorted`, which is one list for all, or has one for each row of `values`. */
export const searchsorted: (
  sorted: Tensor,
  values: Operand,
  options?: {
    /** Puts a value after those that equal it. */
    right?: boolean;
    /** 'right' is the same as `right: true`. */
    side?: 'left' | 'right';
    /** Changes nothing, since the result is int32 either way. */
    outInt32?: boolean;
    /** The positions that sort `sorted`, if it is not in order. */
    sorter?: Indices | null;
  },
) => Tensor = op('searchsorted', link);

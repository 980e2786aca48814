import { fail } from '../base/errors.js';
import type { DType } from '../engine/dtype.js';
import { fromData } from '../tensor/from-data.js';
import { Structure } from '../tree/structure.js';

/** Opens the tree that a solver starts from. A plain number stands for a scalar. */
export function openUnknowns(op: string, name: string, given: unknown, accepts: (dtype: DType) => boolean): Structure {
  const tree = new Structure(op, 'data', typeof given === 'number' ? fromData(op, given) : given, name);
  if (!tree.tensors.length)
    fail('Argument', op, `${name} holds no tensor, and only tensors can vary. Make one with wg.tensor()`);
  for (const [i, { dtype }] of tree.tensors.entries())
    if (!accepts(dtype)) fail('DType', op, `${tree.paths[i]} must be float32 or float64, but is ${dtype}`);
  return tree;
}

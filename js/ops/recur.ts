// The loop of a recurrent layer, which is a family of its own. Its C is in src/recurrent/.
import type { Tensor } from '../tensor/tensor.js';
import { recurrent } from '../wasm/families.js';
import { linker } from '../wasm/family.js';
import { op } from './call.js';

export const link = /* @__PURE__ */ linker(recurrent);

/** An LSTM's, a GRU's, or a plain RNN's with either activation. */
export type CellKind = 'lstm' | 'gru' | 'tanh' | 'relu';

/**
 * Carries a state along `terms`, which is [length, batch, gates * hidden] and holds what the input and the biases add to
 * the gates. Gives h and c after each step. Past an example's length, its state stays as it is.
 */
export const recur: (
  terms: Tensor,
  weight: Tensor,
  h0: Tensor,
  options: { cell: CellKind; c0?: Tensor; bias?: Tensor; projection?: Tensor; lengths?: Tensor; reverse?: boolean },
) => [h: Tensor, c: Tensor, gates: Tensor] = op('recur', link);

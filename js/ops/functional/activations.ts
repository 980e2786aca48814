// The activations that are functions only.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Operand } from '../types.js';
import { link } from './link.js';

/** `softmax(-x)` along a dim, by default the last. */
export const softmin: (x: Operand, dim?: number) => Tensor = op('softmin', link);

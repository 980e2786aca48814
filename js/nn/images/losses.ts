// The loss for sequences whose alignment is not known.
import { checkNoMore } from '../../base/checks.js';
import { choice, flag, readCall, whole } from '../../base/options.js';
import { type CtcLossOptions, ctcLoss } from '../../ops/images/index.js';
import type { Indices } from '../../ops/types.js';
import type { Tensor } from '../../tensor/tensor.js';
import { Module } from '../module.js';

// Not #private, which clone() cannot copy.
const SETTINGS = Symbol('settings');

/** `ctcLoss` as a module. */
export class CTCLoss extends Module {
  private readonly [SETTINGS]: CtcLossOptions;

  constructor(options?: CtcLossOptions, ...surplus: never[]) {
    super();
    const table = { blank: whole(0, 0), reduction: choice('mean', 'sum', 'none'), zeroInfinity: flag(false) };
    this[SETTINGS] = readCall('CTCLoss', {}, options, surplus, table);
  }

  forward(
    logProbs: Tensor,
    targets: Indices,
    inputLengths: Indices,
    targetLengths: Indices,
    ...surplus: never[]
  ): Tensor {
    checkNoMore('CTCLoss', surplus);
    return ctcLoss(logProbs, targets, inputLengths, targetLengths, this[SETTINGS]);
  }
}

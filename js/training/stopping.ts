// Early stopping: ending a run whose loss no longer falls.
import { flag, type Option, readOptions, real, whole } from '../base/options.js';
import { unscoped } from '../memory/scopes.js';
import type { Module } from '../nn/module.js';
import type { StateDict } from '../tree/state-dict.js';

/** When `fit` stops early. It watches the validation loss, or the training loss if there is no validation. */
export interface EarlyStoppingOptions {
  /** It stops after this many epochs in a row that are no better than the best; by default 0, which acts as 1. */
  patience?: number;
  /** How much lower a loss must be to count as better; by default 0. */
  minDelta?: number;
  /** Whether the model ends with the parameters and buffers of its best epoch, unless the run is aborted. */
  restoreBest?: boolean;
}

export const stoppingOption: Option<Required<EarlyStoppingOptions>> = (op, name, given) =>
  readOptions(`${op}'s ${name}`, given as object, [], {
    patience: whole(0, 0),
    minDelta: real(0),
    restoreBest: flag(false),
  });

export class EarlyStopping {
  bestEpoch: number | null = null;
  #bestLoss = Infinity;
  #bestState: StateDict | undefined;
  #waited = 0;

  constructor(
    readonly model: Module,
    readonly options: Required<EarlyStoppingOptions>,
  ) {}

  /** Notes an epoch's loss, and gives whether to stop. */
  isDue(epoch: number, loss: number): boolean {
    if (!(loss < this.#bestLoss - this.options.minDelta)) return ++this.#waited >= this.options.patience;
    this.dispose();
    if (this.options.restoreBest) this.#bestState = unscoped(() => this.model.stateDict());
    [this.bestEpoch, this.#bestLoss, this.#waited] = [epoch, loss, 0];
    return false;
  }

  restore(): void {
    if (this.#bestState) this.model.loadStateDict(this.#bestState);
  }

  dispose(): void {
    for (const tensor of Object.values(this.#bestState ?? {})) tensor.dispose();
  }
}

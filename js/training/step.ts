// What fit does with one batch: a training step that refuses what is not finite, or an evaluation.
import { callNow, showShape } from '../base/checks.js';
import { fail, WengertError } from '../base/errors.js';
import { jit } from '../compile/jit.js';
import { unscoped, within } from '../memory/scopes.js';
import { type Module, partsOf } from '../nn/module.js';
import { stack } from '../ops/all.js';
import { transaction } from '../ops/state.js';
import { normOf } from '../optim/clip.js';
import { GUARD, type Guard, type Optimizer } from '../optim/optimizer.js';
import { fromData } from '../tensor/from-data.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { Aux } from '../tree/structure.js';
import type { Measure } from './measures.js';

const OP = 'fit';

/** Below this, a gradient times the learning rate, and its square, are far from overflowing a float32. */
const SAFE_NORM = 1e15;

const isAllFinite = (x: Tensor): boolean => x.isfinite().all().item<boolean>();

/** A batch, and the number of terms that each measure of it is the mean of. */
export interface Batch {
  x: unknown;
  y: unknown;
  terms: number[];
}

/** Gives a value for each measure, the loss first. */
type Pass<Rest extends unknown[] = []> = (x: unknown, y: unknown, hasTerms: boolean[], ...rest: Rest) => Tensor[];

function refuse(fault: string): never {
  const advice = 'Lower the learning rate, set clipNorm, look for NaN in the data, or find the op with detectAnomaly()';
  return fail('NonFinite', OP, `${fault}, so that step was not taken. ${advice}`);
}

export class Stepper {
  readonly #compiled?: { learn: Pass<[safeNorm: Tensor]> & { dispose(): void }; measure: Pass & { dispose(): void } };

  constructor(
    readonly model: Module,
    readonly optimizer: Optimizer,
    readonly measures: readonly Measure[],
    readonly clipNorm: number | null,
    compile: boolean,
  ) {
    if (compile) this.#compiled = unscoped(() => ({ learn: jit(this.#learnIfSafe), measure: jit(this.#measure) }));
  }

  /** Takes step number `step`, or throws with nothing changed. */
  learn({ x, y, terms }: Batch, step: number): number[] {
    const hasTerms = terms.map(Boolean);
    const safeNorm = SAFE_NORM / this.optimizer.groups.reduce((most, { lr }) => Math.max(most, lr), 1);
    return this.#inMode(true, () => {
      try {
        if (this.#compiled) return this.#compiled.learn(x, y, hasTerms, fromData(OP, safeNorm));
      } catch (error) {
        // Nothing has changed. The careful step finds the cause, or that the update is finite after all.
        if (!(error instanceof WengertError && error.kind === 'Index')) throw error;
      }
      return this.#learnCarefully(x, y, hasTerms, safeNorm, step);
    });
  }

  evaluate({ x, y, terms }: Batch): number[] {
    return this.#inMode(false, () => (this.#compiled?.measure ?? this.#measure)(x, y, terms.map(Boolean)));
  }

  dispose(): void {
    this.#compiled?.learn.dispose();
    this.#compiled?.measure.dispose();
  }

  /** Between batches, every module is in the mode that the caller left it in. */
  #inMode(training: boolean, fn: () => Tensor[]): number[] {
    const { model } = this;
    const run = () => within(OP, () => fn().map((value) => value.item()));
    if (model.training === training) return run();
    const modes = [model, ...partsOf(model)].map((part) => [part, part.training] as const);
    try {
      model.train(training);
      return run();
    } finally {
      for (const [part, mode] of modes) part.training = mode;
    }
  }

  readonly #measure: Pass = (x, y, hasTerms) => {
    const output = this.model.forward(...((Array.isArray(x) ? x : [x]) as never[]));
    return this.measures.map(({ what, of }, i) => {
      const given = callNow(OP, of, output, y, hasTerms[i]);
      const isNumber = i > 0 && typeof given === 'number';
      const value = isNumber
        ? fromData(OP, given, { dtype: 'float64' })
        : checkTensor(OP, i ? what : 'what the loss function returns', given);
      if (value.size !== 1)
        fail('Shape', OP, `${what} must be one number, but has the shape ${showShape(value.shape)}. Take its mean()`);
      return value;
    });
  };

  /** A throw inside `minimize` undoes all that the forward pass wrote. */
  #minimize(measure: () => Tensor[], guard: Guard): Tensor[] {
    const fn = () => {
      const values = measure();
      return [values[0], new Aux(values)] as const;
    };
    return this.optimizer.minimize(fn, { clipNorm: this.clipNorm, [GUARD]: guard })[1].value;
  }

  /**
   * A compiled step cannot read values, but changes nothing if one of its ops fails. So where the loss is not finite or
   * the gradients are not safe, it looks up an index that is out of range. The loss depends on that, so jit keeps it.
   */
  readonly #learnIfSafe: Pass<[safeNorm: Tensor]> = (x, y, hasTerms, safeNorm) => {
    let values: Tensor[];
    const measure = () => {
      values = this.#measure(x, y, hasTerms);
      return values;
    };
    return this.#minimize(measure, (update, gradients) => {
      const loss = values[0].reshape([1]);
      const norms = stack(Array.from(gradients.values(), (gradient) => gradient.norm()));
      const isSafe = norms.lt(safeNorm).all().logicalAnd(loss.isfinite());
      values[0] = loss.indexSelect(0, isSafe.logicalNot().to('int32'));
      update();
    });
  };

  #learnCarefully(x: unknown, y: unknown, hasTerms: boolean[], safeNorm: number, step: number): Tensor[] {
    const measure = () => {
      const values = this.#measure(x, y, hasTerms);
      const loss = values[0].item();
      return Number.isFinite(loss) ? values : refuse(`the loss of step ${step} is ${loss}`);
    };
    return this.#minimize(measure, (update, gradients, parameters) => {
      if ([...gradients.values()].every((gradient) => normOf(gradient).item() < safeNorm)) return update();
      const reached = [...parameters].filter(([, parameter]) => gradients.has(parameter));
      for (const [name, parameter] of reached)
        if (!isAllFinite(gradients.get(parameter) as Tensor))
          refuse(`the gradient of "${name}" in step ${step} is not finite`);
      // This update can be undone, for which it copies all that it writes.
      transaction(OP, () => {
        update();
        const states = Object.entries(this.optimizer.stateDict());
        for (const [name, parameter] of reached) {
          const moments = states.filter(([key]) => key.replace(/\.\w+$/, '') === name).map(([, moment]) => moment);
          if (![parameter, ...moments].every(isAllFinite))
            refuse(`the update of "${name}" in step ${step} is not finite`);
        }
      });
    });
  }
}

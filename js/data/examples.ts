// Tensors that hold one example in each row, and passes over them.
import { reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { unscoped, within } from '../memory/scopes.js';
import { arange } from '../ops/making.js';
import { spillNow } from '../spill/sweep.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';

/** Gives the number of examples, which all the tensors must agree on. */
function countExamples(op: string, name: string, tensors: readonly Tensor[]): number {
  if (!Array.isArray(tensors) || !tensors.length) reject(op, name, 'an array of tensors, such as [x, y]', tensors);
  const shapes = Array.from(tensors, (tensor) => checkTensor(op, `each of ${name}`, tensor).shape);
  if (shapes.some((shape) => !shape.length || shape[0] !== shapes[0][0])) {
    const shown = shapes.map(showShape).join(' and ');
    fail('Shape', op, `${name} must have the same number of examples along dim 0, but the shapes are ${shown}`);
  }
  return shapes[0][0];
}

export class Examples {
  readonly count: number;
  readonly batchCount: number;
  readonly #tensors: readonly Tensor[];

  /** `name` is how messages refer to the tensors. */
  constructor(
    readonly op: string,
    name: string,
    tensors: readonly Tensor[],
    readonly batchSize: number,
    dropLast: boolean,
  ) {
    this.count = countExamples(op, name, tensors);
    this.batchCount = (dropLast ? Math.floor : Math.ceil)(this.count / batchSize);
    this.#tensors = [...tensors];
  }

  /**
   * The batches from number `first` on, in the order that `arrange` gives the rows. No scope owns a batch, or one around
   * the loop would hold them all. The caller may have kept it, so it is spilled afterwards rather than disposed of.
   */
  *pass(arrange: (count: number) => Tensor = arange, first = 0): Generator<Tensor[], void> {
    const order = unscoped(() => arrange(this.count));
    const gather = (start: number) => {
      const rows = order.slice(0, start, Math.min(start + this.batchSize, this.count));
      return this.#tensors.map((tensor) => tensor.indexSelect(0, rows));
    };
    try {
      for (let i = first; i < this.batchCount; i++) {
        const batch = unscoped(() => within(this.op, () => gather(i * this.batchSize)));
        try {
          yield [...batch];
        } finally {
          spillNow(batch);
        }
      }
    } finally {
      order.dispose();
    }
  }
}

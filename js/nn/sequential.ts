import { checkNoMore, reject } from '../base/checks.js';
import type { Tensor } from '../tensor/tensor.js';
import { declareFields, dependOnFields } from './fields.js';
import { Module } from './module.js';

/** A module of one tensor to another. */
export type Layer = Module & {
  /** Computes the layer's output. */
  forward(x: Tensor): Tensor;
};

/**
 * Runs its layers in order. They are its fields 0, 1, 2 and so on, which is how PyTorch names them.
 * @example
 * ```js
 * const { Linear, ReLU, Sequential } = wg.nn;
 * const model = new Sequential(new Linear(4, 16), new ReLU(), new Linear(16, 3));
 * console.log(model.forward(wg.randn([8, 4])).shape); // [8, 3]
 * console.log(model[2].weight.shape); // [3, 16]
 * ```
 */
export class Sequential extends Module {
  [index: number]: Layer;
  /** How many layers it has. */
  readonly length: number;

  constructor(...layers: Layer[]) {
    super();
    for (const layer of layers) {
      if (!(layer instanceof Module) || typeof layer.forward !== 'function')
        reject('Sequential', 'each argument', 'a module with a forward method', layer);
    }
    Object.assign(this, layers);
    this.length = layers.length;
    declareFields(this);
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('Sequential', surplus);
    for (const layer of this) x = layer.forward(x);
    return x;
  }

  /** Its layers, in order. */
  *[Symbol.iterator](): IterableIterator<Layer> {
    dependOnFields(this);
    for (let i = 0; i < this.length; i++) yield this[i];
  }
}

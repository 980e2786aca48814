import { zerosLike } from '../ops/making.js';
import { derivativeOrThrow, nameOf } from '../tensor/refusals.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';
import type { Flow } from '../tensor/transfer.js';

export const keyOf = (tensor: Tensor | number): number => (isTensor(tensor) ? tensor.key : tensor);

/** The gradients that a map refuses when they are asked for, by key. */
export let obstaclesOf: (map: GradientMap) => Map<number, Flow>;

/** Gradients by tensor key. A tensor may stand for its key. */
export class GradientMap extends Map<number, Tensor> {
  readonly #obstacles = new Map<number, Flow>();

  static {
    obstaclesOf = (map) => map.#obstacles;
  }

  /**
   * The gradient, or a `VjpRefusal` if it would be wrong or silently empty. A tensor that the output does not use gets
   * zeros, and one that requires no gradient gets `undefined`.
   */
  override get(tensor: Tensor | number): Tensor | undefined {
    const key = keyOf(tensor);
    if (super.has(key)) return super.get(key);
    const obstacle = this.#obstacles.get(key);
    if (obstacle)
      derivativeOrThrow(obstacle, () => (isTensor(tensor) ? nameOf(tensor) : `the tensor with key ${key}`), false);
    return isTensor(tensor) && tensor.requiresGrad ? zerosLike(tensor) : undefined;
  }

  /** Whether it holds a gradient for the tensor. It holds none for one that is refused or unused. */
  override has(tensor: Tensor | number): boolean {
    return super.has(keyOf(tensor));
  }

  override set(tensor: Tensor | number, gradient: Tensor): this {
    return super.set(keyOf(tensor), gradient);
  }

  /** Removes the tensor's gradient, and says whether there was one. */
  override delete(tensor: Tensor | number): boolean {
    return super.delete(keyOf(tensor));
  }
}

export function gradientMapOf(flows: Iterable<Flow>, allowZero: boolean): GradientMap {
  const map = new GradientMap();
  for (const flow of flows) {
    if (!flow.value) continue;
    if (!flow.op || (flow.status === 'blocked' && allowZero)) map.set(flow.key, flow.value);
    else obstaclesOf(map).set(flow.key, flow);
  }
  return map;
}

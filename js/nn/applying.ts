// The base of the layers that apply an op with fixed settings.
import { checkNoMore } from '../base/checks.js';
import { readCall } from '../base/options.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const OP = Symbol('op');
const APPLY = Symbol('apply');

/** For the constructor of a layer that has no options. */
export const checkCall = (op: string, leading: Record<string, unknown>, surplus: unknown[]) =>
  readCall(op, leading, undefined, surplus, {});

export abstract class Stateless<Output = Tensor> extends Module {
  private readonly [OP]: string;
  private readonly [APPLY]: (x: Tensor) => Output;

  /** @internal `apply` must not close over the layer, since a clone shares it. */
  constructor(op: string, apply: (x: Tensor) => Output) {
    super();
    this[OP] = op;
    this[APPLY] = apply;
  }

  forward(x: Tensor, ...surplus: never[]): Output {
    checkNoMore(this[OP], surplus);
    return this[APPLY](checkTensor(this[OP], 'x', x));
  }
}

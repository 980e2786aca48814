// Value trees: tensors inside arrays, plain objects, Maps, modules and registered classes.
import { callNow, checkFunction, checkNoMore, checkOptions, reject } from '../base/checks.js';
import { isDifferentiable } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import type { Module } from '../nn/module.js';
import { zerosLike } from '../ops/making.js';
import { isParameter } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { fitDirection } from './direction.js';
import { GradientMap } from './gradient-map.js';
import type { Gradient } from './gradient-types.js';
import { addContainer, Structure } from './structure.js';

/** What `map` gives: the same tree, in which a module has become a record by dotted name. */
export type Mapped<T> = T extends Module ? Record<string, Tensor> : T;

/** The tensors of a tree, in order. Those of a module are its trainable parameters, and an `Aux` has none. */
export function leaves(value: unknown, ...surplus: never[]): Tensor[] {
  checkNoMore('tree.leaves', surplus);
  return new Structure('tree.leaves', 'gradient', value).tensors;
}

/** A tree of the same form, with `fn` of each tensor and of what the `others` have in its place. */
export function map<T>(fn: (leaf: Tensor, ...others: Tensor[]) => unknown, value: T, ...others: unknown[]): Mapped<T> {
  checkFunction('tree.map', 'fn', fn);
  const structure = new Structure('tree.map', 'gradient', value);
  const aligned = others.map((other, i) => structure.align(other, `tree ${i + 1}`) as Tensor[]);
  return structure.map(
    structure.tensors.map((leaf, i) => callNow('tree.map', fn, leaf, ...aligned.map((tree) => tree[i]))),
  ) as Mapped<T>;
}

/** Builds the gradient of `value` from a gradient map. A float tensor that the map lacks gets zeros. */
export function fromGradMap<T>(
  value: T,
  gradients: ReadonlyMap<number | Tensor, Tensor>,
  ...surplus: never[]
): Gradient<T> {
  const op = 'tree.fromGradMap';
  checkNoMore(op, surplus);
  if (!(gradients instanceof Map)) reject(op, 'the gradient map', 'a Map', gradients);
  const structure = new Structure(op, 'gradient', value);
  const gradientOf = (leaf: Tensor) => {
    if (!isDifferentiable(leaf.dtype) || (isParameter(leaf) && !leaf.requiresGrad)) return null;
    return checkTensor(op, 'each gradient', gradients.get(leaf) ?? gradients.get(leaf.key) ?? zerosLike(leaf));
  };
  return within(op, () => structure.mirror(structure.tensors.map(gradientOf))) as Gradient<T>;
}

/** Turns a gradient of `value` back into a map by tensor key. */
export function toGradMap<T>(value: T, gradient: Gradient<T>, ...surplus: never[]): GradientMap {
  const op = 'tree.toGradMap';
  checkNoMore(op, surplus);
  const structure = new Structure(op, 'gradient', value);
  return within(op, () => {
    const gradients = new GradientMap();
    structure.align(gradient, 'the gradient').forEach((given, i) => {
      const leaf = structure.tensors[i];
      const fitted = fitDirection(op, `the gradient of ${structure.paths[i] || 'the value'}`, given, leaf);
      if (fitted) gradients.set(leaf, fitted);
    });
    return gradients;
  });
}

/** How instances of a class come apart, and go together again. */
export interface Registration<T, Parts> {
  /** Gives the instance's content as a tree, such as an array or a record of its tensors. */
  flatten(value: T): Parts;
  /** Builds an instance from a tree of that form. In a gradient, all that is no tensor is `null`; `original` still has it. */
  unflatten(parts: Parts, original: T): T;
}

/** Lets the transforms look inside instances of a class. */
export function register<T, Parts>(
  Class: abstract new (...args: never[]) => T,
  how: Registration<T, Parts>,
  ...surplus: never[]
): void {
  const op = 'tree.register';
  checkNoMore(op, surplus);
  if (typeof Class !== 'function' || !Class.prototype) reject(op, 'the first argument', 'a class', Class);
  const { flatten, unflatten } = checkOptions(op, how, ['flatten', 'unflatten']) as Registration<T, Parts>;
  addContainer(Class, checkFunction(op, 'flatten', flatten), checkFunction(op, 'unflatten', unflatten));
}

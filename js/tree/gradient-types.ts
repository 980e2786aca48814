// The types of what mirrors a value tree.
import type { Module } from '../nn/module.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Aux } from './structure.js';

/** A tree of the form of `T`, with `Leaf` for each tensor and `null` for all else. A module becomes a record by dotted name. */
export type Mirror<T, Leaf> = T extends Tensor
  ? Leaf
  : T extends Module
    ? Record<string, Leaf>
    : T extends Aux | ArrayBufferView
      ? null
      : T extends (...args: never[]) => unknown
        ? null
        : T extends ReadonlyMap<infer Key, infer Value>
          ? Map<Key, Mirror<Value, Leaf>>
          : T extends object
            ? { -readonly [Key in keyof T]: Mirror<T[Key], Leaf> }
            : null;

/** The gradient of a value tree: that of `{ w: Tensor, name: string }` is `{ w: Tensor, name: null }`. */
export type Gradient<T> = Mirror<T, Tensor>;

/** The gradient of an argument, where a bare number counts as a tensor, and so does an op's operand. `any` stays so. */
export type ArgumentGradient<T> = 0 extends 1 & T
  ? T
  : Tensor extends T
    ? Tensor
    : T extends number
      ? Tensor
      : Gradient<T>;

/** The arguments that `f` takes when all of these are differentiated: a number has become a tensor. */
export type Taken<Primals extends unknown[]> = {
  [I in keyof Primals]: Primals[I] extends Tensor | number ? Tensor : Primals[I];
};

/** The arguments that a caller may give for those that `f` takes: a number may stand for a tensor. */
export type Given<Args extends readonly unknown[]> = {
  [I in keyof Args]: Args[I] extends Tensor ? Tensor | number : Args[I];
};

/** A cotangent or a tangent: a gradient in which a number may stand for a tensor, and `null` for zeros; or a tree like the value. */
export type Direction<T> = T extends number ? Tensor | number | null : Mirror<T, Tensor | number | null> | T;

// What the layers' constructors share.
import { checkWhole, reject } from '../base/checks.js';
import { type Option, oneOf } from '../base/options.js';
import { getDefaultDtype } from '../engine/default-dtype.js';
import type { FloatDType } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { type Parameter, parameter, transaction } from '../ops/state.js';
import type { Dims, Shape } from '../ops/types.js';
import { uniformIn } from './draws.js';
import { declareFields } from './fields.js';
import { Module } from './module.js';

/**
 * The option of every layer that has parameters.
 * @inline
 */
export interface LayerOptions {
  /** Of its parameters; by default that of `getDefaultDtype()`. */
  dtype?: FloatDType;
}

export type { FloatDType };

export const floatDType: Option<FloatDType> = (op, name, given = getDefaultDtype()) =>
  oneOf('float32', 'float64')(op, name, given);

/** Runs `fill`, which gives a new module its state. If that throws, say for want of memory, nothing is left behind. */
export function build(op: string, module: Module, fill: () => void): void {
  try {
    within(op, () => transaction(op, fill));
    declareFields(module);
  } catch (error) {
    Module.prototype.dispose.call(module); // a subclass's own dispose() may need fields that are not there yet
    throw error;
  }
}

/** PyTorch's default for most weights and biases: uniform within 1 / sqrt(fan) of zero. */
export function uniformParameter(shape: Shape, fan: number, dtype: FloatDType): Parameter {
  const bound = fan ? fan ** -0.5 : 0;
  return parameter(uniformIn(shape, -bound, bound, dtype));
}

/** One whole number for each of `count` dims, from one for all of them or from a list. */
export function checkExtents(op: string, name: string, value: unknown, count: number, least: number): number[] {
  if (Array.isArray(value) && value.length !== count) reject(op, name, `a number or an array of ${count}`, value);
  return Array.from({ length: count }, (_, i) => checkWhole(op, name, Array.isArray(value) ? value[i] : value, least));
}

/** An option that `checkExtents` reads. */
export const extents =
  (count: number, fallback: Dims, least: number): Option<number[]> =>
  (op, name, given = fallback) =>
    checkExtents(op, name, given, count, least);

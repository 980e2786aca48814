// Each op that takes a tensor is also a method of its first one.
import { wasm } from '../engine/engine.js';
import { addressOf, Tensor } from '../tensor/tensor.js';
import * as ops from './all.js';
import { type Operation, operationAt } from './operation.js';
import type { Dims, Either, Operand } from './types.js';
import type { Maxima, ReturnIndices } from './windows.js';

const WITHOUT_METHOD = [
  'where',
  'zeros',
  'ones',
  'full',
  'arange',
  'linspace',
  'eye',
  'rand',
  'randn',
  'randint',
  'randperm',
] as const;

/** The methods whose tensor is not the function's first argument, or whose type does not follow from the function's. */
interface Rearranged {
  /** The largest value of each window. The stride is the size by default. */
  maxPool2d<WithIndices extends boolean = false>(
    size: Dims,
    options?: ops.MaxPoolOptions & ReturnIndices<WithIndices>,
  ): Maxima<WithIndices>;
  /** Joins this tensor and the others along a dim, by default the first. */
  cat(others: readonly Tensor[], ...rest: Either<[dim?: number], ['dim']>): Tensor;
  /** Joins this tensor and the others along a new dim, by default the first. */
  stack(others: readonly Operand[], ...rest: Either<[dim?: number], ['dim']>): Tensor;
  /** `einsum` with this tensor as the first operand. */
  einsum(spec: string, ...others: Operand[]): Tensor;
  /** The `n`th derivative of `digamma`, for `n` from 0 to 170. */
  polygamma(n: number): Tensor;
}

type Plain = Omit<typeof ops, (typeof WITHOUT_METHOD)[number] | keyof Rearranged>;

/** A function without its first argument. What some give depends on which of two calls it is. */
type Method<F> = F extends { (first: never, ...rest: infer A): infer R; (first: never, ...rest: infer B): infer S }
  ? [R, S] extends [S, R]
    ? (...rest: B) => S
    : { (...rest: A): R; (...rest: B): S }
  : never;

interface Traced {
  /** The recorded operation that made it, for as long as its tape holds that; `null` for a leaf. */
  readonly trace: Operation | null;
}

interface Transposes {
  /** The same with its dims in reverse order. */
  readonly T: Tensor;
  /** The same with its last two dims swapped. */
  readonly mT: Tensor;
}

export type Methods = Rearranged &
  Transposes &
  Traced & {
    readonly [Name in keyof Plain]: Method<Plain[Name]>;
  };

type AnyFunction = (...args: unknown[]) => unknown;

function methodFor(name: string, fn: AnyFunction): AnyFunction {
  if (name === 'einsum' || name === 'polygamma') {
    return function (this: Tensor, first, ...others) {
      return fn(first, this, ...others);
    };
  }
  if (name === 'cat' || name === 'stack') {
    return function (this: Tensor, others, ...rest) {
      return fn([this].concat(others as Tensor[]), ...rest);
    };
  }
  return function (this: Tensor, ...rest) {
    return fn(this, ...rest);
  };
}

function trace(this: Tensor): Operation | null {
  const node = wasm.node_of(addressOf('trace', this)) >>> 0;
  return node ? operationAt(node) : null;
}

function T(this: Tensor): Tensor {
  return this.permute(this.shape.map((_, dim) => -1 - dim));
}

function mT(this: Tensor): Tensor {
  return this.transpose(-2, -1);
}

/** This waits for init(), so that importing the package has no effect. */
export function installMethods(): void {
  for (const [name, get] of Object.entries({ trace, T, mT }))
    Object.defineProperty(Tensor.prototype, name, { get, configurable: true });
  for (const [name, fn] of Object.entries(ops)) {
    if ((WITHOUT_METHOD as readonly string[]).includes(name)) continue;
    Object.defineProperty(Tensor.prototype, name, {
      value: methodFor(name, fn as AnyFunction),
      writable: true,
      configurable: true,
    });
  }
}

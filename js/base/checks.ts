// Checks on what callers pass, and how a value at fault is put into words.
import { fail } from './errors.js';

/** Says what a value is, briefly, without running any of its code. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}...` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) {
    const isShort = value.length <= 8 && value.every((item) => typeof item === 'number');
    return isShort ? `[${value.join(', ')}]` : `an array of length ${value.length}`;
  }
  return isPlainObject(value) ? 'an object' : `an instance of ${Object.getPrototypeOf(value).constructor?.name}`;
}

export const showShape = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

/** The number of elements, if every empty dim had one. */
export const spanOf = (shape: readonly number[]): number => shape.reduce((span, extent) => span * (extent || 1), 1);

/** True for `{}` and `Object.create(null)`, from any realm. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function reject(op: string, name: string, expected: string, value: unknown): never {
  return fail('Argument', op, `${name} must be ${expected}, but is ${describe(value)}`);
}

/** Gives the options, or `{}` for none. A name that is not `known` is an error. */
export function checkOptions<T extends object>(
  op: string,
  options: T | undefined,
  known: readonly string[],
): Partial<T> {
  if (options === undefined) return {};
  if (!isPlainObject(options)) reject(op, 'the options', 'an object', options);
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    const offer = known.length ? `Its options are ${known.join(', ')}` : 'It has none';
    fail('Argument', op, `there is no option ${describe(name)}. ${offer}`);
  }
  return options;
}

export function checkNoMore(op: string, surplus: readonly unknown[]): void {
  if (surplus.length) fail('Argument', op, `it was given a surplus argument: ${describe(surplus[0])}`);
}

/** The arguments for a callback, all of which must fit on the stack. */
export function checkArguments(op: string, name: string, value: unknown): void {
  if (!Array.isArray(value) || value.length > 2 ** 15)
    reject(op, name, 'an array with an entry for each argument', value);
}

export function checkFlag(op: string, name: string, value: unknown): boolean {
  return typeof value === 'boolean' ? value : reject(op, name, 'true or false', value);
}

export function checkText(op: string, name: string, value: unknown): string {
  return typeof value === 'string' && !value.includes('\0') ? value : reject(op, name, 'a string without NUL', value);
}

/** A finite number in [least, most]. */
export function checkNumber(op: string, name: string, value: unknown, least = 0, most = Infinity): number {
  if (typeof value === 'number' && Number.isFinite(value) && value >= least && value <= most) return value;
  const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
  return reject(op, name, least === -Infinity ? 'a finite number' : `a number ${range}`, value);
}

export function checkWhole(op: string, name: string, value: unknown, least = -Infinity): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  return reject(op, name, least === -Infinity ? 'a whole number' : `a whole number of at least ${least}`, value);
}

export function checkChoice<T extends string>(op: string, name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  return reject(op, name, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, value);
}

export function checkFunction<T>(op: string, name: string, value: T): T {
  return typeof value === 'function' ? value : reject(op, name, 'a function', value);
}

/** Calls user code, which must finish before it returns. */
export function callNow<A extends unknown[], R>(op: string, fn: (...args: A) => R, ...args: A): R {
  const result = checkFunction(op, 'the callback', fn)(...args);
  if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
    // The callback will fail after its first await, when its tensors are gone. This error covers that rejection.
    (result as PromiseLike<unknown>).then(undefined, () => {});
    fail('Argument', op, 'the callback returned a promise, but must be synchronous. Await before the call');
  }
  return result;
}

// The values of a program's inputs: their defaults, and the text that a learner may type for them.
import type { ProgramInput } from 'wengert';
import { sizeOf } from '../tape/preview';
import { formatShape } from '../ui/format';
import { isValue, type Value } from './state';

/** Links leave out the values that were not changed, so this must give the same numbers for ever. */
function defaultOf({ name, shape, type }: ProgramInput): Value {
  let state = [...name].reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) as number)) % 2147483646, 7) + 1;
  const draw = (count: number) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
  // A scalar is positive, so that log and sqrt take it. No float is zero, where abs and relu have their kinks.
  const element = (i: number) => {
    if (type !== 'float') return i % 2;
    return shape?.length ? ((draw(10) + 1) / 10) * (draw(2) ? 1 : -1) : (draw(16) + 5) / 10;
  };
  return { shape: [...(shape ?? [])], data: Array.from({ length: sizeOf(shape ?? []) }, (_, i) => element(i)) };
}

/** Why a value will not do for an input, if it will not. */
export function misfitOf({ shape, type }: ProgramInput, value: Value): string | null {
  if (shape && `${shape}` !== `${value.shape}`)
    return `This has the shape ${formatShape(value.shape)}, and the program asks for ${formatShape(shape)}.`;
  if (type === 'int' && !value.data.every((x) => x === (x | 0))) return 'These must be whole numbers of 32 bits.';
  return type === 'bool' && !value.data.every((x) => x === 0 || x === 1) ? 'These must be 0 or 1.' : null;
}

export const storedFor = (values: Record<string, Value>, name: string): Value | undefined =>
  Object.hasOwn(values, name) ? values[name] : undefined;

export const valueFor = (input: ProgramInput, stored: Value | undefined): Value =>
  stored && !misfitOf(input, stored) ? stored : defaultOf(input);

/** A number, or nested lists of numbers, as a value; `null` for anything else, ragged lists too. */
export function fromNested(nested: unknown): Value | null {
  const shape: number[] = [];
  let data = [nested];
  while (Array.isArray(data[0])) {
    const { length } = data[0];
    if (!data.every((list) => Array.isArray(list) && list.length === length)) return null;
    shape.push(length);
    data = data.flat();
  }
  return isValue({ shape, data }) ? { shape, data: data as number[] } : null;
}

export function fromText(text: string): Value | null {
  try {
    return fromNested(JSON.parse(text.replaceAll('−', '-')));
  } catch {
    return null;
  }
}

export function toText({ shape, data }: Value): string {
  const write = (dim: number, first: number): string => {
    if (dim === shape.length) return String(data[first]);
    const stride = sizeOf(shape.slice(dim + 1));
    const parts = Array.from({ length: shape[dim] }, (_, i) => write(dim + 1, first + i * stride));
    return `[${parts.join(dim === shape.length - 1 ? ', ' : `,\n${' '.repeat(dim + 1)}`)}]`;
  };
  return write(0, 0);
}

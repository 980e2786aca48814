// An op's arguments that are not tensors, to and from its struct in the engine.
import { checkChoice, checkFlag, checkText, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { type Address, encodeText, f64, i32, readInt, readInts, readText, u8, writeInts } from '../engine/engine.js';
import { FIRST_WORD, NOT_GIVEN, UNSET } from '../engine/interface.js';
import { isList } from '../tensor/from-data.js';
import type { Param } from './signature.js';

/** A checked attribute. For a list, a lone number is the count that stands for "not given" or for a word. */
export type Attribute = number | number[] | Uint8Array;

function checkInt(op: string, name: string, value: unknown): number {
  if (!Number.isInteger(value)) return reject(op, name, 'a whole number', value);
  if (Math.abs(value as number) >= 2 ** 31) fail('Limit', op, `${name} must fit 32 bits, but is ${value}`);
  return value as number;
}

const checkReal = (op: string, name: string, value: unknown): number =>
  typeof value === 'number' ? value : reject(op, name, 'a number', value);

function checkList(op: string, { name }: Param, value: unknown, room: number, checkItem: typeof checkInt): number[] {
  if (!isList(value))
    return [checkItem(op, typeof value === 'number' ? name : `${name}, if it is not an array,`, value)];
  if (value.length > room) fail('Limit', op, `${name} may have ${room} entries at most, but has ${value.length}`);
  const items: number[] = [];
  for (let i = 0; i < value.length; i++) items.push(checkItem(op, `each entry of ${name}`, value[i]));
  return items;
}

const wordIndex = (op: string, { name, choices }: Param, value: unknown): number =>
  choices.indexOf(checkChoice(op, name, value, choices));

export function checkAttribute(op: string, param: Param, value: unknown): Attribute {
  const { name, kind, fallback, size } = param;
  const isListed = kind === 'ints' || kind === 'reals';
  if (value === undefined || value === null) return !isListed ? fallback : fallback === UNSET ? NOT_GIVEN : [fallback];
  switch (kind) {
    case 'int':
      return param.choices.length ? wordIndex(op, param, value) : checkInt(op, name, value);
    case 'ints':
      if (typeof value === 'string' && param.choices.length) return FIRST_WORD - wordIndex(op, param, value);
      return checkList(op, param, value, size / 4 - 1, checkInt);
    case 'real':
      if (typeof value === 'string' && param.choices.length) return UNSET - 1 - wordIndex(op, param, value);
      return checkReal(op, name, value);
    case 'reals':
      return checkList(op, param, value, size / 8 - 1, checkReal);
    case 'flag':
      return Number(checkFlag(op, name, value));
    default: {
      const text = encodeText(checkText(op, name, value));
      return text.length <= size ? text : fail('Limit', op, `${name} may be ${size - 1} bytes long at most`);
    }
  }
}

export function writeAttribute(struct: Address, { kind, offset }: Param, value: Attribute): void {
  const at = struct + offset;
  if (typeof value === 'number') {
    if (kind === 'real') f64[at >>> 3] = value;
    else if (kind === 'flag') u8[at] = value;
    else i32[at >>> 2] = value;
  } else if (kind === 'text') u8.set(value, at);
  else if (kind === 'ints') writeInts(at, value as number[]);
  else {
    i32[at >>> 2] = value.length;
    f64.set(value, (at >>> 3) + 1);
  }
}

/** An attribute as a caller would write it, or `undefined` for one that was not given. */
export function readAttribute(
  struct: Address,
  { kind, offset, choices, presence, fallback }: Param,
): number | number[] | string | boolean | undefined {
  const at = struct + offset;
  if (kind === 'flag') return u8[at] !== 0;
  if (kind === 'text') return readText(at);
  const first = kind === 'real' ? f64[at >>> 3] : readInt(at);
  if (kind === 'real' || kind === 'int')
    return first === UNSET && fallback === UNSET && presence !== 'required'
      ? undefined
      : (kind === 'int' && choices[first]) || first;
  if (first < 0) return choices[FIRST_WORD - first];
  return kind === 'ints' ? readInts(at) : Array.from(f64.subarray((at >>> 3) + 1, (at >>> 3) + 1 + first));
}

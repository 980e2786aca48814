// Writes the messages of model.ts in protobuf's wire format.
import { fail } from '../../base/errors.js';
import { encodeUtf8 } from '../../base/utf8.js';
import { MESSAGES, type MessageName, type ModelProto } from '../model.js';

export const SAVE = 'onnx.save';
export const PRODUCER = 'Wengert';
/** That of opsets 17 and 18. */
export const IR_VERSION = 8;

/** A message whose repeated fields may be left out too. */
export type Draft<T> = T extends Uint8Array | string | number | undefined
  ? T
  : T extends (infer Item)[]
    ? readonly Draft<Item>[]
    : { [Key in keyof T]?: Draft<T[Key]> };

const MOST_BYTES = 2 ** 31 - 1;
const VARINT = 0;
const SIZED = 2;
const FIXED32 = 5;

function varint(value: number): number[] {
  const bytes: number[] = [];
  // The largest int64 is no JS number, and was read as the one after it.
  let rest = BigInt.asUintN(64, value >= 2 ** 63 ? 2n ** 63n - 1n : BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

export function writeModel(model: Draft<ModelProto>): Uint8Array<ArrayBuffer> {
  // Weights stay where they are until the length of the whole is known.
  const parts: ArrayLike<number>[] = [];
  let length = 0;
  const add = (part: ArrayLike<number>) => {
    parts.push(part);
    length += part.length;
  };

  function writeMessage(name: MessageName, message: object): void {
    for (const [number, [key, type, isRepeated]] of Object.entries(MESSAGES[name])) {
      const field = Reflect.get(message, key);
      for (const value of field === undefined ? [] : isRepeated ? field : [field]) {
        add(varint(+number * 8 + (type === 'int' ? VARINT : type === 'float' ? FIXED32 : SIZED)));
        if (type === 'int') add(varint(value));
        else if (type === 'float') add(new Uint8Array(Float32Array.of(value).buffer));
        else {
          const [prefix, start] = [parts.push([]) - 1, length];
          if (type === 'string') add(encodeUtf8(value));
          else if (type === 'bytes' || type === 'packed') add(value);
          else writeMessage(type, value);
          parts[prefix] = varint(length - start);
          length += parts[prefix].length;
        }
      }
    }
  }

  writeMessage('Model', model);
  if (length > MOST_BYTES) fail('Limit', SAVE, `a file may have 2 GB at most, but this one needs ${length} bytes`);
  const bytes = new Uint8Array(length);
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

// Reads protobuf's wire format into the messages of model.ts. Bytes are views of the file, so nothing large is allocated.
import { fail } from '../base/errors.js';
import { utf8Decoder } from '../base/utf8.js';
import { notA, viewOf } from '../io/bytes.js';
import { type FieldType, MESSAGES, type MessageName, type ModelProto } from './model.js';

export const LOAD = 'onnx.load';

export function malformed(why: string): never {
  return fail('Format', LOAD, why);
}

export const quote = (name = ''): string => JSON.stringify(name.length > 200 ? `${name.slice(0, 200)}...` : name);

/** A subgraph is three messages deeper than its parent, so graphs may nest 32 deep. */
const MAX_DEPTH = 104;
/** An entry of two bytes can become an object of hundreds, so the file's size is no bound on their memory. */
const MAX_MESSAGES = 2 ** 19;
const MAX_ENTRIES = 2 ** 22;
const MAX_TEXT = 2 ** 24;

const VARINT = 0;
const FIXED64 = 1;
const SIZED = 2;
const FIXED32 = 5;

/** A place in some bytes. */
export class Cursor {
  at = 0;
  /** The halves of the last varint, as int32. */
  low = 0;
  high = 0;

  constructor(
    readonly bytes: Uint8Array,
    readonly refuse: (why: string) => never,
  ) {}

  /** Reads an int64, which must end by `end`. */
  varint(end: number): number {
    let [low, high] = [0, 0];
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      if (this.at >= end) this.refuse(`it is cut short, in a number at byte ${end}`);
      if (shift > 63) this.refuse(`the number at byte ${this.at} is too long`);
      byte = this.bytes[this.at++];
      if (shift < 32) low |= (byte & 127) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 127) >> 4 : (byte & 127) << (shift - 32);
    }
    [this.low, this.high] = [low, high];
    return high * 2 ** 32 + (low >>> 0);
  }

  /** Passes over a field's value, and gives the place where its content starts. */
  skip(wire: number, end: number): number {
    const first = this.at;
    if (wire === VARINT) {
      this.varint(end);
      return first;
    }
    if (wire !== SIZED && wire !== FIXED32 && wire !== FIXED64) this.refuse(`byte ${first - 1} starts no field`);
    const length = wire === SIZED ? this.varint(end) : wire === FIXED32 ? 4 : 8;
    if (length < 0 || length > end - this.at)
      this.refuse(
        `it is cut short: the field at byte ${first} claims ${length} bytes, where ${end - this.at} are left`,
      );
    this.at += length;
    return this.at - length;
  }
}

export function readModel(bytes: Uint8Array): ModelProto {
  const refuse = (why: string) => notA(LOAD, 'a whole ONNX model', bytes, why);
  const cursor = new Cursor(bytes, refuse);
  const view = viewOf(bytes);
  const decoder = utf8Decoder({ ignoreBOM: true });
  const lists: Record<string, string[]> = {};
  let [messages, entries] = [0, 0];

  /** Reads one value that starts at the cursor. A number ends by `end`, and anything else there. */
  function readValue(type: FieldType, end: number, depth: number): unknown {
    if (++entries > MAX_ENTRIES) fail('Limit', LOAD, `a model may have ${MAX_ENTRIES} fields at most, weights aside`);
    if (type === 'int') return cursor.varint(end);
    if (type === 'float') return view.getFloat32(cursor.skip(FIXED32, end), true);
    if (type !== 'string' && type !== 'bytes' && type !== 'packed') return readMessage(type, end, depth + 1);
    const content = bytes.subarray(cursor.at, end);
    cursor.at = end;
    if (type !== 'string') return content;
    if (content.length > MAX_TEXT) fail('Limit', LOAD, `a name may have ${MAX_TEXT} bytes at most`);
    return decoder.decode(content.slice()); // browsers decode no shared memory
  }

  function readMessage(name: MessageName, end: number, depth: number): object {
    if (depth > MAX_DEPTH) fail('Limit', LOAD, 'graphs may nest 32 deep at most');
    if (++messages > MAX_MESSAGES)
      fail('Limit', LOAD, `a model may have ${MAX_MESSAGES} nodes, attributes, tensors and dims at most`);
    const fields = MESSAGES[name];
    const message: Record<string, unknown> = {};
    lists[name] ??= Object.values(fields).flatMap(([key, , isRepeated]) => (isRepeated ? key : []));
    for (const key of lists[name]) message[key] = [];
    while (cursor.at < end) {
      const place = cursor.at;
      const tag = cursor.varint(end);
      if (tag < 8 || tag >= 2 ** 32) refuse(`byte ${place} starts no field`);
      const wire = tag & 7;
      const start = cursor.skip(wire, end);
      if (!fields[tag >>> 3]) continue;
      const [key, type, isRepeated] = fields[tag >>> 3];
      const ownWire = type === 'int' ? VARINT : type === 'float' ? FIXED32 : SIZED;
      const fits = wire === ownWire || type === 'packed' || (isRepeated && wire === SIZED);
      if (!fits) refuse(`the ${key} at byte ${place} is of the wrong type`);
      // Protobuf would merge the two, which no writer of ONNX relies on.
      if (!isRepeated && typeof message[key] === 'object') refuse(`it has a second ${key} at byte ${place}`);
      const stop = cursor.at;
      cursor.at = start;
      if (!isRepeated) message[key] = readValue(type, stop, depth);
      else if (ownWire === SIZED) (message[key] as unknown[]).push(readValue(type, stop, depth));
      else while (cursor.at < stop) (message[key] as unknown[]).push(readValue(type, stop, depth));
    }
    return message;
  }

  const model = readMessage('Model', bytes.length, 0) as ModelProto;
  if (!model.graph) refuse('it has no graph, so it may be cut short');
  return model;
}

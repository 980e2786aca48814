// safetensors: the header's length in 8 bytes, a JSON header, and then the tensors' bytes with no gap between them.

import { checkNoMore, describe, isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { oneOf, option, readOptions } from '../base/options.js';
import { encodeUtf8, utf8Decoder } from '../base/utf8.js';
import { isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { checkTensor, read, type Tensor } from '../tensor/tensor.js';
import { allocate, type Bytes, checkBytes, checkLength, notA, viewOf } from './bytes.js';
import { decode, ENCODINGS, type EncodingName, readEncoded, SAVED_AS, type Stored, storedLength } from './elements.js';
import { HALVES, type HalfDType, writeHalves } from './half.js';

/** What a safetensors file holds. */
export interface Safetensors {
  /** The tensors by name. */
  tensors: Record<string, Tensor>;
  /** The file's own notes; `{}` if it has none. */
  metadata: Record<string, string>;
}

interface Entry extends Stored {
  name: string;
  /** Where its bytes lie, counted from the end of the header. */
  begin: number;
  end: number;
}

const METADATA = '__metadata__';
const PREFIX = 8;
/** The reference implementation's limit. */
const MAX_HEADER = 100_000_000;

const encodings = () => Object.keys(ENCODINGS).filter((name) => name !== 'C128');
const isEncodingName = (name: unknown): name is EncodingName => encodings().includes(name as string);

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((count) => Number.isSafeInteger(count) && count >= 0);

const isTexts = (value: unknown): value is Record<string, string> =>
  isPlainObject(value) && Object.values(value).every((text) => typeof text === 'string');

function parseHeader(op: string, bytes: Uint8Array): { header: Record<string, unknown>; dataStart: number } {
  const refuse = (why: string) => notA(op, 'a safetensors file', bytes, why);
  if (bytes.length < PREFIX) refuse(`it is cut short, at ${bytes.length} bytes`);
  const length = viewOf(bytes).getBigUint64(0, true);
  if (length > MAX_HEADER) refuse(`it claims an oversized header of ${length} bytes, where ${MAX_HEADER} is the most`);
  const dataStart = PREFIX + Number(length);
  if (dataStart > bytes.length) checkLength(op, bytes.length, dataStart);
  let header: unknown;
  try {
    // The copy is for browsers, which decode no shared memory.
    header = JSON.parse(utf8Decoder({ fatal: true }).decode(bytes.slice(PREFIX, dataStart)));
  } catch (error) {
    fail('Format', op, `the header is not JSON in UTF-8: ${(error as Error).message}`);
  }
  if (!isPlainObject(header)) fail('Format', op, `the header must be a JSON object, but is ${describe(header)}`);
  return { header, dataStart };
}

function parseEntry(op: string, name: string, fields: unknown): Entry {
  const what = `the tensor ${JSON.stringify(name)}`;
  const refuse: (why: string) => never = (why) => fail('Format', op, `${what} ${why}`);
  if (!isPlainObject(fields)) refuse(`must be described by an object, but has ${describe(fields)}`);
  const { dtype, shape, data_offsets: offsets } = fields;
  if (!isEncodingName(dtype)) refuse(`has the dtype ${describe(dtype)}. Those that load are ${encodings().join(', ')}`);
  if (!isCounts(shape)) refuse(`must have whole numbers from 0 for its shape, but has ${describe(shape)}`);
  if (!isCounts(offsets) || offsets.length !== 2)
    refuse(`must have a start and an end for its data_offsets, but has ${describe(offsets)}`);
  const entry = { name, what, encoding: dtype, shape, isLittleEndian: true, begin: offsets[0], end: offsets[1] };
  if (entry.end - entry.begin !== storedLength(entry))
    refuse(`needs ${storedLength(entry)} bytes for ${dtype} ${describe(shape)}, but lies at ${describe(offsets)}`);
  return entry;
}

/** Checks that the entries lie end to end, so that no byte is loaded twice, and gives their length together. */
function checkTiling(op: string, entries: readonly Entry[]): number {
  let last = { what: 'the header', end: 0 };
  for (const entry of [...entries].sort((a, b) => a.begin - b.begin || a.end - b.end)) {
    if (entry.begin < last.end) fail('Format', op, `${entry.what} overlaps ${last.what}`);
    if (entry.begin > last.end)
      fail('Format', op, `there is a gap of ${entry.begin - last.end} bytes between ${last.what} and ${entry.what}`);
    last = entry;
  }
  return last.end;
}

/** `loadSafetensors`, with `op` to blame. */
export function readSafetensors(op: string, file: Bytes): Safetensors {
  const bytes = checkBytes(op, file);
  const { header, dataStart } = parseHeader(op, bytes);
  const metadata = header[METADATA] ?? {};
  if (!isTexts(metadata)) fail('Format', op, `the header's ${METADATA} must be an object of strings`);
  const entries = Object.entries(header)
    .filter(([name]) => name !== METADATA)
    .map(([name, fields]) => parseEntry(op, name, fields));
  checkLength(op, bytes.length, dataStart + checkTiling(op, entries));
  const load = (entry: Entry) => decode(op, entry, bytes.subarray(dataStart + entry.begin, dataStart + entry.end));
  return within(op, () => ({
    tensors: Object.fromEntries(entries.map((entry) => [entry.name, load(entry)])),
    metadata,
  }));
}

/** `saveSafetensors`, with `op` to blame. */
export function writeSafetensors(
  op: string,
  record: Readonly<Record<string, Tensor>>,
  metadata: Readonly<Record<string, string>>,
  floatsAs?: HalfDType,
): Uint8Array<ArrayBuffer> {
  if (!isPlainObject(record)) reject(op, 'the tensors', 'a record by name, such as model.stateDict()', record);
  if (!isPlainObject(metadata)) reject(op, 'the metadata', 'a record of strings', metadata);
  for (const [key, text] of Object.entries(metadata))
    if (typeof text !== 'string') reject(op, `the metadata ${JSON.stringify(key)}`, 'a string', text);
  if (Object.hasOwn(record, METADATA)) fail('Argument', op, `the format keeps the name ${METADATA} for itself`);
  for (const text of [...Object.keys(record), ...Object.entries(metadata).flat()])
    if (/\p{Surrogate}/u.test(text)) reject(op, 'each name and note', 'well-formed Unicode', text);

  const entries = Object.entries(record).map(([name, value]) => {
    const tensor = checkTensor(op, JSON.stringify(name), value);
    const half = isFloat(tensor.dtype) ? floatsAs : undefined;
    const encoding = half ? HALVES[half].encoding : SAVED_AS[tensor.dtype];
    if (!isEncodingName(encoding))
      fail('DType', op, `${JSON.stringify(name)} is complex128, which safetensors lacks. Use saveNpz(), or complex64`);
    return { name, tensor, half, encoding, width: ENCODINGS[encoding].width, begin: 0 };
  });
  // With the widest first and the header padded, every tensor is aligned for a reader that maps the file.
  let dataLength = 0;
  for (const entry of [...entries].sort((a, b) => b.width - a.width)) {
    entry.begin = dataLength;
    dataLength += entry.tensor.size * entry.width;
  }
  const fields = entries.map(({ name, tensor, encoding, width, begin }) => [
    name,
    { dtype: encoding, shape: tensor.shape, data_offsets: [begin, begin + tensor.size * width] },
  ]);
  const notes = Object.keys(metadata).length ? [[METADATA, metadata]] : [];
  const header = encodeUtf8(JSON.stringify(Object.fromEntries([...notes, ...fields])));
  if (header.length > MAX_HEADER) fail('Limit', op, `the names and metadata may take ${MAX_HEADER} bytes at most`);
  const dataStart = PREFIX + Math.ceil(header.length / 8) * 8;

  const file = allocate(op, dataStart + dataLength);
  viewOf(file).setBigUint64(0, BigInt(dataStart - PREFIX), true);
  file.fill(0x20, PREFIX, dataStart).set(header, PREFIX);
  for (const { tensor, half, begin } of entries) {
    const target = file.subarray(dataStart + begin);
    if (half) read(op, tensor, (elements) => writeHalves(half, elements, viewOf(target)));
    else readEncoded(op, tensor, (bytes) => target.set(bytes));
  }
  return file;
}

/**
 * Writes tensors by name, such as `model.stateDict()`, as a safetensors file.
 * @example
 * ```js
 * const model = new wg.nn.Linear(4, 2);
 * const bytes = wg.io.saveSafetensors(model.stateDict(), { note: 'first try' });
 * console.log(wg.io.loadSafetensors(bytes).metadata.note); // 'first try'
 * ```
 */
export function saveSafetensors(
  tensors: Readonly<Record<string, Tensor>>,
  metadata: Readonly<Record<string, string>> = {},
  options?: {
    /** Stores the floats in 16 bits, rounded to the nearest. By default each keeps its dtype. */
    dtype?: 'float16' | 'bfloat16';
  },
  ...surplus: never[]
): Uint8Array<ArrayBuffer> {
  const op = 'saveSafetensors';
  const { dtype } = readOptions(op, options, surplus, { dtype: option(undefined, oneOf('float16', 'bfloat16')) });
  return writeSafetensors(op, tensors, metadata, dtype);
}

/**
 * Reads a safetensors file. F16 and BF16 become float32, and integers other than U8 become int32, which they must fit.
 * @example
 * ```js
 * const [model, copy] = [new wg.nn.Linear(4, 2), new wg.nn.Linear(4, 2)];
 * const bytes = wg.io.saveSafetensors(model.stateDict()); // or a file's bytes
 * copy.loadStateDict(wg.io.loadSafetensors(bytes).tensors);
 * console.log(wg.allclose(copy.weight, model.weight)); // true
 * ```
 */
export function loadSafetensors(bytes: Bytes, ...surplus: never[]): Safetensors {
  checkNoMore('loadSafetensors', surplus);
  return readSafetensors('loadSafetensors', bytes);
}

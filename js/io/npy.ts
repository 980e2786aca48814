// NumPy's .npy: a magic string, a version, the header's length, a Python dict as the header, and then the elements.
import { checkNoMore, describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { allocate, type Bytes, checkBytes, checkLength, latin1, NPY_MAGIC, notA, startsWith, viewOf } from './bytes.js';
import { decode, type EncodingName, encodedLength, readEncoded, type Stored, storedLength } from './elements.js';

const VERSION_AT = 6;
const LENGTH_AT = 8;
const ALIGNMENT = 64;
/** All that version 1 can hold. Only arrays of records need more. */
const MAX_HEADER = 65535;
/** The elements start within this many bytes. */
export const MAX_NPY_START = LENGTH_AT + 4 + MAX_HEADER;

const ENCODING_OF: Record<string, EncodingName | undefined> = {
  b1: 'BOOL',
  u1: 'U8',
  i1: 'I8',
  u2: 'U16',
  i2: 'I16',
  u4: 'U32',
  i4: 'I32',
  u8: 'U64',
  i8: 'I64',
  f2: 'F16',
  f4: 'F32',
  f8: 'F64',
  c8: 'C64',
  c16: 'C128',
};

const DESCR_OF = {
  bool: '|b1',
  uint8: '|u1',
  int32: '<i4',
  float32: '<f4',
  float64: '<f8',
  complex64: '<c8',
  complex128: '<c16',
} as const;

function findHeader(op: string, bytes: Uint8Array): { header: string; dataStart: number } {
  if (!startsWith(bytes, NPY_MAGIC)) notA(op, 'a .npy file', bytes, 'it does not start with \\x93NUMPY');
  const major = bytes[VERSION_AT];
  const start = LENGTH_AT + (major === 1 ? 2 : 4);
  if (start > bytes.length) checkLength(op, bytes.length, start);
  if (major < 1 || major > 3) fail('Format', op, `the file has version ${major}, and only versions 1 to 3 load`);
  const length = major === 1 ? viewOf(bytes).getUint16(LENGTH_AT, true) : viewOf(bytes).getUint32(LENGTH_AT, true);
  if (length > MAX_HEADER) fail('Format', op, `it claims an oversized header of ${length} bytes`);
  const dataStart = start + length;
  if (dataStart > bytes.length) checkLength(op, bytes.length, dataStart);
  return { header: latin1(bytes.subarray(start, dataStart)), dataStart };
}

function parseHeader(op: string, header: string): Stored & { isFortranOrder: boolean } {
  const field = (name: string, pattern: RegExp): string =>
    new RegExp(`['"]${name}['"]\\s*:\\s*${pattern.source}`).exec(header)?.[1] ??
    fail('Format', op, `the header has no valid '${name}': ${JSON.stringify(header.trim().slice(0, 200))}`);

  const descr = field('descr', /('[^']*'|"[^"]*"|\[)/);
  const [, order, code] = /^.([<>|=]?)([a-z]\d+).$/.exec(descr) ?? [];
  const encoding = ENCODING_OF[code];
  if (!encoding) {
    const held = descr === '[' ? 'records' : `the dtype ${describe(descr.slice(1, -1))}`;
    fail('Format', op, `the array has ${held}, and only booleans and numbers load. Convert it with astype()`);
  }
  const extents = field('shape', /\(([^)]*)\)/).split(',');
  if (!extents[extents.length - 1].trim()) extents.pop();
  // Python 2 wrote an L after a long integer.
  const shape = extents.map((extent) => Number(/^(\d+)L?$/.exec(extent.trim())?.[1]));
  if (!shape.every(Number.isSafeInteger))
    fail('Format', op, `the shape must be whole numbers from 0, but is ${describe(`(${extents.join(',')})`)}`);
  const isFortranOrder = field('fortran_order', /(True|False)\b/) === 'True';
  return { what: 'the array', encoding, shape, isLittleEndian: order !== '>', isFortranOrder };
}

/** What the start of a file says of the whole. */
export function readNpyHeader(op: string, start: Uint8Array) {
  const { header, dataStart } = findHeader(op, start);
  const stored = parseHeader(op, header);
  return { stored, dataStart, fileLength: dataStart + storedLength(stored) };
}

/** `loadNpy`, with `op` to blame. */
export function readNpy(op: string, file: Uint8Array): Tensor {
  const { stored, dataStart, fileLength } = readNpyHeader(op, file);
  checkLength(op, file.length, fileLength);
  const data = file.subarray(dataStart);
  return within(op, () => {
    if (!stored.isFortranOrder) return decode(op, stored, data);
    const shape = [...stored.shape].reverse();
    return decode(op, { ...stored, shape }, data).permute([...shape.keys()].reverse());
  });
}

/** Reads a .npy file, in C or Fortran order and either byte order. Its dtype converts as in `loadSafetensors`. */
export function loadNpy(bytes: Bytes, ...surplus: never[]): Tensor {
  checkNoMore('loadNpy', surplus);
  return readNpy('loadNpy', checkBytes('loadNpy', bytes));
}

/** Writes a tensor as a .npy file, which `numpy.load` reads. */
export function saveNpy(tensor: Tensor, ...surplus: never[]): Uint8Array<ArrayBuffer> {
  checkNoMore('saveNpy', surplus);
  return writeNpy('saveNpy', checkTensor('saveNpy', 'the value', tensor));
}

/** `saveNpy`, with `op` to blame. */
export function writeNpy(op: string, tensor: Tensor): Uint8Array<ArrayBuffer> {
  const { shape, dtype } = tensor;
  const tuple = `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
  const dict = `{'descr': '${DESCR_OF[dtype]}', 'fortran_order': False, 'shape': ${tuple}, }`;
  const start = LENGTH_AT + 2;
  const dataStart = Math.ceil((start + dict.length + 1) / ALIGNMENT) * ALIGNMENT;
  const header = `${dict.padEnd(dataStart - start - 1)}\n`;

  const file = allocate(op, dataStart + encodedLength(tensor));
  file.set(Array.from(`${NPY_MAGIC}\x01\0\0\0${header}`, (character) => character.charCodeAt(0)));
  viewOf(file).setUint16(LENGTH_AT, header.length, true);
  readEncoded(op, tensor, (bytes) => file.set(bytes, dataStart));
  return file;
}

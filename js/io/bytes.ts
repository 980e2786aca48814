// The bytes of a file: taking them from the caller, and saying what they are when they are not what was asked for.
import { reject } from '../base/checks.js';
import { fail } from '../base/errors.js';

/** The content of a file: an ArrayBuffer, or any view of one, such as a Uint8Array or Node's Buffer. */
export type Bytes = ArrayBufferLike | ArrayBufferView;

// By tag, because `instanceof` fails on a buffer from another realm.
const isBuffer = (value: unknown): value is ArrayBufferLike =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));

export function checkBytes(op: string, value: unknown): Uint8Array {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !isBuffer(value))
    reject(op, 'the file', 'an ArrayBuffer or a Uint8Array, from `await response.arrayBuffer()` or readFile()', value);
  const buffer = isView ? value.buffer : value;
  if (!buffer.byteLength) return new Uint8Array(); // a buffer that was transferred away can have no view
  return isView ? new Uint8Array(buffer, value.byteOffset, value.byteLength) : new Uint8Array(buffer);
}

/** Room for a file that is being put together. */
export function allocate(op: string, length: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(length);
  } catch {
    return fail('OutOfMemory', op, `there is no room for a file of ${length} bytes. Split it into several`);
  }
}

export function concatenate(op: string, pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = allocate(
    op,
    pieces.reduce((total, { length }) => total + length, 0),
  );
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

export const viewOf = (bytes: ArrayBufferView): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** One character for each byte. */
export const latin1 = (bytes: Uint8Array): string => Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');

export const startsWith = (bytes: Uint8Array, magic: string): boolean =>
  latin1(bytes.subarray(0, magic.length)) === magic;

export const GZIP_MAGIC = '\x1f\x8b';
export const NPY_MAGIC = '\x93NUMPY';

/** What people load by mistake, known from its first bytes. */
function recognise(bytes: Uint8Array): string | undefined {
  const start = latin1(bytes.subarray(0, 256));
  const text = start.replace(/^\xef\xbb\xbf/, '').trimStart();
  if (!start) return 'it is empty';
  if (start.startsWith('\0\0\0{', 5)) return 'it is a safetensors file. Use loadSafetensors()';
  if (start.startsWith(NPY_MAGIC)) return 'it is a .npy file. Use loadNpy()';
  if (start.startsWith(GZIP_MAGIC)) return 'it is gzipped. Unpack it first';
  if (start.startsWith('PK\x03\x04'))
    return 'it is a zip archive, as torch.save and numpy.savez write. Save a model with safetensors, or use loadNpz()';
  if (start.startsWith('\x80\x02\x8a')) return 'it is a pickle, as torch.save once wrote. Save it with safetensors';
  if (text.startsWith('version https://git-lfs'))
    return 'it is a Git LFS pointer, which only stands for the file. Run `git lfs pull`, or download the file itself';
  if (/^<[!?a-z]/i.test(text))
    return 'it is an HTML page, probably an error page from the server. Check the URL and response.ok';
  if (/^[\s -~]+$/.test(start)) return `it is text, which starts ${JSON.stringify(text.slice(0, 60))}`;
  return undefined;
}

/** Refuses a file that does not start as its format must. `why` is said if it is nothing well known. */
export function notA(op: string, format: string, bytes: Uint8Array, why: string): never {
  return fail('Format', op, `this is not ${format}: ${recognise(bytes) ?? why}`);
}

/** Refuses a file that is not exactly as long as its header says. */
export function checkLength(op: string, length: number, promised: number): void {
  if (length < promised)
    fail('Format', op, `the file is cut short: its header needs ${promised} bytes, but it has ${length}`);
  if (length > promised)
    fail('Format', op, `the file is oversized: it goes on after the ${promised} bytes that its header accounts for`);
}

// IDX, the format of MNIST: two zeros, a type code, the number of dims, each extent, and then the elements. All big-endian.
import { checkNoMore, describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Bytes, checkBytes, checkLength, GZIP_MAGIC, notA, startsWith, viewOf } from './bytes.js';
import { decode, type EncodingName, type Stored, storedLength } from './elements.js';
import { gunzip } from './gunzip.js';

const OP = 'loadIdx';
const MAX_HEADER = 4 + 4 * 255;
const MAX_DATA = 2 ** 31;

const ENCODING_OF: Record<number, EncodingName | undefined> = {
  8: 'U8',
  9: 'I8',
  11: 'I16',
  12: 'I32',
  13: 'F32',
  14: 'F64',
};

function parseHeader(bytes: Uint8Array): { stored: Stored; dataStart: number; fileLength: number } {
  const encoding = ENCODING_OF[bytes[2]];
  if (!startsWith(bytes, '\0\0') || !encoding)
    notA(OP, 'an IDX file', bytes, 'it does not start with two zeros and the code of a type');
  const ndim = bytes[3] ?? 0;
  const dataStart = 4 + 4 * ndim;
  if (dataStart > bytes.length) checkLength(OP, bytes.length, dataStart);
  const shape = Array.from({ length: ndim }, (_, dim) => viewOf(bytes).getUint32(4 + 4 * dim));
  const stored = { what: 'the file', encoding, shape, isLittleEndian: false };
  if (storedLength(stored) >= MAX_DATA)
    fail('Format', OP, `the file is oversized: its header claims the shape ${describe(shape)}, which is past 2 GiB`);
  return { stored, dataStart, fileLength: dataStart + storedLength(stored) };
}

/** Reads an IDX file, gzipped or not, such as MNIST's. Unsigned bytes stay uint8. */
export async function loadIdx(bytes: Bytes, ...surplus: never[]): Promise<Tensor> {
  checkNoMore(OP, surplus);
  const given = checkBytes(OP, bytes);
  const file = startsWith(given, GZIP_MAGIC)
    ? await gunzip(OP, given, MAX_HEADER, (start) => parseHeader(start).fileLength)
    : given;
  const { stored, dataStart, fileLength } = parseHeader(file);
  checkLength(OP, file.length, fileLength);
  return within(OP, () => decode(OP, stored, file.subarray(dataStart)));
}

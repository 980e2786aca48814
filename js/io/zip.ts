// As much of zip as NumPy writes: entries that are stored or deflated, with or without zip64's wider numbers.
// Each entry's bytes follow a local header. A directory of them all comes next, and a record at the end says where.
import { fail } from '../base/errors.js';
import { encodeUtf8, utf8Decoder } from '../base/utf8.js';
import { concatenate, notA, startsWith, viewOf } from './bytes.js';
import { crc32 } from './crc.js';
import { gunzip } from './gunzip.js';

const LOCAL = 0x04034b50;
const CENTRAL = 0x02014b50;
const END = 0x06054b50;
const END64 = 0x06064b50;
const LOCATOR64 = 0x07064b50;
const END_LENGTH = 22;
const LOCATOR_LENGTH = 20;
const [STORED, DEFLATED] = [0, 8];
const [ENCRYPTED, UTF8] = [1, 0x800];
/** A field that holds this has its value in zip64's. */
const [FULL16, FULL32] = [0xffff, 0xffffffff];
/** Deflate cannot shrink data further than this. */
const MAX_RATIO = 1032;

export interface ZipEntry {
  name: string;
  isDeflated: boolean;
  crc: number;
  /** How long the directory says that it is, once unpacked. */
  length: number;
  packed: Uint8Array;
}

type Width = 2 | 4 | 8;

/** Little-endian numbers, one after the other. */
function pack(...fields: [value: number, width: 2 | 4][]): Uint8Array {
  return Uint8Array.from(
    fields.flatMap(([value, width]) => Array.from({ length: width }, (_, i) => value >>> (8 * i))),
  );
}

/** Reads the directory, and checks it against the file. It unpacks nothing. */
export function readZip(op: string, format: string, bytes: Uint8Array): ZipEntry[] {
  if (!startsWith(bytes, 'PK\x03\x04') && !startsWith(bytes, 'PK\x05\x06'))
    notA(op, format, bytes, 'it does not start as a zip archive does');
  const damaged = (why: string) => fail('Format', op, `the archive is cut short or damaged: ${why}`);
  const view = viewOf(bytes);
  const slice = (at: number, length: number) =>
    at >= 0 && at + length <= bytes.length ? bytes.subarray(at, at + length) : damaged('it points past its end');
  const number = (at: number, width: Width) => slice(at, width).reduceRight((value, byte) => value * 256 + byte, 0);

  // A comment may follow the record at the end.
  let end = bytes.length - END_LENGTH;
  const isEnd = () => view.getUint32(end, true) === END && end + END_LENGTH + number(end + 20, 2) === bytes.length;
  const earliest = Math.max(0, end - FULL16);
  while (end >= earliest && !isEnd()) end--;
  if (end < earliest) damaged('it does not end with a directory');
  let [count, at] = [number(end + 10, 2), number(end + 16, 4)];
  if (end >= LOCATOR_LENGTH && number(end - LOCATOR_LENGTH, 4) === LOCATOR64) {
    end = number(end - LOCATOR_LENGTH + 8, 8);
    if (number(end, 4) !== END64) damaged('its zip64 record is missing');
    [count, at] = [number(end + 32, 8), number(end + 48, 8)];
  }

  const entries: ZipEntry[] = [];
  const spans: [start: number, end: number][] = [[at, bytes.length]];
  while (at < end) {
    if (number(at, 4) !== CENTRAL) damaged('its directory cannot be read');
    const rawName = slice(at + 46, number(at + 28, 2));
    // The copy is for browsers, which decode no shared memory.
    const name = utf8Decoder({ ignoreBOM: true }).decode(Uint8Array.from(rawName));
    const what = JSON.stringify(name);
    const extrasEnd = at + 46 + rawName.length + number(at + 30, 2);
    let extra = at + 46 + rawName.length;
    while (extra < extrasEnd && number(extra, 2) !== 1) extra += 4 + number(extra + 2, 2);
    let wide = 0;
    const [length, packedLength, start] = [24, 20, 42].map((field) =>
      number(at + field, 4) === FULL32 && extra < extrasEnd ? number(extra + 4 + 8 * wide++, 8) : number(at + field, 4),
    );
    const method = number(at + 10, 2);
    if (number(at + 8, 2) & ENCRYPTED) fail('Format', op, `${what} is encrypted`);
    if (method !== STORED && method !== DEFLATED)
      fail('Format', op, `${what} is packed by method ${method}, and only stored and deflated entries load`);
    if (number(start, 4) !== LOCAL || slice(start + 30, number(start + 26, 2)).join() !== rawName.join())
      damaged(`${what} is not where the directory says`);
    if (method === STORED ? length !== packedLength : length > MAX_RATIO * packedLength)
      damaged(`${what} claims ${length} bytes, which its ${packedLength} cannot hold`);
    const dataStart = start + 30 + rawName.length + number(start + 28, 2);
    const packed = slice(dataStart, packedLength);
    entries.push({ name, isDeflated: method === DEFLATED, crc: number(at + 16, 4), length, packed });
    spans.push([start, dataStart + packedLength]);
    at = extrasEnd + number(at + 32, 2);
  }
  if (entries.length !== count) damaged(`it has ${entries.length} entries, but claims ${count}`);
  // Otherwise a small file could unpack the same bytes over and over.
  spans.sort((a, b) => a[0] - b[0]);
  if (spans.some(([start], i) => i > 0 && start < spans[i - 1][1])) damaged('its entries overlap');
  return entries;
}

/**
 * An entry's bytes, unpacked no further than the directory accounts for. Before that work, `checkStart` is shown the first
 * `startLength` of them, or all if there are fewer.
 */
export async function unzip(
  op: string,
  { isDeflated, crc, length, packed }: ZipEntry,
  startLength: number,
  checkStart: (start: Uint8Array) => void,
): Promise<Uint8Array> {
  if (!isDeflated) {
    checkStart(packed);
    return crc32(packed) === crc ? packed : fail('Format', op, 'its checksum is wrong. Download the file again');
  }
  // As gzip, which every platform unpacks, and whose checksum and length it then verifies.
  const gzipped = concatenate(op, [
    Uint8Array.of(0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0),
    packed,
    pack([crc, 4], [length, 4]),
  ]);
  const lengthOf = (start: Uint8Array) => {
    checkStart(start);
    return length;
  };
  const bytes = await gunzip(op, gzipped, Math.min(startLength, length), lengthOf, 'deflated');
  if (bytes.length > length)
    fail('Format', op, `it is oversized: it unpacks to more than the ${length} bytes that it claims`);
  return bytes;
}

/** An archive of stored entries, with no date, so that the same entries give the same bytes. */
export function writeZip(op: string, entries: readonly [name: string, bytes: Uint8Array][]): Uint8Array<ArrayBuffer> {
  const [VERSION, FIRST_DAY] = [20, 0x21];
  const body: Uint8Array[] = [];
  const directory: Uint8Array[] = [];
  let [bodyLength, directoryLength] = [0, 0];
  for (const [text, bytes] of entries) {
    const name = encodeUtf8(text);
    if (name.length > FULL16) fail('Limit', op, `a name may take ${FULL16} bytes at most`);
    const kind = pack([VERSION, 2], [UTF8, 2], [STORED, 2], [0, 2], [FIRST_DAY, 2]);
    const sizes = pack([crc32(bytes), 4], [bytes.length, 4], [bytes.length, 4], [name.length, 2], [0, 2]);
    const place = pack([0, 2], [0, 2], [0, 2], [0, 4], [bodyLength, 4]);
    body.push(pack([LOCAL, 4]), kind, sizes, name, bytes);
    directory.push(pack([CENTRAL, 4], [VERSION, 2]), kind, sizes, place, name);
    bodyLength += 30 + name.length + bytes.length;
    directoryLength += 46 + name.length;
  }
  const count = entries.length;
  if (count >= FULL16 || bodyLength + directoryLength >= FULL32)
    fail('Limit', op, `an archive must have fewer than ${FULL16} entries, and be under 4 GiB`);
  const end = pack([END, 4], [0, 4], [count, 2], [count, 2], [directoryLength, 4], [bodyLength, 4], [0, 2]);
  return concatenate(op, [...body, ...directory, end]);
}

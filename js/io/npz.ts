// NumPy's .npz: a zip archive of .npy files.
import { checkNoMore, isPlainObject, reject } from '../base/checks.js';
import { fail, WengertError } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { checkLimits } from '../tensor/from-data.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { type Bytes, checkBytes, checkLength } from './bytes.js';
import { ENCODINGS, encodedLength, widthOf } from './elements.js';
import { MAX_NPY_START, readNpy, readNpyHeader, writeNpy } from './npy.js';
import { readZip, unzip, writeZip, type ZipEntry } from './zip.js';

const LOAD = 'loadNpz';
const SUFFIX = '.npy';
/** Of all the arrays together, unpacked. */
const MAX_DATA = 2 ** 31;

function checkSize(op: string, length: number): void {
  if (length > MAX_DATA) fail('Limit', op, `the arrays take ${length} bytes, which is past the limit of 2 GiB a file`);
}

function checkNames(entries: readonly ZipEntry[]): void {
  if (entries.some(({ name }) => /(^|\/)data\.pkl$/.test(name)))
    fail('Format', LOAD, 'this is not an .npz file: it is from torch.save. Save it with safetensors');
  const names = new Set<string>();
  for (const { name } of entries) {
    const what = JSON.stringify(name);
    if (!name.endsWith(SUFFIX))
      fail('Format', LOAD, `this is not an .npz file: it holds ${what}, which is no .npy file`);
    if (names.has(name)) fail('Format', LOAD, `the archive holds ${what} twice`);
    names.add(name);
  }
}

/** Throws the error again, with the entry that is at fault. */
function blame({ name }: ZipEntry, error: unknown): never {
  if (!(error instanceof WengertError) || error.op !== LOAD) throw error;
  return fail(error.kind, LOAD, `in ${JSON.stringify(name)}${error.message.slice(LOAD.length)}`);
}

const unpack = (entry: ZipEntry): Promise<Uint8Array> =>
  unzip(LOAD, entry, MAX_NPY_START, (start) => {
    const { stored, fileLength } = readNpyHeader(LOAD, start);
    checkLength(LOAD, entry.length, fileLength);
    checkLimits(LOAD, stored.shape, widthOf(ENCODINGS[stored.encoding].dtype));
  });

/** Reads what `numpy.savez` or `numpy.savez_compressed` wrote, as tensors by name. Each converts as in `loadNpy`. */
export async function loadNpz(bytes: Bytes, ...surplus: never[]): Promise<Record<string, Tensor>> {
  checkNoMore(LOAD, surplus);
  const entries = readZip(LOAD, 'an .npz file', checkBytes(LOAD, bytes));
  checkNames(entries);
  checkSize(
    LOAD,
    entries.reduce((total, { length }) => total + length, 0),
  );
  // No scope lasts across an await, so the tensors are made last, and all together.
  const files: Uint8Array[] = [];
  for (const entry of entries) files.push(await unpack(entry).catch((error) => blame(entry, error)));
  const load = (entry: ZipEntry, i: number) => {
    try {
      return [entry.name.slice(0, -SUFFIX.length), readNpy(LOAD, files[i])];
    } catch (error) {
      return blame(entry, error);
    }
  };
  return within(LOAD, () => Object.fromEntries(entries.map(load)));
}

/** Writes tensors by name as an .npz file, uncompressed, which `numpy.load` reads. */
export function saveNpz(tensors: Readonly<Record<string, Tensor>>, ...surplus: never[]): Uint8Array<ArrayBuffer> {
  const op = 'saveNpz';
  checkNoMore(op, surplus);
  if (!isPlainObject(tensors)) reject(op, 'the tensors', 'a record by name', tensors);
  const entries = Object.entries(tensors);
  for (const [name, tensor] of entries) {
    if (/[\0\p{Surrogate}]/u.test(name)) reject(op, 'each name', 'well-formed Unicode without NUL', name);
    checkTensor(op, JSON.stringify(name), tensor);
  }
  // With the most that a header takes, so that whatever is saved also loads.
  checkSize(
    op,
    entries.reduce((total, [, tensor]) => total + encodedLength(tensor) + 256, 0),
  );
  return writeZip(
    op,
    entries.map(([name, tensor]) => [name + SUFFIX, writeNpy(op, tensor)]),
  );
}

// The elements of a TensorProto, however the file stores them.
import { showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { ARRAY_OF, type DType } from '../engine/dtype.js';
import { type Bytes, checkBytes, viewOf } from '../io/bytes.js';
import { decode, ENCODINGS, type EncodingName } from '../io/elements.js';
import { checkLimits, empty, sizeOf } from '../tensor/from-data.js';
import { addressOf, elementsAt, type Tensor } from '../tensor/tensor.js';
import { ELEMENT_TYPES, type ElementType, type TensorProto } from './model.js';
import { Cursor, LOAD, malformed, quote } from './protobuf.js';

/** The integers that share a byte are known by their bits. */
const STORED_AS: Partial<Record<ElementType, EncodingName | 2 | 4>> = {
  float: 'F32',
  double: 'F64',
  float16: 'F16',
  bfloat16: 'BF16',
  bool: 'BOOL',
  uint8: 'U8',
  int8: 'I8',
  uint16: 'U16',
  int16: 'I16',
  uint32: 'U32',
  int32: 'I32',
  uint64: 'U64',
  int64: 'I64',
  uint4: 4,
  int4: 4,
  uint2: 2,
  int2: 2,
};

const storedAs = (type = 0, what = 'a value') =>
  STORED_AS[ELEMENT_TYPES[type]] ??
  malformed(`${what} is of the type ${ELEMENT_TYPES[type] ?? type}, which is not supported`);

/** What Wengert holds an element type as. `what` is blamed if there is nothing. */
export function dtypeOf(type?: number, what?: string): DType {
  const stored = storedAs(type, what);
  return typeof stored === 'number' ? 'int32' : ENCODINGS[stored].dtype;
}

export const isFloatType = (type = 0): boolean => /^(b?float(16)?|double)$/.test(ELEMENT_TYPES[type]);

const whatIs = ({ name }: TensorProto) => `the tensor ${quote(name)}`;
const lengthOf = (runs: Uint8Array[]) => runs.reduce((total, run) => total + run.length, 0);

export type ExternalData = Readonly<Record<string, Bytes>>;

const externalEntry = (proto: TensorProto, name: string) => proto.externalData.find(({ key }) => key === name)?.value;

/** The file that has the tensor's elements, if it is not the model's own. */
export const locationOf = (proto: TensorProto): string | undefined =>
  proto.dataLocation ? (externalEntry(proto, 'location') ?? '') : undefined;

/** Where a tensor's elements lie, and how many bytes they would take as `rawData`. */
interface Place {
  runs: Uint8Array[];
  length: number;
  /** For varints, the bytes that each stands for. */
  width: number;
  storedLength: number;
}

/** Checks that the file holds what the tensor claims, as far as that can be told without reading it. */
export function locate(proto: TensorProto, externalData: ExternalData = {}): Place {
  const { dims, rawData } = proto;
  const what = whatIs(proto);
  const stored = storedAs(proto.dataType, what);
  if (dims.some((extent) => extent < 0)) malformed(`${what} has a negative dim`);
  const bits = typeof stored === 'number' ? stored : 8 * ENCODINGS[stored].width;
  checkLimits(LOAD, dims);
  const length = Math.ceil((sizeOf(dims) * bits) / 8);
  const location = locationOf(proto);
  let width = 0;
  let runs = stored === 'F32' ? proto.floatData : proto.doubleData;
  if (location !== undefined) {
    const file = checkBytes(LOAD, externalData[location]);
    const [start, count] = [externalEntry(proto, 'offset') ?? 0, externalEntry(proto, 'length') ?? length].map(Number);
    if (!(Number.isInteger(start) && start >= 0 && count >= 0 && start + count <= file.length))
      malformed(`${what} claims ${count} bytes from ${start} on of ${quote(location)}, which has ${file.length}`);
    runs = [file.subarray(start, start + (count || length))];
  } else if (rawData?.length) runs = [rawData];
  else if (stored !== 'F32' && stored !== 'F64') {
    runs =
      stored === 'I64' ? proto.int64Data : stored === 'U32' || stored === 'U64' ? proto.uint64Data : proto.int32Data;
    width = Math.ceil(bits / 8);
  }
  const storedLength = lengthOf(runs);
  if (width ? storedLength < length / width : storedLength !== length)
    malformed(`${what} of shape ${showShape(dims)} needs ${length} bytes, but the file holds ${storedLength} for it`);
  return { runs, length, width, storedLength };
}

/** The elements as `rawData`. It is a view of the file where that has them so. */
export function rawOf(proto: TensorProto, externalData?: ExternalData): Uint8Array {
  const { runs, length, width } = locate(proto, externalData);
  if (!width && runs.length === 1) return runs[0];
  const raw = new Uint8Array(length);
  const refuse = () => malformed(`${whatIs(proto)} does not hold the elements of its shape, ${showShape(proto.dims)}`);
  let at = 0;
  for (const run of runs) {
    if (!width) {
      raw.set(run, at);
      at += run.length;
    }
    for (const cursor = new Cursor(run, refuse); width && cursor.at < run.length; ) {
      cursor.varint(run.length);
      for (let byte = 0; byte < width; byte++) raw[at++] = (byte < 4 ? cursor.low : cursor.high) >> (8 * byte);
    }
  }
  return at === length ? raw : refuse();
}

export const tensorProto = (
  name: string,
  dataType: number,
  dims: number[],
  elements?: ArrayBufferView,
): TensorProto => ({
  name,
  dataType,
  dims,
  rawData: elements && checkBytes(LOAD, elements),
  floatData: [],
  doubleData: [],
  int32Data: [],
  int64Data: [],
  uint64Data: [],
  externalData: [],
});

/** Reads element `i` of a tensor that has `rawData`. */
export function readerOf({ dataType = 0, rawData }: TensorProto): (i: number) => number {
  const stored = storedAs(dataType);
  const view = viewOf(rawData as Uint8Array);
  if (typeof stored !== 'number') {
    const { get, width } = ENCODINGS[stored];
    return (i) => Number(get(view, i * width, true));
  }
  const isSigned = ELEMENT_TYPES[dataType][0] === 'i';
  return (i) => {
    const top = view.getUint8(Math.floor((i * stored) / 8)) << (32 - stored - ((i * stored) % 8));
    return isSigned ? top >> (32 - stored) : top >>> (32 - stored);
  };
}

/** The elements of a tensor that has `rawData`. An integer past int32 saturates if it `isMarker`, and is else an error. */
export function elementsOf(proto: TensorProto, isMarker = (value: number) => Math.abs(value) >= 2 ** 63) {
  const dtype = dtypeOf(proto.dataType);
  const { buffer, byteOffset } = proto.rawData as Uint8Array;
  const stored = storedAs(proto.dataType);
  const size = sizeOf(proto.dims);
  const Own = stored === 'I8' ? Int8Array : /^(U8|.32|F64)$/.test(`${stored}`) && stored !== 'U32' && ARRAY_OF[dtype];
  if (Own && !(byteOffset % Own.BYTES_PER_ELEMENT)) return new Own(buffer as ArrayBuffer, byteOffset, size);
  const read = readerOf(proto);
  const elements = new ARRAY_OF[dtype](size);
  for (let i = 0; i < size; i++) {
    const value = read(i);
    if (dtype !== 'int32' || value === (value | 0)) elements[i] = value;
    else if (isMarker(value)) elements[i] = value < 0 ? -(2 ** 31) : 2 ** 31 - 1;
    else fail('Format', LOAD, `${whatIs(proto)} holds ${value}, which does not fit int32, as int64 is read here`);
  }
  return elements;
}

/** A float tensor that has `rawData`, read straight into the engine. */
export function floatsOf(proto: TensorProto): Tensor {
  const encoding = storedAs(proto.dataType) as EncodingName;
  const stored = { what: whatIs(proto), encoding, shape: proto.dims, isLittleEndian: true };
  return decode(LOAD, stored, proto.rawData as Uint8Array);
}

/** Gives what makes a new tensor of the elements, which wait outside the engine. */
export function constantOf(proto: TensorProto, isMarker?: (value: number) => boolean): () => Tensor {
  const [elements, dtype] = [elementsOf(proto, isMarker), dtypeOf(proto.dataType)];
  return () => {
    const x = empty('onnx', proto.dims, dtype);
    elementsAt(addressOf('onnx', x)).set(elements);
    return x;
  };
}

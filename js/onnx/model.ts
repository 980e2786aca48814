// The messages of onnx.proto that Wengert uses, under their names there in camelCase. A repeated field is always there, and
// any other only if the file has it. An int64 is the nearest number, so the largest one reads as 2 ** 63.

export interface ModelProto {
  irVersion?: number;
  producerName?: string;
  graph?: GraphProto;
  opsetImport: OpsetProto[];
  metadataProps: EntryProto[];
  functions: FunctionProto[];
}

export interface OpsetProto {
  domain?: string;
  version?: number;
}

export interface EntryProto {
  key?: string;
  value?: string;
}

export interface GraphProto {
  name?: string;
  node: NodeProto[];
  initializer: TensorProto[];
  sparseInitializer: SparseTensorProto[];
  input: ValueInfoProto[];
  output: ValueInfoProto[];
  valueInfo: ValueInfoProto[];
}

export interface FunctionProto {
  name?: string;
  domain?: string;
  overload?: string;
  input: string[];
  output: string[];
  /** The attributes that have a default. */
  attributeProto: AttributeProto[];
  node: NodeProto[];
  opsetImport: OpsetProto[];
}

export interface NodeProto {
  name?: string;
  opType?: string;
  domain?: string;
  overload?: string;
  /** An optional one that is left out has the name ''. */
  input: string[];
  output: string[];
  attribute: AttributeProto[];
}

export interface AttributeProto {
  name?: string;
  /** Which field has the value: an index of ATTRIBUTE_FIELDS. */
  type?: number;
  /** In a function, the attribute of the call that gives the value. */
  refAttrName?: string;
  f?: number;
  i?: number;
  s?: string;
  t?: TensorProto;
  g?: GraphProto;
  floats: number[];
  ints: number[];
  strings: string[];
  sparseTensor?: SparseTensorProto;
}

export const ATTRIBUTE_FIELDS = [undefined, 'f', 'i', 's', 't', 'g', 'floats', 'ints', 'strings'] as const;

const isSet = (value: unknown) => (Array.isArray(value) ? value.length : value !== undefined);

/** The oldest files leave an attribute's type out, and proto3 leaves out a zero. */
export const attributeTypeOf = (proto: AttributeProto): number =>
  proto.type || ATTRIBUTE_FIELDS.findIndex((field) => field && isSet(proto[field]));

/** An open dim is its name, or `null`. Old files mark one with -1. */
export const declaredShapeOf = ({ type }: ValueInfoProto): (number | string | null)[] | undefined =>
  type?.tensorType?.shape?.dim.map(({ dimValue = -1, dimParam }) => dimParam || (dimValue < 0 ? null : dimValue));

// The numbers of some ELEMENT_TYPES.
export const FLOAT = 1;
export const UINT8 = 2;
export const INT32 = 6;
export const INT64 = 7;
export const BOOL = 9;

export interface TensorProto {
  name?: string;
  /** An index of ELEMENT_TYPES. */
  dataType?: number;
  dims: number[];
  /** The elements, little-endian. Without it they are in one of the lists below, or in another file. */
  rawData?: Uint8Array;
  /** Each of these lists is left as the runs of bytes that the file has for it. */
  floatData: Uint8Array[];
  doubleData: Uint8Array[];
  int32Data: Uint8Array[];
  int64Data: Uint8Array[];
  uint64Data: Uint8Array[];
  /** 1 if the elements are in the file that `externalData` names. */
  dataLocation?: number;
  externalData: EntryProto[];
}

export interface SparseTensorProto {
  values?: TensorProto;
  indices?: TensorProto;
  dims: number[];
}

export interface ValueInfoProto {
  name?: string;
  /** A sequence, a map or an optional has no `tensorType`. */
  type?: { tensorType?: { elemType?: number; shape?: { dim: { dimValue?: number; dimParam?: string }[] } } };
}

/** ONNX's types of elements, by their numbers. */
export const ELEMENT_TYPES = [
  'undefined',
  'float',
  'uint8',
  'int8',
  'uint16',
  'int16',
  'int32',
  'int64',
  'string',
  'bool',
  'float16',
  'double',
  'uint32',
  'uint64',
  'complex64',
  'complex128',
  'bfloat16',
  'float8e4m3fn',
  'float8e4m3fnuz',
  'float8e5m2',
  'float8e5m2fnuz',
  'uint4',
  'int4',
  'float4e2m1',
  'float8e8m0',
  'uint2',
  'int2',
] as const;

export type ElementType = (typeof ELEMENT_TYPES)[number];

/** What a field holds: one of protobuf's scalars, the bytes of a packed list, or a message. */
export type FieldType = 'int' | 'float' | 'string' | 'bytes' | 'packed' | MessageName;

/** A message's fields by number. */
export type Fields = Record<number, readonly [name: string, type: FieldType, isRepeated?: true]>;

export type MessageName =
  | ('Model' | 'Opset' | 'Entry' | 'Graph' | 'Function' | 'Node' | 'Attribute')
  | ('Tensor' | 'SparseTensor' | 'ValueInfo' | 'Type' | 'TensorType' | 'Shape' | 'Dim');

export const MESSAGES: Record<MessageName, Fields> = {
  Model: {
    1: ['irVersion', 'int'],
    2: ['producerName', 'string'],
    7: ['graph', 'Graph'],
    8: ['opsetImport', 'Opset', true],
    14: ['metadataProps', 'Entry', true],
    25: ['functions', 'Function', true],
  },
  Opset: { 1: ['domain', 'string'], 2: ['version', 'int'] },
  Entry: { 1: ['key', 'string'], 2: ['value', 'string'] },
  Graph: {
    1: ['node', 'Node', true],
    2: ['name', 'string'],
    5: ['initializer', 'Tensor', true],
    11: ['input', 'ValueInfo', true],
    12: ['output', 'ValueInfo', true],
    13: ['valueInfo', 'ValueInfo', true],
    15: ['sparseInitializer', 'SparseTensor', true],
  },
  Function: {
    1: ['name', 'string'],
    4: ['input', 'string', true],
    5: ['output', 'string', true],
    7: ['node', 'Node', true],
    9: ['opsetImport', 'Opset', true],
    10: ['domain', 'string'],
    11: ['attributeProto', 'Attribute', true],
    13: ['overload', 'string'],
  },
  Node: {
    1: ['input', 'string', true],
    2: ['output', 'string', true],
    3: ['name', 'string'],
    4: ['opType', 'string'],
    5: ['attribute', 'Attribute', true],
    7: ['domain', 'string'],
    8: ['overload', 'string'],
  },
  Attribute: {
    1: ['name', 'string'],
    2: ['f', 'float'],
    3: ['i', 'int'],
    4: ['s', 'string'],
    5: ['t', 'Tensor'],
    6: ['g', 'Graph'],
    7: ['floats', 'float', true],
    8: ['ints', 'int', true],
    9: ['strings', 'string', true],
    20: ['type', 'int'],
    21: ['refAttrName', 'string'],
    22: ['sparseTensor', 'SparseTensor'],
  },
  Tensor: {
    1: ['dims', 'int', true],
    2: ['dataType', 'int'],
    4: ['floatData', 'packed', true],
    5: ['int32Data', 'packed', true],
    7: ['int64Data', 'packed', true],
    8: ['name', 'string'],
    9: ['rawData', 'bytes'],
    10: ['doubleData', 'packed', true],
    11: ['uint64Data', 'packed', true],
    13: ['externalData', 'Entry', true],
    14: ['dataLocation', 'int'],
  },
  SparseTensor: { 1: ['values', 'Tensor'], 2: ['indices', 'Tensor'], 3: ['dims', 'int', true] },
  ValueInfo: { 1: ['name', 'string'], 2: ['type', 'Type'] },
  Type: { 1: ['tensorType', 'TensorType'] },
  TensorType: { 1: ['elemType', 'int'], 2: ['shape', 'Shape'] },
  Shape: { 1: ['dim', 'Dim', true] },
  Dim: { 1: ['dimValue', 'int'], 2: ['dimParam', 'string'] },
};

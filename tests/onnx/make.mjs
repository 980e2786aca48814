// Writes small ONNX files for the tests, field by field, with nothing of the package's.

export const TYPES = {
  float: 1,
  uint8: 2,
  int8: 3,
  int32: 6,
  int64: 7,
  string: 8,
  bool: 9,
  float16: 10,
  double: 11,
  bfloat16: 16,
  int4: 22,
};

const ARRAYS = {
  float: Float32Array,
  double: Float64Array,
  int8: Int8Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
};

export function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

export const join = (...parts) => Buffer.concat(parts.flat(2).filter(Boolean));

/** A number is a varint, and text or bytes have a length. An array repeats the field, and `undefined` leaves it out. */
export function field(number, value) {
  if (value === undefined) return undefined;
  if (Array.isArray(value)) return join(value.map((item) => field(number, item)));
  if (typeof value === 'number' || typeof value === 'bigint') return join(varint(number * 8), varint(value));
  const bytes = Buffer.from(value);
  return join(varint(number * 8 + 2), varint(bytes.length), bytes);
}

/** From the fields by number. */
export const message = (fields) => join(Object.entries(fields).map(([number, value]) => field(+number, value)));

/** For float16, bfloat16 and int4, the values are the bits. */
export const raw = (values, type = 'float') =>
  Buffer.from((ARRAYS[type] ?? Uint8Array).from(values, type === 'int64' ? BigInt : Number).buffer);

/** `fields` take the place of `raw_data`. */
export const tensor = (name, dims, values, type = 'float', fields = { 9: raw(values, type) }) =>
  message({ 1: dims, 2: TYPES[type], 8: name, ...fields });

export const scalar = (name, value, type) => tensor(name, [], [value], type);
export const longs = (name, values) => tensor(name, [values.length], values, 'int64');

/** Numbers between -1 and 1, the same for one seed. */
export const noise = (dims, seed = 1) =>
  Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => Math.sin(seed * 12.9898 + i * i * 0.37 + i));

export const weight = (name, dims) =>
  tensor(name, dims, noise(dims, Buffer.from(name).reduce((a, b) => a * 3 + b, 0) % 997));

export const external = (name, dims, entries) =>
  tensor(name, dims, [], 'float', { 13: Object.entries(entries).map(([k, v]) => message({ 1: k, 2: `${v}` })), 14: 1 });

/** A dim is a number, a name or `null`. With no dims, the shape is left out. */
export function value(name, dims, type = 'float') {
  const dim = (size) => message(typeof size === 'string' ? { 2: size } : { 1: size ?? undefined });
  return message({ 1: name, 2: message({ 1: message({ 1: TYPES[type], 2: dims && message({ 1: dims.map(dim) }) }) }) });
}

/** A whole number is an int, so a float is `{ f }`. The others are `{ floats }`, `{ t }`, `{ g }` and `{ ref }`. */
export function attribute(name, given) {
  const rest = () => {
    if (typeof given === 'number') return message({ 3: given, 20: 2 });
    if (typeof given === 'string') return message({ 4: given, 20: 3 });
    if (Array.isArray(given)) return message(typeof given[0] === 'string' ? { 9: given, 20: 8 } : { 8: given, 20: 7 });
    if ('floats' in given) return message({ 7: raw(given.floats), 20: 6 });
    if ('f' in given) return join(varint(2 * 8 + 5), raw([given.f]), field(20, 1));
    return message({ 5: given.t, 6: given.g, 20: given.t ? 4 : given.g ? 5 : 1, 21: given.ref });
  };
  return join(field(1, name), rest());
}

/** From a line such as 'y = Add x b'. A dash is an input that is left out, and `domain:Op` has a domain. */
export function node(line, attributes = {}) {
  const [outputs, [op, ...inputs]] = line.split(' = ').map((side) => side.split(' '));
  const [type, domain] = op.split(':').reverse();
  return message({
    1: inputs.map((name) => (name === '-' ? '' : name)),
    2: outputs,
    4: type,
    5: Object.entries(attributes).map(([name, given]) => attribute(name, given)),
    7: domain,
  });
}

const nodesOf = (nodes) => nodes.map((each) => (typeof each === 'string' ? node(each) : each));
const valuesOf = (values) => values.map((each) => (typeof each === 'string' ? value(each) : each));

/** A node may be just its line, and a float input or output just its name. */
export const graph = ({ nodes = [], tensors = [], inputs = [], outputs }) =>
  message({ 1: nodesOf(nodes), 2: 'test', 5: tensors, 11: valuesOf(inputs), 12: valuesOf(outputs) });

const opsets = (opset) => [message({ 2: opset }), message({ 1: 'local', 2: 1 })];

/** A function of the domain 'local'. */
export const localFunction = (name, { nodes, inputs = ['x'], outputs = ['y'], defaults = [] }) =>
  message({ 1: name, 4: inputs, 5: outputs, 7: nodesOf(nodes), 9: opsets(17), 10: 'local', 11: defaults });

/** By default it takes x and gives y. */
export const model = ({ opset = 17, functions = [], ...rest }) =>
  message({ 1: 9, 7: graph({ inputs: ['x'], outputs: ['y'], ...rest }), 8: opsets(opset), 25: functions });

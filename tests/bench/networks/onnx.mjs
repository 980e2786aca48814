// A network as an ONNX file, in the ops and patterns of PyTorch's exporter, which are those that a runtime knows to fuse.
import protobuf from 'protobufjs';
import { weightDrawer } from './values.mjs';

/** The fields of onnx.proto that are written here. */
const SCHEMA = `
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsetImport = 8; }
  message Opset { optional int64 version = 2; }
  message Graph {
    repeated Node node = 1; optional string name = 2; repeated Tensor initializer = 5;
    repeated Value input = 11; repeated Value output = 12;
  }
  message Node {
    repeated string input = 1; repeated string output = 2; optional string opType = 4; repeated Attribute attribute = 5;
  }
  message Attribute { optional string name = 1; optional int64 i = 3; repeated int64 ints = 8; optional int32 type = 20; }
  message Tensor { repeated int64 dims = 1; optional int32 dataType = 2; optional string name = 8; optional bytes rawData = 9; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensorType = 1; }
  message TensorType { optional int32 elemType = 1; optional Shape shape = 2; }
  message Shape { repeated Dim dim = 1; }
  message Dim { optional int64 dimValue = 1; }`;
const [FLOAT, INT64] = [1, 7]; // of tensors
const [INT, INTS] = [2, 7]; // of attributes

const scalar = (value) => ({ shape: [], data: Float32Array.of(value) });
const integers = (...values) => ({ shape: [values.length], data: BigInt64Array.from(values, BigInt) });

function transposed({ shape: [rows, columns], data }) {
  return { shape: [columns, rows], data: data.map((_, at) => data[(at % rows) * columns + Math.floor(at / rows)]) };
}
/** One of `count` equal blocks along the first dim. */
function block({ shape: [rows, ...rest], data }, index, count) {
  const length = data.length / count;
  return { shape: [rows / count, ...rest], data: data.slice(index * length, (index + 1) * length) };
}
/** The tensors end to end as one direction of an LSTM's weights, whose gates ONNX has in another order. */
function reordered(...tensors) {
  const data = Float32Array.from(tensors.flatMap((t) => [0, 3, 1, 2].flatMap((gate) => [...block(t, gate, 4).data])));
  const [rows, ...rest] = tensors[0].shape;
  return { shape: [1, rows * tensors.length, ...rest], data };
}

/** The bytes of a model from `x`, which has this shape, to `y`. */
export function onnxOf(layers, shape) {
  const [batch, length] = shape;
  const graph = { name: 'network', node: [], initializer: [] };
  const draw = weightDrawer();

  function constant({ shape, data }) {
    const name = `w${graph.initializer.length}`;
    const dataType = data instanceof Float32Array ? FLOAT : INT64;
    graph.initializer.push({ name, dims: shape, dataType, rawData: new Uint8Array(data.buffer) });
    return name;
  }
  /** An input is the name of a value, or a constant. */
  function node(opType, inputs, attributes = {}) {
    const name = `v${graph.node.length}`;
    const attribute = Object.entries(attributes).map(([name, value]) =>
      Array.isArray(value) ? { name, type: INTS, ints: value } : { name, type: INT, i: value },
    );
    const input = inputs.map((value) => (typeof value === 'string' ? value : constant(value)));
    graph.node.push({ opType, input, output: [name], attribute });
    return name;
  }

  const window = ({ size, stride }) => ({
    kernel_shape: [size, size],
    strides: [stride, stride],
    pads: Array(4).fill(size >> 1),
  });
  const permute = (x, ...perm) => node('Transpose', [x], { perm });
  const affine = (x, weight, bias) => node('Add', [bias, node('MatMul', [x, transposed(weight)])]);

  function encoder(x, w, { width, heads }) {
    const linear = (h, name) => affine(h, w[`${name}.weight`], w[`${name}.bias`]);
    const norm = (h, skip, name) =>
      node('LayerNormalization', [node('Add', [h, skip]), w[`${name}.weight`], w[`${name}.bias`]]);
    const [q, k, v] = [0, 1, 2].map((i) => {
      const projected = affine(x, block(w['self_attn.in_proj_weight'], i, 3), block(w['self_attn.in_proj_bias'], i, 3));
      return node('Reshape', [projected, integers(batch, length, heads, width / heads)]);
    });
    const scores = node('MatMul', [permute(q, 0, 2, 1, 3), permute(k, 0, 2, 3, 1)]);
    const weights = node('Softmax', [node('Div', [scores, scalar(Math.sqrt(width / heads))])], { axis: -1 });
    const mixed = permute(node('MatMul', [weights, permute(v, 0, 2, 1, 3)]), 0, 2, 1, 3);
    const h = norm(linear(node('Reshape', [mixed, integers(batch, length, width)]), 'self_attn.out_proj'), x, 'norm1');
    const wide = linear(h, 'linear1');
    const gate = node('Add', [node('Erf', [node('Div', [wide, scalar(Math.SQRT2)])]), scalar(1)]);
    return norm(linear(node('Mul', [node('Mul', [wide, gate]), scalar(0.5)]), 'linear2'), h, 'norm2');
  }

  function lstm(x, w, { to }) {
    const weights = [reordered(w.weight_ih_l0), reordered(w.weight_hh_l0), reordered(w.bias_ih_l0, w.bias_hh_l0)];
    const y = node('LSTM', [permute(x, 1, 0, 2), ...weights], { hidden_size: to });
    return permute(node('Squeeze', [y, integers(1)]), 1, 0, 2);
  }

  const writers = {
    conv: (x, w, layer) => node('Conv', [x, w.weight], { ...window(layer), group: layer.groups }),
    batchNorm: (x, w) => node('BatchNormalization', [x, w.weight, w.bias, w.running_mean, w.running_var]),
    layerNorm: (x, w) => node('LayerNormalization', [x, w.weight, w.bias]),
    linear: (x, w) => node('Gemm', [x, w.weight, w.bias], { transB: 1 }),
    embedding: (x, w) => node('Gather', [w.weight, x]),
    positions: (x, w) => node('Add', [x, node('Gather', [w.weight, integers(...Array(length).keys())])]),
    encoder,
    lstm,
    relu: (x) => node('Relu', [x]),
    relu6: (x) => node('Clip', [x, scalar(0), scalar(6)]),
    maxPool: (x, _, layer) => node('MaxPool', [x], window(layer)),
    mean: (x, _, { dims }) =>
      dims.length > 1
        ? node('Flatten', [node('GlobalAveragePool', [x])])
        : node('ReduceMean', [x], { axes: dims, keepdims: 0 }),
    residual: (x, _, { body, skip }) => node('Add', [chain(body, x), chain(skip, x)]),
  };
  const chain = (layers, first) => layers.reduce((x, layer) => writers[layer.kind](x, draw(layer), layer), first);
  chain(layers, 'x');
  graph.node.at(-1).output = ['y'];

  const dim = shape.map((dimValue) => ({ dimValue }));
  graph.input = [{ name: 'x', type: { tensorType: { elemType: shape.length > 2 ? FLOAT : INT64, shape: { dim } } } }];
  graph.output = [{ name: 'y', type: { tensorType: { elemType: FLOAT } } }];
  const Model = protobuf.parse(SCHEMA).root.lookupType('Model');
  return Model.encode({ irVersion: 8, opsetImport: [{ version: 17 }], graph }).finish();
}

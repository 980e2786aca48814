// Brings the nodes of an older opset to opset 17.
import type { DType } from '../../engine/dtype.js';
import { nameOf } from '../graph.js';
import type { AttributeProto, NodeProto } from '../model.js';
import type { Shape } from './graph.js';
import { attributeProto } from './messages.js';
import type { Draft } from './protobuf.js';

export const LEAST_OPSET = 17;

/** What an upgrade needs of the model around the node. */
export interface Surroundings {
  opset: number;
  isRead(name: string): boolean;
  dtypeOf(name: string): DType;
  fresh(name: string): string;
  /** Adds an initializer, and gives its name. */
  constant(dtype: DType, shape: Shape, data: ArrayLike<number>): string;
}

/** The attributes that have become the inputs after the first, in order. */
const NOW_INPUTS: Record<string, string[]> = {
  Clip: ['min', 'max'],
  Dropout: ['ratio'],
  Pad: ['pads', 'value'],
  ReduceSum: ['axes'],
  Slice: ['starts', 'ends', 'axes'],
  Split: ['split'],
  Squeeze: ['axes'],
  TopK: ['k'],
  Unsqueeze: ['axes'],
  Upsample: ['scales'],
};

/** The nodes that do the same now, or nothing if the old meaning is gone. */
export function upgrade(node: NodeProto, model: Surroundings): Draft<NodeProto>[] | undefined {
  const { opset } = model;
  let { opType = '', output } = node;
  let input = [...node.input];
  const attributes = new Map<string, Draft<AttributeProto>>(node.attribute.map((proto) => [nameOf(proto), proto]));
  const set = (name: string, value: string | number) =>
    attributes.set(name, attributeProto(name, typeof value === 'string' ? 's' : 'i', value));
  const current = () => ({ ...node, opType, input, output, attribute: [...attributes.values()] });
  const parts = (...names: string[]) => names.map((name) => model.fresh(`${output[0]}/${name}`));
  if (opset >= LEAST_OPSET) return [node];
  // Before opset 7, what broadcasts depends on ranks that the graph does not have.
  if (opset < 7 || (opType === 'Scan' && opset < 9)) return;

  for (const [at, name] of (NOW_INPUTS[opType] ?? []).entries()) {
    const proto = attributes.get(name);
    if (!proto) continue;
    attributes.delete(name);
    const { f = 0, i = 0, ints = [], floats = [] } = proto;
    // The largest int64 has been rounded up, and any end that is this far out means the same.
    const list = name === 'k' ? [i] : ints.map((n) => Math.min(n, 2 ** 62));
    if (/min|max|ratio|value/.test(name)) input[at + 1] = model.constant(model.dtypeOf(input[0]), [], [f]);
    else if (name === 'scales') input[at + 1] = model.constant('float32', [floats.length], floats);
    else if (list.length || opType !== 'Squeeze') input[at + 1] = model.constant('int32', [list.length], list);
    input = Array.from(input, (each) => each ?? '');
  }

  const mode = attributes.get('coordinate_transformation_mode')?.s;
  if (opType === 'Scatter') opType = 'ScatterElements';
  else if (opType === 'RoiAlign' && opset < 16) set('coordinate_transformation_mode', 'output_half_pixel');
  else if (opType === 'Upsample' || (opType === 'Resize' && opset < 11)) {
    const [x, scales] = input;
    const resize = (from: string, by: string, to: string, rounding: string) => {
      set('coordinate_transformation_mode', 'asymmetric');
      set('nearest_mode', rounding);
      return { ...current(), name: undefined, opType: 'Resize', input: [from, '', by], output: [to] };
    };
    if (opType === 'Upsample' || attributes.get('mode')?.s === 'linear') return [resize(x, scales, output[0], 'floor')];
    // The nearest element was found by rounding down in a dim that grows, and up in one that shrinks.
    const [up, down, shrunk] = parts('up', 'down', 'shrunk');
    const one = model.constant('float32', [], [1]);
    return [
      { opType: 'Max', input: [scales, one], output: [up] },
      { opType: 'Min', input: [scales, one], output: [down] },
      resize(x, down, shrunk, 'ceil'),
      resize(shrunk, up, output[0], 'floor'),
    ];
  } else if (opType === 'Resize') {
    if (mode === 'tf_half_pixel_for_nn') return;
    // Empty tensors stood for the inputs that were not given.
    if (mode !== 'tf_crop_and_resize') input[1] = '';
    if (input[3]) input[2] = '';
  } else if ((opType === 'BatchNormalization' && opset < 14) || (opType === 'Dropout' && opset < 10)) {
    if (output.slice(1).some(model.isRead) || (attributes.has('spatial') && !attributes.get('spatial')?.i)) return;
    attributes.delete('spatial');
    output = [output[0]];
  } else if (/^(Softmax|LogSoftmax|Hardmax)$/.test(opType) && opset < 13 && attributes.get('axis')?.i !== -1) {
    // They took all the dims from the axis on as one.
    const axis = attributeProto('axis', 'i', attributes.has('axis') ? (attributes.get('axis')?.i ?? 0) : 1);
    const [shape, rows, result] = parts('shape', 'rows', 'result');
    return [
      { opType: 'Shape', input, output: [shape] },
      { opType: 'Flatten', input, output: [rows], attribute: [axis] },
      { opType, input: [rows], output: [result] },
      { opType: 'Reshape', input: [result, shape], output },
    ];
  }
  return [current()];
}

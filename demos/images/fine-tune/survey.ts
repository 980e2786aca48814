// Finds out how a model takes a picture, and where its features are, by running it.
import * as wg from 'wengert';
import { counted, FileProblem, quote } from '../../../web/files/problem';
import { messageOf } from '../../../web/ui/format';
import type { Input, Survey, Value } from './demo';
import { loadModel, type ModelFiles } from './files';
import { toInput } from './model';
import { checkSize } from './pixels';

/** A model may leave its size open and still run at only one. */
const USUAL_SIDES = [224, 256, 299, 384, 192, 160, 128, 96, 64, 32, 28];
/** Only the last values are offered, since the trial holds them all at once. */
const MOST_VALUES = 300;
const LAYER = /^(Gemm|MatMul|Conv)$/;
/** What may follow a convolution that classifies each position, as SqueezeNet's last does. */
const VOTING = /Pool$|Softmax$|^(Relu|ReduceMean|Flatten|Reshape|Squeeze|Transpose|Identity|Dropout)$/;

type Named = Omit<Value, 'shape'>;

const isFixed = (dim: unknown): dim is number => typeof dim === 'number';
const sizeOf = ({ shape }: Value) => shape.reduce((a, b) => a * b, 1);

/** The ways to give a picture that the model's own description allows, with the likeliest first. */
function possibleInputs({ inputs }: wg.onnx.Network): Input[] {
  if (inputs.length !== 1) {
    const names = inputs.slice(0, 5).map(({ name }) => `, ${quote(name)}`);
    throw new FileProblem(
      `It must take a picture alone, and it takes ${counted(inputs.length, 'input')}${names.join('')}.`,
    );
  }
  const [{ name, shape, dtype }] = inputs;
  const [first, ...dims] = shape ?? Array(4).fill(null);
  const [batch, takesBytes] = [isFixed(first) ? first : 1, dtype === 'uint8'];
  const possible = [false, true].flatMap((isChannelsLast) => {
    const [given, height, width] = isChannelsLast ? [dims[2], dims[0], dims[1]] : dims;
    const sizes = (isFixed(height) && isFixed(width) ? [0] : USUAL_SIDES).map((side) => ({
      height: isFixed(height) ? height : side,
      width: isFixed(width) ? width : side,
    }));
    return [3, 1]
      .filter((channels) => !isFixed(given) || given === channels)
      .flatMap((channels) => sizes.map((size) => ({ batch, channels, isChannelsLast, takesBytes, ...size })));
  });
  // In [batch, ?, ?, 3] the first dim could hold the channels too, but then a picture would be 3 pixels wide.
  const isSliver = ({ height, width }: Input) => Math.min(height, width) <= 3;
  if (dims.length === 3 && /^(float|uint8)/.test(dtype) && !possible.every(isSliver))
    return possible.filter((input) => !isSliver(input));
  const described = `${dtype} [${shape?.map((dim) => dim ?? '?').join(', ') ?? '…'}]`;
  throw new FileProblem(
    `It takes no picture: its input ${quote(name)} is ${described}. ` +
      'A picture is [batch, channels, height, width] or [batch, height, width, channels], with 1 or 3 channels.',
  );
}

/** Noise under a gradient, which runs the other way in each trial, so that even a coarse feature tells them apart. */
function trialPicture(input: Input, trial: number): wg.Tensor {
  const { height, width, takesBytes } = input;
  const light = wg.linspace(trial, 0.5, height).reshape([height, 1, 1]);
  return toInput(wg.rand([height, width, 3]).mul(light).mul(255), input, takesBytes ? '0 to 255' : 'ImageNet');
}

function findInput(net: wg.onnx.Network): Input {
  let failure: unknown;
  for (const input of possibleInputs(net)) {
    checkSize(input);
    try {
      wg.scope(() => void net.forward(trialPicture(input, 0)));
      return input;
    } catch (error) {
      failure ??= error;
    }
  }
  throw new FileProblem(`It does not run on a picture. ${messageOf(failure)}`);
}

/** Those of the outputs that are floats, and differ between two pictures. */
function findValues(net: wg.onnx.Network<wg.Tensor[]>, input: Input, all: Named[]): Value[] {
  return wg.scope(() => {
    const [these, those] = [0, 1].map((trial) => [net.forward(trialPicture(input, trial))].flat());
    const varies = (a: wg.Tensor, b: wg.Tensor) =>
      a.dtype.startsWith('float') && `${a.shape}` === `${b.shape}` && a.ne(b).any().item();
    return all.flatMap((value, i) => (varies(these[i], those[i]) ? [{ ...value, shape: [...these[i].shape] }] : []));
  });
}

/** The value before the last layer, if that is a classifier. Otherwise the model has no head, and this is its last. */
function findFeatures(values: Value[], { batch }: Input): Value {
  const at = values.map(({ op }) => LAYER.test(op)).lastIndexOf(true);
  const [layer, last] = [values[at], values[values.length - 1]];
  if (at < 1) return last;
  const isVector = (value: Value) => value.shape.slice(1).filter((dim) => dim > 1).length <= 1;
  const isDense = isVector(layer) && values.slice(at).every((value) => sizeOf(value) <= sizeOf(layer));
  const votes = layer.op === 'Conv' && isVector(last) && values.slice(at + 1).every(({ op }) => VOTING.test(op));
  const before = values[at - 1];
  return (isDense || votes) && sizeOf(before) > batch ? before : last;
}

async function withModel<Output extends wg.Tensor | wg.Tensor[], T>(
  loading: Promise<wg.onnx.Network<Output>>,
  work: (net: wg.onnx.Network<Output>) => T,
): Promise<T> {
  const net = await loading;
  try {
    return work(net);
  } finally {
    net.dispose();
  }
}

/**
 * The last values at which the model can be cut. Those that dequantising has made are not in the file, so a layer among
 * them lends its op to the next value that is.
 */
function listCandidates(values: Named[], inFile: Set<string>): Named[] {
  const candidates: Named[] = [];
  let layer: string | undefined;
  for (const { name, op } of values) {
    if (LAYER.test(op)) layer = op;
    if (!inFile.has(name) || /^Sequence(?!At)|ToSequence$/.test(op)) continue;
    candidates.push({ name, op: layer ?? op });
    layer = undefined;
  }
  return candidates.slice(-MOST_VALUES);
}

export async function survey(files: ModelFiles): Promise<Survey> {
  wg.manualSeed(0);
  const { input, shape, outputs, inFile } = await withModel(loadModel(files, { dequantize: false }), (net) => ({
    input: findInput(net),
    shape: net.inputs[0].shape ?? [],
    // Any further outputs may be side branches, such as GoogLeNet's auxiliary classifiers.
    outputs: [net.outputs[0].name],
    inFile: new Set(net.values().map(({ name }) => name)),
  }));
  const candidates = await withModel(loadModel(files, { outputs }), (net) => listCandidates(net.values(), inFile));
  const names = candidates.map(({ name }) => name);
  const values = names.length
    ? await withModel(loadModel<wg.Tensor[]>(files, { outputs: names }), (net) => findValues(net, input, candidates))
    : [];
  if (!values.length) throw new FileProblem('Nothing that it computes depends on the picture.');
  const [height = false, width = false] = shape.slice(input.isChannelsLast ? 1 : 2).map(isFixed);
  return { input, isFixed: { height, width }, values, features: findFeatures(values, input).name };
}

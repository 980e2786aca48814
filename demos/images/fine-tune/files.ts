// A model's files: the ONNX file, and those that hold its weights.
import * as wg from 'wengert';
import { FileProblem } from '../../../web/files/problem';
import { messageOf } from '../../../web/ui/format';
import type { Model } from './demo';

export type ModelFiles = Omit<Model, 'survey'>;

/** External data has no format to know it by, so among several files the model is known by its name. */
export function sortFiles(files: Model['externalData']): ModelFiles {
  const models = files.length === 1 ? files : files.filter(({ name }) => /\.onnx$/i.test(name));
  if (models.length !== 1) throw new FileProblem('Choose one .onnx file, with its external data files if it has any.');
  return { file: models[0], externalData: files.filter((file) => file !== models[0]) };
}

/** The model, with float weights that can be trained. The caller disposes of it. */
export async function loadModel<Output extends wg.Tensor | wg.Tensor[] = wg.Tensor>(
  files: ModelFiles,
  options: Omit<wg.onnx.LoadOptions, 'externalData'> = {},
): Promise<wg.onnx.Network<Output>> {
  const externalData = Object.fromEntries(files.externalData.map(({ name, bytes }) => [name, bytes]));
  try {
    return await wg.onnx.load<Output>(files.file.bytes, { externalData, dequantize: true, ...options });
  } catch (cause) {
    const why = messageOf(cause)
      .replace(/^onnx\.load: /, '')
      .replace(/Pass the bytes of each file.*/, 'Choose the model and its data together.');
    throw new FileProblem(`It cannot be loaded as an ONNX model: ${why}`, { cause });
  }
}

// The visitor's model and pictures, made ready to train on.
import * as wg from 'wengert';
import { counted, FileProblem, quote } from '../../../web/files/problem';
import type { Loading } from '../../../web/training/demo';
import { formatBytes, formatCount, messageOf } from '../../../web/ui/format';
import { type Album, type Own, type Size, THUMBNAIL, VERSION } from './demo';
import { loadModel } from './files';
import { Body } from './model';
import { checkSize, type toPixels } from './pixels';

/** Of each class, one picture in this many is held out, and at least one. */
const HELD_OUT_OF = 5;
/** The most that the pixels, or the features, of all pictures may take. */
const MAX_BYTES = 650e6;
/** A body that is trained sees this many pictures beforehand, for the scale of its features. */
const SAMPLE = 32;
/** Of a typical vector of features, once it is scaled. A longer one lets the head learn fast at the body's low rate. */
const LENGTHS = { head: 16, all: 160 };

export interface Dataset extends Size {
  classes: string[];
  labels: number[];
  /** Places in the album, shuffled. */
  train: number[];
  heldOut: number[];
  /** For each picture, its features if the body is frozen, and otherwise its pixels. */
  rows: (Float32Array | Uint8Array)[];
  /** Of the held-out pictures. */
  thumbnails: Uint8Array[];
  trainsBody: boolean;
  /** As it came: a run trains a copy. */
  body: Body;
  /** The body's weights, frozen though they are, for the frame to free. */
  states: wg.Tensor[];
  mean: Float32Array;
  deviation: number;
}

/** Always the same for one album. */
function split({ pictures }: Album): { train: number[]; heldOut: number[] } {
  wg.manualSeed(0);
  const order = [...wg.scope(() => wg.randperm(pictures.length).data())];
  const seen: number[] = [];
  const isHeldOut = order.map((i) => {
    const { label } = pictures[i];
    seen[label] = (seen[label] ?? 0) + 1;
    return seen[label] % HELD_OUT_OF === 2;
  });
  return { train: order.filter((_, k) => !isHeldOut[k]), heldOut: order.filter((_, k) => isHeldOut[k]) };
}

/**
 * The mean of each feature, and one divisor for all, since a feature that barely moves is mostly noise. It gives the
 * vectors one typical length, so that a step moves the logits as far with few features as with many.
 */
function scaleOf(rows: Float32Array[], length: number) {
  const mean = rows[0].map((_, j) => rows.reduce((sum, row) => sum + row[j], 0) / rows.length);
  const squares = rows.reduce((sum, row) => row.reduce((all, value, j) => all + (value - mean[j]) ** 2, sum), 0);
  return { mean, deviation: Math.sqrt(squares / rows.length) / length };
}

export async function readDataset(
  own: Own,
  tell: (loading: Loading) => void,
  decode: typeof toPixels,
): Promise<Dataset> {
  if (own.version !== VERSION)
    throw new Error(`Its data has version ${own.version}, from a newer release of this page`);
  const { model, album, choices } = own;
  const { classes, pictures } = album;
  const { height, width, normalisation, features } = choices;
  const trainsBody = choices.trains === 'all';
  checkSize(choices);

  function checkRoom(what: string, bytesEach: number, remedy: string): void {
    const bytes = bytesEach * pictures.length;
    if (bytes <= MAX_BYTES) return;
    const need = `The ${what} of ${counted(pictures.length, 'picture')} would take ${formatBytes(bytes)}`;
    throw new FileProblem(`${need}, and the limit is ${formatBytes(MAX_BYTES)}. Choose fewer pictures, or ${remedy}.`);
  }

  if (trainsBody) checkRoom('pixels', 3 * height * width, 'train the head alone');
  tell({ status: 'Loading the model…', share: 0 });
  const net = await loadModel(model, { outputs: [features] });
  const body = new Body(net, { ...model.survey.input, height, width }, normalisation).freeze();
  const compiled = wg.jit((pixels: wg.Tensor) => body.forward(pixels));

  function featuresOf(pixels: Uint8Array): Float32Array {
    try {
      const batch = () => wg.tensor(pixels, { shape: [1, height, width, 3] });
      return wg.scope(() => compiled(batch()).data() as Float32Array);
    } catch (cause) {
      throw new FileProblem(`The model does not run on pictures of ${height} × ${width}. ${messageOf(cause)}`);
    }
  }

  try {
    const { train, heldOut } = split(album);
    const sample = new Set(trainsBody ? train.slice(0, SAMPLE) : train);
    const rows: Dataset['rows'] = [];
    const sampled: Float32Array[] = [];
    for (const [i, { name, bytes }] of pictures.entries()) {
      tell({ status: `Picture ${formatCount(i + 1)} of ${formatCount(pictures.length)}…`, share: i / pictures.length });
      const pixels = await decode(bytes, choices);
      rows.push(pixels);
      if (trainsBody && !sample.has(i)) continue;
      const row = featuresOf(pixels);
      if (!row.every(Number.isFinite))
        throw new FileProblem(`The features of ${quote(name)} are not finite. Try another normalisation.`);
      if (sample.has(i)) sampled.push(row);
      if (trainsBody) continue;
      checkRoom('features', row.byteLength, 'other features');
      rows[i] = row;
    }
    const scale = scaleOf(sampled, LENGTHS[choices.trains]);
    if (!(scale.deviation > 1e-30))
      throw new FileProblem(`${quote(features)} is the same for all the pictures. Try other features.`);
    const thumbnails: Uint8Array[] = [];
    for (const i of heldOut) thumbnails.push(await decode(pictures[i].bytes, THUMBNAIL));
    const labels = pictures.map(({ label }) => label);
    const states = Object.values({ ...body.parameters(), ...body.buffers() });
    return { height, width, classes, labels, train, heldOut, rows, thumbnails, trainsBody, body, states, ...scale };
  } catch (error) {
    body.dispose();
    throw error;
  } finally {
    compiled.dispose();
  }
}

// The lines of a run, and batches of them.
import * as wg from 'wengert';
import { encode, findFault, tidy } from './alphabet';
import { distort } from './distort';
import { framesOf, type Line } from './line';
import type { Batch } from './model';
import type { Recogniser } from './recogniser';

/** Distorted copies bring the training lines up to at least this many. */
const EXAMPLES = 48;

export class Dataset {
  readonly training: Line[];
  readonly heldOut: Line[];

  constructor(
    readonly recogniser: Recogniser,
    lines: Line[],
  ) {
    const fault = lines.map(findFault).find(Boolean);
    if (fault) throw new Error(fault);
    const tidied = lines.map((line) => ({ ...line, text: tidy(line.text) }));
    const originals = tidied.filter(({ isHeldOut }) => !isHeldOut);
    this.heldOut = tidied.filter(({ isHeldOut }) => isHeldOut);
    if (!originals.length || !this.heldOut.length) throw new Error('It takes a line to train on, and one to hold out');
    this.training = Array.from({ length: originals.length * Math.ceil(EXAMPLES / originals.length) }, (_, i) => {
      const line = originals[i % originals.length];
      return i < originals.length ? line : { ...line, picture: distort(line.picture, i) };
    });
  }

  /** Some lines, each padded to `width` frames. A convolution pads with the same zeros, so that changes no reading. */
  batchOf(lines: Line[], width: number): Batch {
    const labels = lines.map(({ text }) => encode(text));
    const frames = lines.map(({ picture }) => framesOf(picture));
    const features = lines.map(({ picture }, i) => wg.pad(this.recogniser.featuresOf(picture), [0, width - frames[i]]));
    const whole = { dtype: 'int32' } as const;
    return {
      features: wg.cat(features),
      frames: wg.tensor(frames, whole),
      labels: wg.tensor(
        labels.map((label) => [...label, ...Array(width - label.length).fill(0)]),
        whole,
      ),
      lengths: wg.tensor(
        labels.map(({ length }) => length),
        whole,
      ),
    };
  }
}

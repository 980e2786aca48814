// What the page and its workers agree on. `Own` is stored, so it may only gain optional fields within a version.
import type { PickedFile } from '../../../web/files/FilePicker';
import type { Demo, Settings, View } from '../../../web/training/demo';
import type { Scores } from '../demo';
import type { NORMALISATIONS } from './model';

export const VERSION = 1;

export interface Size {
  height: number;
  width: number;
}

/** How a model takes its pictures. */
export interface Input extends Size {
  /** 1, unless the model fixes another. */
  batch: number;
  channels: number;
  isChannelsLast: boolean;
  takesBytes: boolean;
}

/** A value inside a model that depends on the picture. */
export interface Value {
  name: string;
  op: string;
  shape: readonly number[];
}

/** What a trial run shows of a model. */
export interface Survey {
  /** A side that is open has a size at which the model runs. */
  input: Input;
  isFixed: Record<keyof Size, boolean>;
  values: Value[];
  /** The name of the value that the last classifier reads. */
  features: string;
}

export interface Model {
  file: PickedFile;
  externalData: PickedFile[];
  survey: Survey;
}

export interface Album {
  classes: string[];
  pictures: (PickedFile & { label: number })[];
}

export interface Choices extends Size {
  normalisation: keyof typeof NORMALISATIONS;
  features: string;
  trains: 'head' | 'all';
}

export interface Own {
  version: number;
  model: Model;
  album: Album;
  choices: Choices;
}

/** The pixels of its predictions are thumbnails, in RGB. */
export interface FineTuneView extends View, Size, Scores {
  classes: string[];
  trainCount: number;
  /** The places of the held-out pictures in the album. */
  heldOut: number[];
  featureCount: number;
  trainedCount: number;
}

export interface FineTune extends Demo {
  own: Own;
  view: FineTuneView;
  queries: { classify(pixels: Uint8Array): Float32Array };
}

export const THUMBNAIL: Size = { height: 72, width: 72 };

/** Pretrained weights need smaller steps than a new head does. */
export const SCHEDULES = { head: { lr: 0.003, steps: 500 }, all: { lr: 0.0001, steps: 200 } };

export const DEFAULTS: Settings = { seed: 0, ...SCHEDULES.head };

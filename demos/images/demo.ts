// What the page and its worker agree on.
import type { Demo, Settings, View } from '../../web/training/demo';
import type { IdxFile } from './dataset';

export type Network = 'cnn' | 'mlp';

/** Row-major, from 0 for the background to 255. */
export type Pixels = Uint8Array;

/** Matrices of one size, one after another. */
export interface Maps {
  values: Float32Array;
  count: number;
  columns: number;
}

export interface Prediction {
  /** Its place among the test images. */
  index: number;
  pixels: Pixels;
  label: number;
  guess: number;
  confidence: number;
}

/** How a model does on the test images. */
export interface Scores {
  accuracy: number;
  /** How many test images of each class, by row, were taken for each class, by column. */
  confusion: Int32Array;
  samples: Prediction[];
  /** The wrong guesses with the highest loss. */
  mistakes: Prediction[];
}

export interface ImagesView extends View, Scores {
  height: number;
  width: number;
  classes: string[];
  trainCount: number;
  testCount: number;
  /** The first layer's weights. */
  filters: Maps;
}

/** What the model makes of one picture. */
export interface Examination {
  probabilities: Float32Array;
  /** Of the log-odds of the likeliest class, with respect to each pixel. */
  gradient: Maps;
  /** After each ReLU. */
  activations: { shape: number[]; maps: Maps }[];
}

export interface Images extends Demo {
  settings: Settings & { network: Network };
  own: IdxFile[];
  view: ImagesView;
  queries: { examine(pixels: Pixels): Examination };
}

export const DEFAULTS: Images['settings'] = { network: 'cnn', seed: 0, lr: 0.004, steps: 1200 };

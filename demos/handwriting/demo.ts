// What the page and its worker agree on.
import type { Demo, Settings, View } from '../../web/training/demo';
import type { Line, Picture } from './line';

/** By the pretrained model, and by the model as it stands. */
export interface BeforeAndNow<T> {
  before: T;
  now: T;
}

export interface HandwritingView extends View {
  /** Of the held-out lines, in their order. */
  readings: (BeforeAndNow<string> & { text: string })[];
  /** The edit distance of those readings from their texts, and the texts' length. */
  errors: BeforeAndNow<number>;
  characterCount: number;
}

export interface Handwriting extends Demo {
  settings: Settings;
  own: Line[];
  view: HandwritingView;
  queries: { read(picture: Picture): BeforeAndNow<string> };
}

export const DEFAULTS: Settings = { seed: 0, lr: 0.0003, steps: 200 };

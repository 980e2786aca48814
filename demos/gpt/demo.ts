// What the page and its worker agree on. `Own` and the settings are stored, so they may only gain optional fields.
import type { Demo, Settings, View } from '../../web/training/demo';

export const DEPTHS = [1, 2, 3, 4];
export const WIDTHS = [32, 64, 96, 128];
export const MICRO_BATCHES = [1, 2, 4, 8];
export const MAX_TEXT_BYTES = 10e6;

export interface Own {
  name: string;
  text: string;
}

export interface TextFacts {
  trainLength: number;
  heldOutLength: number;
  /** How many different characters the model knows. */
  known: number;
  /** How many more the training text has, which were too rare for a place. */
  dropped: number;
  /** The start of the held-out text. */
  excerpt: string;
}

/** Of the last step, after clipping. */
export interface LayerGradient {
  layer: string;
  norm: number;
  /** Its distance from the gradient of the step before. */
  change: number | null;
}

export interface GptView extends View {
  heldOutLoss: number;
  baseline: { label: string; loss: number };
  text: TextFacts;
  parameters: number;
  /** How many steps the model had taken when it wrote the sample. */
  step: number;
  sample: string;
  /** `null` until this run has taken a step in this tab. `norm` is the whole gradient's, before clipping. */
  gradients: { norm: number; layers: LayerGradient[] } | null;
}

export interface Request {
  prompt: string;
  /** 0 takes the likeliest character each time. */
  temperature: number;
  length: number;
  seed: number;
}

export interface Attention {
  /** The end of the text, as far as the model can see. */
  characters: string[];
  /** By layer and head: how much each character, by row, attends to each, by column. */
  maps: Float32Array[][];
  /** The likeliest characters after each one. */
  next: { character: string; chance: number }[][];
}

export interface TinyGpt extends Demo {
  settings: Settings & { depth: number; width: number; microBatches: number };
  own: Own;
  view: GptView;
  queries: {
    /** `unknown` has the prompt's characters that the model does not know. */
    write(request: Request): { text: string; unknown: string[] };
    attend(text: string): Attention;
  };
}

export const DEFAULTS: TinyGpt['settings'] = { depth: 2, width: 64, microBatches: 2, lr: 0.005, steps: 3000, seed: 0 };

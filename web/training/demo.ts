// What a demo defines. The frame does the rest: see docs/contributing/demos.md.
import type * as wg from 'wengert';

/** The settings that every demo has. A demo adds its own, which must be plain JSON. */
export interface Settings {
  seed: number;
  lr: number;
  /** The length of the run. */
  steps: number;
}

/** What a page shows of the model as it stands: plain data, to which a demo adds what it draws. */
export interface View {
  /** The loss on data that the model does not train on, for the chart. */
  heldOutLoss?: number;
  /** A loss to beat, which the chart draws as a level line. */
  baseline?: { label: string; loss: number };
}

/** The types that a demo's page and its worker agree on. */
export interface Demo {
  settings: Settings;
  /** The visitor's own data, in any form that can be posted and stored. */
  own: unknown;
  view: View;
  /** What the page may ask of the model. Each takes one argument and gives plain data. */
  queries: Record<string, (argument: never) => unknown>;
}

/**
 * One model in training. Each method is called inside a `wg.scope`. Before `step` and `forward` the random state is set
 * from the seed and the index alone, so draw the batch there, with `wg.randint` or the like: then the two see the same
 * batch, and nothing that happens between steps, not even a reload, changes the run.
 */
export interface Run<D extends Demo> {
  readonly model: wg.nn.Module;
  readonly optimizer: wg.optim.Optimizer;
  /** The learning rate at each step. Without it, the rate is the setting `lr`. */
  readonly schedule?: (index: number) => number;
  /** The most steps to take in a second, for a model that would otherwise learn too fast to watch. */
  readonly pace?: number;
  /** The loss that an outlier in a batch may give a sound model. Divergence is judged against it too. */
  readonly outlierLoss?: number;
  /** What gives the weights their meaning and does not show in their shapes, such as an alphabet. Their file has it. */
  readonly premises?: Record<string, string>;
  /** The data that it is scored on, as plain data. A file of weights has its digest, to vouch for the score. */
  heldOut?(): unknown;
  /** Weights from an unknown seed have then probably seen that data, so `view` is told to withhold their score. */
  readonly splitsBySeed?: true;
  /** Takes a step, counted from 0, and gives its loss. */
  step(index: number): number;
  /** That step's forward pass alone, for its tape. The tensors are shown under the names that they have here. */
  forward(index: number): { loss: wg.Tensor } & Record<string, wg.Tensor>;
  /** Called in eval mode: whenever the run stops, and while it trains as often as a sixth of the time allows. */
  view(stepsTaken: number, withholdsScore?: boolean): D['view'];
  /** Called in eval mode. */
  readonly queries: D['queries'];
  /** The model as an ONNX file, for a workbench that offers one. Called in eval mode. */
  toOnnx?(): Uint8Array;
  /** Frees what the run holds besides its model and optimizer, such as its compiled step. */
  dispose(): void;
}

/** What a page shows while it waits for its first view. */
export interface Loading {
  status: string;
  /** How much of the wait is over, from 0 to 1. */
  share: number;
}

/** A demo's worker. If `load` or `begin` throws, the page shows the message and the run in progress goes on. */
export interface Definition<D extends Demo, Data> {
  /** Reads the visitor's data, or the shipped data for `null`. The frame frees the tensors in the result. */
  load(own: D['own'] | null, tell: (loading: Loading) => void): Data | Promise<Data>;
  /** Downloads what only some settings need, into the data. */
  complete?(data: Data, settings: D['settings']): Promise<void>;
  /** Makes a run with fresh weights. The seed is set already. */
  begin(data: Data, settings: D['settings']): Run<D>;
  /** A few words that tell a run from others in the list of kept ones. The frame adds the seed. */
  title(settings: D['settings'], own: D['own'] | null): string;
  /** The things in a run that the visitor brought or drew, less any choices about them. By default, `own` as one. */
  brought?(settings: D['settings'], own: D['own'] | null): unknown[];
}

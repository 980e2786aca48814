// The playground's settings, and the link that holds them.
import type { Settings } from '../../web/training/demo';
import { checkRange, checkSettings } from '../../web/training/settings';
import type { LinkFormat } from '../../web/ui/url-state';

export const SHAPES = ['spirals', 'rings', 'moons', 'checks', 'blank'] as const;
export const SOURCES = [...SHAPES, 'penguins', 'own'] as const;
export const ACTIVATIONS = ['tanh', 'ReLU', 'GELU', 'sigmoid', 'sin', 'none'] as const;
export const OPTIMIZERS = ['Adam', 'RMSprop', 'momentum', 'SGD'] as const;
export const TASKS = ['classification', 'regression'] as const;
export const SPEEDS = ['slow', 'steady', 'full'] as const;
export const BATCH_SIZES = [1, 8, 32, 128, 512];
export const WEIGHT_DECAYS = [0, 0.0003, 0.003, 0.03];
export const LIMITS = { layers: 5, neurons: 32, noise: 0.2, points: 1000 };

export type Shape = (typeof SHAPES)[number];
export type Source = (typeof SOURCES)[number];
/** Both coordinates are from -1 to 1, and the class is 0 or 1. */
export type DrawnPoint = [x: number, y: number, label: number];

/** Columns, by name. */
export interface Selection {
  features: string[];
  target: string;
  task: (typeof TASKS)[number];
}

export interface PlaygroundSettings extends Settings {
  source: Source;
  noise: number;
  points: DrawnPoint[];
  /** `null` leaves the choice to the page. */
  selection: Selection | null;
  /** The two inputs that the picture spans, by position. */
  axes: [number, number];
  layers: number[];
  activation: (typeof ACTIVATIONS)[number];
  optimizer: (typeof OPTIMIZERS)[number];
  batchSize: number;
  weightDecay: number;
  speed: (typeof SPEEDS)[number];
  /** What was chosen for other data and other targets, the latest first. It is stored, but is in no link. */
  earlier?: Choice[];
}

/** What belongs to one source of data, and in a table to one target. */
export type Choice = Pick<PlaygroundSettings, 'source' | 'points' | 'selection' | 'axes'> & { target?: string };

/** What a change of source puts back, since it belongs to the data that was there. */
export const FRESH_DATA = { points: [], selection: null, axes: [0, 1] } satisfies Partial<PlaygroundSettings>;

export const DEFAULTS: PlaygroundSettings = {
  source: 'spirals',
  noise: 0.02,
  ...FRESH_DATA,
  layers: [16, 16],
  activation: 'tanh',
  optimizer: 'Adam',
  batchSize: 128,
  weightDecay: 0.0003,
  speed: 'steady',
  lr: 0.01,
  steps: 2000,
  seed: 0,
};

export const isShape = (source: Source): source is Shape => SHAPES.some((shape) => shape === source);

function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (!choices.includes(value)) throw new Error(`The ${name} must be one of ${choices.join(', ')}.`);
}

function checkList(name: string, list: unknown, min: number, max: number): void {
  checkRange(`number of ${name}`, Array.isArray(list) && list.length, min, max, { whole: true });
}

/** A link may hold anything, so nothing here relies on the types. */
export function checkPlayground(settings: PlaygroundSettings): void {
  const { points, selection, axes, layers } = settings;
  checkSettings(settings);
  checkChoice('data', settings.source, SOURCES);
  checkChoice('activation', settings.activation, ACTIVATIONS);
  checkChoice('optimizer', settings.optimizer, OPTIMIZERS);
  checkChoice('batch size', settings.batchSize, BATCH_SIZES);
  checkChoice('weight decay', settings.weightDecay, WEIGHT_DECAYS);
  checkChoice('speed', settings.speed, SPEEDS);
  checkRange('noise', settings.noise, 0, LIMITS.noise);
  checkList('hidden layers', layers, 0, LIMITS.layers);
  for (const size of layers) checkRange('size of a layer', size, 1, LIMITS.neurons, { whole: true });
  checkList('axes', axes, 2, 2);
  for (const axis of axes) checkRange('position of an axis', axis, 0, 1e6, { whole: true });
  checkList('drawn points', points, 0, LIMITS.points);
  for (const point of points) {
    checkList('values of a point', point, 3, 3);
    for (const place of point.slice(0, 2)) checkRange('place of a point', place, -1, 1);
    checkChoice('class of a point', point[2], [0, 1]);
  }
  if (selection === null) return;
  checkChoice('task', selection.task, TASKS);
  if (
    !Array.isArray(selection.features) ||
    [selection.target, ...selection.features].some((x) => typeof x !== 'string')
  ) {
    throw new Error('The features and the target must be names of columns.');
  }
}

export type Linked = Partial<PlaygroundSettings>;

/** A link holds every setting, so that it means the same if the defaults change. Of a visitor's file it holds nothing. */
export function toLink({ earlier, ...settings }: PlaygroundSettings): Linked {
  const { source, selection, axes, ...rest } = settings;
  return source === 'own' ? rest : settings;
}

export const LINK: LinkFormat<Linked> = {
  version: 1,
  read(stored) {
    const known = Object.entries(stored ?? {}).filter(([name]) => Object.hasOwn(DEFAULTS, name));
    checkPlayground({ ...DEFAULTS, ...Object.fromEntries(known) });
    return Object.fromEntries(known);
  },
};

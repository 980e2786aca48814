// What a link to the explorer holds. docs/explorer.md describes the format, which every later release must read.
import { sizeOf } from '../tape/preview';
import { encodeState, type LinkFormat } from '../ui/url-state';

/** Row-major. */
export interface Value {
  shape: number[];
  data: number[];
}

export interface State {
  program: string;
  /** By input. One that has none, or none that fits, takes its default. */
  values: Record<string, Value>;
  /** What is differentiated; `null` for the program's last name. */
  output: string | null;
  /** The float inputs that are not differentiated by. */
  held: string[];
  /** Where the stepper stands, as steps.ts counts; `null` for the end. */
  step: number | null;
  /** The step of the finite differences. */
  h: number;
  /** Of the three methods that are compared. */
  precision: 'float32' | 'float64';
  /** For each further backward program, the input whose gradient it differentiates. */
  again: string[];
}

/** Sets some fields of the page's state. */
export type Change = (fields: (state: State) => Partial<State>) => void;

export const H_RANGE = { min: 1e-12, max: 1 };
export const MOST_AGAIN = 7;
export const MOST_NUMBERS = 250_000;
const MOST_DIMS = 8;

/** The size, but an empty tensor may still be long in its other dims, and be written out so. */
export const bulkOf = (shape: readonly number[]): number => sizeOf(shape.map((extent) => extent || 1));

const DEFAULTS: State = {
  program: '',
  values: {},
  output: null,
  held: [],
  step: null,
  h: 1e-3,
  precision: 'float32',
  again: [],
};

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === 'string';
const isCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isListOf = (value: unknown, check: Check, most = Infinity): boolean =>
  Array.isArray(value) && value.length <= most && value.every(check);

export const isValue: Check = (value) =>
  isRecord(value) &&
  isListOf(value.shape, isCount, MOST_DIMS) &&
  isListOf(value.data, Number.isFinite) &&
  bulkOf(value.shape as number[]) <= MOST_NUMBERS &&
  sizeOf(value.shape as number[]) === (value.data as number[]).length;

const CHECKS: Record<keyof State, Check> = {
  program: isText,
  values: (values) => isRecord(values) && Object.values(values).every(isValue),
  output: (output) => output === null || isText(output),
  held: (held) => isListOf(held, isText),
  step: (step) => step === null || isCount(step),
  h: (h) => typeof h === 'number' && h >= H_RANGE.min && h <= H_RANGE.max,
  precision: (precision) => precision === 'float32' || precision === 'float64',
  again: (again) => isListOf(again, isText, MOST_AGAIN),
};

export const LINK: LinkFormat<State> = {
  version: 1,
  read(stored) {
    if (!isRecord(stored) || !('program' in stored)) throw new Error('This link holds no program.');
    const fields = Object.entries(CHECKS).map(([field, check]) => {
      const value = field in stored ? stored[field] : DEFAULTS[field as keyof State];
      if (!check(value)) throw new Error(`This link is damaged: its "${field}" is not what the explorer writes.`);
      return [field, value];
    });
    return Object.fromEntries(fields);
  },
};

export const stateOf = (given: Partial<State>): State => ({ ...DEFAULTS, ...given });

/** The fragment that opens a state. Put it after the explorer's URL: `../../explorer/${fragmentOf({ program })}`. */
export const fragmentOf = (given: Partial<State>): string => encodeState(LINK, stateOf(given));

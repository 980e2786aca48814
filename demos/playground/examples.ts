// Examples, from any source, split into training and held-out rows and standardised.
import * as wg from 'wengert';

const HELD_OUT_SHARE = 0.25;
/** A held-out value may be any number of standard deviations out, and must still fit float32. */
export const FARTHEST = 1e6;

export interface Variable {
  name: string;
  values: ArrayLike<number>;
  /** By default, that of the training rows. */
  scale?: Scale;
  /** What the picture spans. By default, the values. */
  range?: [number, number];
}

export interface Examples {
  inputs: Variable[];
  /** In a classification its values are positions in `classes`. */
  target: Variable;
  classes: string[] | null;
  /** How many of the last rows are never held out. */
  alwaysTrained: number;
}

export interface Scale {
  mean: number;
  deviation: number;
}

export interface Part {
  rows: number[];
  x: wg.Tensor;
  y: wg.Tensor;
}

export interface Dataset extends Examples {
  train: Part;
  heldOut: Part;
  inputScales: Scale[];
  targetScale: Scale;
}

export const UNSCALED: Scale = { mean: 0, deviation: 1 };

export const standardize = (value: number, { mean, deviation }: Scale) =>
  Math.max(-FARTHEST, Math.min(value / deviation - mean / deviation, FARTHEST));

function scaleOf({ values }: Variable, rows: number[]): Scale {
  const size = rows.reduce((most, row) => Math.max(most, Math.abs(values[row])), 0) || 1; // so no square overflows
  const average = (f: (value: number) => number) =>
    rows.reduce((sum, row) => sum + f(values[row] / size), 0) / rows.length;
  const mean = average((value) => value);
  const deviation = Math.sqrt(average((value) => (value - mean) ** 2));
  return { mean: mean * size, deviation: (deviation || 1) * size };
}

/** Holds out a random quarter of each class, but never a class's first two rows. Both lists are shuffled. */
function splitRows({ target, classes, alwaysTrained }: Examples): [train: number[], heldOut: number[]] {
  const drawn = target.values.length - alwaysTrained;
  const train = Array.from({ length: alwaysTrained }, (_, i) => drawn + i);
  const heldOut: number[] = [];
  const seen = new Array<number>(classes?.length ?? 1).fill(0);
  for (const row of wg.scope(() => wg.randperm(drawn).data())) {
    const place = ++seen[classes ? target.values[row] : 0];
    (place % (1 / HELD_OUT_SHARE) === 3 ? heldOut : train).push(row);
  }
  return [train, heldOut];
}

/** The caller frees the four tensors. */
export function toDataset(examples: Examples): Dataset {
  const { inputs, target, classes } = examples;
  const [trainRows, heldOutRows] = splitRows(examples);
  const inputScales = inputs.map((input) => input.scale ?? scaleOf(input, trainRows));
  const targetScale = classes ? UNSCALED : scaleOf(target, trainRows);

  function toPart(rows: number[]): Part {
    const x = new Float32Array(rows.length * inputs.length);
    inputs.forEach(({ values }, j) => {
      for (let i = 0; i < rows.length; i++) x[i * inputs.length + j] = standardize(values[rows[i]], inputScales[j]);
    });
    const y = rows.map((row) => standardize(target.values[row], targetScale));
    return {
      rows,
      x: wg.tensor(x, { shape: [rows.length, inputs.length] }),
      y: wg.tensor(classes ? Int32Array.from(y) : Float32Array.from(y)),
    };
  }
  return { ...examples, inputScales, targetScale, train: toPart(trainRows), heldOut: toPart(heldOutRows) };
}

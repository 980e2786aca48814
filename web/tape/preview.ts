// A tensor as plain data of bounded size.
import type { DType, Tensor } from 'wengert';

export interface Preview {
  /** The parts of complex numbers lie along one more dim. */
  shape: number[];
  dtype: DType;
  /** The shape of the corner that `values` holds, which is `shape` if the tensor is small. */
  corner: number[];
  values: number[];
  /** Over the finite elements of the whole tensor; NaN if there are none. */
  min: number;
  max: number;
  mean: number;
  nans: number;
  infinities: number;
}

const LONGEST_SIDE = 32;
const MOST_PLANES = 6;

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, extent) => size * extent, 1);

export const isScalar = ({ shape }: Preview): boolean => shape.length === 0;

export const isComplex = ({ dtype }: { dtype: DType }): boolean => dtype.startsWith('complex');

/** Whether it is made of floats, as complex numbers are too. */
export const isFloat = (of: Preview): boolean => of.dtype.startsWith('float') || isComplex(of);

export const isWhole = ({ shape, values }: Preview): boolean => values.length === sizeOf(shape);

/** The position, dim by dim, of the element that stands at `flat` in row-major order. */
export function indexAt(flat: number, shape: readonly number[]): number[] {
  return shape.map((extent, dim) => Math.floor(flat / sizeOf(shape.slice(dim + 1))) % extent);
}

export const flatAt = (index: readonly number[], shape: readonly number[]): number =>
  shape.reduce((flat, extent, dim) => flat * extent + index[dim], 0);

/** The place in `shape` of the element that broadcasting puts at `index`. */
export const broadcastFrom = (index: number[], shape: number[]): number =>
  flatAt(
    shape.map((extent, dim) => (extent === 1 ? 0 : index[index.length - shape.length + dim])),
    shape,
  );

/** Several tensors share a line, so their numbers are written out only while they are few. */
export const isFew = ({ shape, corner }: Preview): boolean => sizeOf(shape) <= 64 && (corner.at(-1) ?? 1) <= 8;

export const isWritten = (preview: Preview): boolean => isFew(preview) && isWhole(preview);

/** `least`, or the few more digits that write a tensor exactly, so that a typed 1.0004 is not shown as 1. */
export function digitsOf({ values, dtype }: Preview, least: number): number {
  const held = dtype === 'float32' ? Math.fround : Number;
  const isExact = (digits: number) => values.every((x) => Object.is(held(Number(x.toPrecision(digits))), x + 0));
  return Math.max(least, [3, 4, 5, 6].find(isExact) ?? 0);
}

/** Gives up the leading dims first, since one whole matrix says more than scraps of several. */
function cornerOf(shape: readonly number[], mostValues: number): number[] {
  const corner = shape.map((extent) => Math.min(extent, LONGEST_SIDE));
  while (sizeOf(corner) > mostValues || sizeOf(corner.slice(0, -2)) > MOST_PLANES) {
    const leading = corner.slice(0, -2).findIndex((extent) => extent > 1);
    corner[leading >= 0 ? leading : corner.indexOf(Math.max(...corner))]--;
  }
  return corner;
}

export function previewOf(tensor: Tensor, mostValues = LONGEST_SIDE ** 2): Preview {
  const shape = isComplex(tensor) ? [...tensor.shape, 2] : [...tensor.shape];
  const data = tensor.data();
  let [min, max, sum, nans, infinities] = [Infinity, -Infinity, 0, 0, 0];
  for (let i = 0; i < data.length; i++) {
    const value = data[i];
    if (Number.isFinite(value)) {
      if (value < min) min = value;
      if (value > max) max = value;
      sum += value;
    } else if (Number.isNaN(value)) nans++;
    else infinities++;
  }
  const finite = data.length - nans - infinities;
  if (!finite) min = max = Number.NaN;

  const corner = cornerOf(shape, mostValues);
  let places = [0];
  for (const [dim, length] of corner.entries())
    places = places.flatMap((place) => Array.from({ length }, (_, i) => place * shape[dim] + i));
  const values = places.map((place) => data[place]);
  return { shape, dtype: tensor.dtype, corner, values, min, max, mean: sum / finite, nans, infinities };
}

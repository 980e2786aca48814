// How a tensor's elements look in a console.
import { type DType, isComplex, partsOf, type TensorData } from '../engine/dtype.js';

const MOST_IN_FULL = 200;
const EDGE = 3;

const formatNumber = (value: number): string =>
  String(Number.isInteger(value) && Math.abs(value) <= 2 ** 31 ? value : Number(value.toPrecision(5)));

function formatElement(elements: TensorData, at: number, dtype: DType): string {
  if (dtype === 'bool') return String(elements[at] !== 0);
  const real = formatNumber(elements[at]);
  return isComplex(dtype) ? `${real}${elements[at + 1] < 0 ? '' : '+'}${formatNumber(elements[at + 1])}i` : real;
}

/** Nested brackets, with only the edges of each dimension if there are many elements. */
export function formatElements(elements: TensorData, shape: readonly number[], dtype: DType): string {
  const part = (dim: number, start: number, span: number): string => {
    if (dim === shape.length) return formatElement(elements, start, dtype);
    const extent = shape[dim];
    const step = span / extent;
    const items: string[] = [];
    for (let i = 0; i < extent; i++) {
      const skips = elements.length > MOST_IN_FULL * partsOf(dtype) && i === EDGE && extent > 2 * EDGE;
      items.push(skips ? '...' : part(dim + 1, start + i * step, step));
      if (skips) i = extent - EDGE - 1;
    }
    const gap = dim === shape.length - 1 ? ' ' : `\n${' '.repeat('Tensor(['.length + dim)}`;
    return `[${items.join(`,${gap}`)}]`;
  };
  return part(0, 0, elements.length);
}

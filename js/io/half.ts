// Rounding to the floats of 16 bits: to the nearest, and at a tie to the even one. Each takes the bits of a float32.

const INFINITY = 0x7f800000;

/** `bits >>> count`, rounded. A carry out of the fraction raises the exponent, as it should. */
const shift = (bits: number, count: number): number =>
  (bits + (1 << (count - 1)) - 1 + ((bits >>> count) & 1)) >>> count;

function toHalf(bits: number): number {
  const sign = (bits >>> 16) & 0x8000;
  const magnitude = bits & 0x7fffffff;
  if (magnitude > INFINITY) return sign | 0x7e00;
  const exponent = (magnitude >>> 23) - 127;
  if (exponent < -25) return sign;
  if (exponent < -14) return sign | shift((magnitude & 0x7fffff) | 0x800000, -1 - exponent); // subnormal
  return sign | Math.min(shift(magnitude - ((127 - 15) << 23), 13), 0x7c00);
}

const toBrainFloat = (bits: number): number => ((bits & 0x7fffffff) > INFINITY ? 0x7fc0 : shift(bits, 16));

export const HALVES = {
  float16: { encoding: 'F16', round: toHalf },
  bfloat16: { encoding: 'BF16', round: toBrainFloat },
} as const;

export type HalfDType = keyof typeof HALVES;

/** Writes the elements to `target`. As in PyTorch, a float64 is rounded to float32 first. */
export function writeHalves(dtype: HalfDType, elements: ArrayLike<number>, target: DataView): void {
  const { round } = HALVES[dtype];
  const float = new Float32Array(1);
  const bits = new Int32Array(float.buffer);
  for (let i = 0; i < elements.length; i++) {
    float[0] = elements[i];
    target.setUint16(2 * i, round(bits[0]), true);
  }
}

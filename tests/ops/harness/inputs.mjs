// The words that records are written in. An Input stands for a tensor, and gives its values for any seed and dtype.

/** An extent, or any other argument, that takes each of the TAIL_SIZES in turn. */
export const N = Symbol('N');

/** Past one vector, and past loops unrolled to 16, 32 and 64 elements, with each possible remainder of 4. */
export const TAIL_SIZES = [5, 19, 34, 67];

export const COMPLEX_OF = { float32: 'complex64', float64: 'complex128' };
export const isComplex = (dtype) => Object.values(COMPLEX_OF).includes(dtype);
export const realOf = (dtype) => ({ complex64: 'float32', complex128: 'float64' })[dtype] ?? dtype;

/** Whether it is made of floats, as a complex number is too. */
export const isFloat = (dtype) => realOf(dtype).startsWith('float');
export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

/** Mulberry32. It needs whole-number arithmetic alone, so every machine draws the same inputs. */
export function uniforms(seed, count) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return Array.from({ length: count }, () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  });
}

const CONVERSIONS = {
  float64: (value) => value,
  float32: Math.fround,
  int32: (value) => Math.round(value * 2.5) + 0,
  uint8: (value) => Math.abs(Math.round(value * 2.5)),
  bool: (value) => Math.abs(Math.round(value * 2.5)) % 2,
};

export class Input {
  /** Without a `dtype` it takes the one under test, or with `isPaired` its complex twin. `isIndex` makes it int64 in PyTorch. */
  constructor({ label, shape, draw, dtype = null, isIndex = false, isFixed = false, isPaired = false }) {
    Object.assign(this, { label, shape, draw, dtype, isIndex, isFixed, isPaired });
  }

  with(changes) {
    return new Input({ ...this, ...changes });
  }

  values(seed) {
    return this.draw(seed, sizeOf(this.shape) * (isComplex(this.dtype) ? 2 : 1), realOf(this.dtype));
  }
}

const between =
  (label, low, high) =>
  (...shape) =>
    new Input({
      label,
      shape,
      draw: (seed, size, dtype) => uniforms(seed, size).map((u) => CONVERSIONS[dtype](low + u * (high - low))),
    });

export const real = between('real', -2, 2);
export const positive = between('positive', 0.5, 2.5);
export const small = between('small', -0.9, 0.9);
export const chance = between('chance', 0.05, 0.95);
export const mask = (...shape) => real(...shape).with({ label: 'mask', dtype: 'bool' });

/** Positions from 0 to `limit - 1`. */
export function ids(shape, limit) {
  const draw = (seed, size) => uniforms(seed, size).map((u) => Math.floor(u * limit));
  return new Input({ label: 'ids', shape, draw, dtype: 'int32', isIndex: true });
}

/** These very values, as a number or nested arrays. Other seeds rotate them. */
export function given(nested, dtype) {
  const shape = [];
  for (let part = nested; Array.isArray(part); part = part[0]) shape.push(part.length);
  const flat = [nested].flat(Infinity);
  const draw = (seed, size) => flat.map((_, i) => flat[(i + (seed >> 8)) % size]);
  return new Input({ label: 'given', shape, draw, dtype });
}

export const complex = (...shape) => real(...shape).with({ isPaired: true });

/** A vector of these complex numbers, each as `[real, imag]`. */
export const givenPairs = (...pairs) => given(pairs).with({ shape: [pairs.length], isPaired: true });

export const givenIds = (nested) => given(nested, 'int32').with({ isIndex: true });

/** An input that is not differentiated. */
export const fixed = (input) => input.with({ isFixed: true });

/** A copy of a list of arguments, in which `change` has replaced all but arrays and plain objects. */
export function mapLeaves(value, change) {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (value?.constructor !== Object) return change(value);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapLeaves(item, change)]));
}

/** The same for the Inputs alone. `change` gets each one's position among them too. */
export function mapInputs(args, change) {
  let count = 0;
  return mapLeaves(args, (leaf) => (leaf instanceof Input ? change(leaf, count++) : leaf));
}

export function inputsOf(args) {
  const inputs = [];
  mapInputs(args, (input) => inputs.push(input));
  return inputs;
}

/** The seed of input `i` in example `example` of a batch. Example 0 is the one that PyTorch saw. */
export const seedOf = (example, i) => (example << 8) + i;

// ONNX's types of elements, and how the five dtypes stand in for them.
import { type DType, isFloat } from '../../engine/dtype.js';
import { stack, where } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT, INT64 } from '../model.js';
import type { Node } from '../operator.js';

/** The least and the largest value of each type of whole numbers that is narrower than int32. */
export const RANGES: Record<number, [number, number] | undefined> = {
  2: [0, 255],
  3: [-128, 127],
  4: [0, 65535],
  5: [-32768, 32767],
  21: [0, 15],
  22: [-8, 7],
  25: [0, 3],
  26: [-2, 1],
};

/** For float16 and bfloat16: the bits of the fraction, and the largest exponent. */
const HALVES: Record<number, [number, number] | undefined> = { 10: [10, 15], 16: [7, 127] };

const DTYPES: Record<number, DType | undefined> = {
  1: 'float32',
  2: 'uint8',
  6: 'int32',
  7: 'int32',
  9: 'bool',
  11: 'float64',
};

/** Says that the node's outputs have this type, and gives the dtype that holds it. */
export function giving(node: Node, type = FLOAT): DType {
  node.gives(type);
  return (
    DTYPES[type] ?? (RANGES[type] ? 'int32' : HALVES[type] ? 'float32' : node.refuse(`cannot give the type ${type}`))
  );
}

/** Wraps whole numbers round, as a narrow type does. */
export function wrapped(x: Tensor, type = FLOAT): Tensor {
  const [least, most] = RANGES[type] ?? [0, 0];
  if (!most || x.dtype === 'uint8') return x;
  return x
    .sub(least)
    .remainder(most - least + 1)
    .add(least);
}

/** Two operands side by side. Their `sum` and `prod` throw if int32 cannot hold them, where `add` and `mul` would wrap. */
export function paired(a: Tensor, b: Tensor): Tensor {
  const { shape } = a.eq(b);
  return stack([a.expand(shape), b.expand(shape)]);
}

/** Floats as int64. An end marker saturates, and any other value that does not fit is an error. */
export function toInt64(x: Tensor): Tensor {
  const isPast = x.ge(2 ** 31).logicalOr(x.lt(-(2 ** 31)));
  const isLost = isPast.logicalAnd(x.abs().lt(2 ** 62));
  return paired(x.to('int32'), where(isLost, x.sign(), 0).to('int32')).sum(0);
}

/** Whether the type is one of whole numbers that int32 only stands in for: int64, uint32 or uint64. */
export const isLong = (type = FLOAT): boolean => [INT64, 12, 13].includes(type);

/** `f`, for a node whose whole numbers it may take past int32. That is then an error, where `f` itself would wrap round. */
export function unwrapping(node: Node, f: (...xs: Tensor[]) => Tensor): typeof f {
  if (!isLong(node.types[0])) return f;
  // The bounds keep a large result from passing for an end marker.
  return (...xs) => toInt64(f(...xs.map((x) => x?.to('float64'))).clamp(-(2 ** 32), 2 ** 32));
}

/** The nearest floats of 16 bits. The gradient passes as it does through any other cast. */
function toHalf(x: Tensor, [bits, top]: [number, number]): Tensor {
  const exact = x.detach().to('float64');
  const [split, unit] = [exact.mul(2 ** (52 - bits) + 1), 2 ** (1 - top - bits)];
  // Veltkamp's splitting keeps the leading bits. Below the normal range, the last place is fixed instead.
  const near = where(exact.abs().lt(2 ** (1 - top)), exact.div(unit).round().mul(unit), split.sub(split.sub(exact)));
  const rounded = where(near.abs().ge(2 ** (top + 1)), near.mul(Infinity), near).to(x.dtype);
  return where(x.isfinite(), x.sub(x.detach()).add(rounded), x);
}

/** Says that the node gives this type, and gives the conversion to it. */
export function converter(node: Node, type = FLOAT, from?: number): (x: Tensor) => Tensor {
  const dtype = giving(node, type);
  const half = HALVES[type];
  return (x) => {
    if (type === from) return x;
    if (type === INT64 && isFloat(x.dtype)) return toInt64(x);
    const y = x.dtype === dtype ? x : x.to(dtype);
    return half ? toHalf(y, half) : wrapped(y, type);
  };
}

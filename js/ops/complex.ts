// Putting complex numbers together, and taking them apart.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Operand } from './types.js';

/** Complex numbers from their parts: complex64 from float32, and complex128 from float64. */
export const complex: (real: Operand, imag: Operand) => Tensor = op('complex');

/** The real parts. A real tensor stays as it is. */
export const real: (x: Operand) => Tensor = op('real');

/** The imaginary parts of a complex tensor. */
export const imag: (x: Tensor) => Tensor = op('imag');

/** The complex conjugate. A real tensor stays as it is. */
export const conj: (x: Operand) => Tensor = op('conj');

/** The angle from the positive real axis, between -π and π. */
export const angle: (x: Operand) => Tensor = op('angle');

/** The real and imaginary parts of a complex tensor, along a new last dim of extent 2. */
export const viewAsReal: (x: Tensor) => Tensor = op('viewAsReal');

/** Complex numbers from a last dim of extent 2, which holds their real and imaginary parts. */
export const viewAsComplex: (x: Tensor) => Tensor = op('viewAsComplex');

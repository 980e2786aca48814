// The family of the Fourier transforms. Its C is in src/fft/.
import { fft } from '../../wasm/families.js';
import { linker } from '../../wasm/family.js';

export const link = /* @__PURE__ */ linker(fft);

// The family of the special functions that are not methods, and of the samplers. Its C is in src/special/.
import { special } from '../../wasm/families.js';
import { linker } from '../../wasm/family.js';

export const link = /* @__PURE__ */ linker(special);

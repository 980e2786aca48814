// The family of linear algebra. Its C is in src/linalg/, and its functions are in js/linalg/.
import { linalg } from '../wasm/families.js';
import { linker } from '../wasm/family.js';

export const link = /* @__PURE__ */ linker(linalg);

// The family of the everyday ops that are not methods. Its C is in src/images/.
import { images } from '../../wasm/families.js';
import { linker } from '../../wasm/family.js';

export const link = /* @__PURE__ */ linker(images);

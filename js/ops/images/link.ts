// The family of the ops on images and sequences that are not methods. Its C is in src/images/.
import { images } from '../../wasm/families.js';
import { linker } from '../../wasm/family.js';

export const link = /* @__PURE__ */ linker(images);

export type { Bytes } from './bytes.js';
export { loadIdx } from './idx.js';
export { loadNpy, saveNpy } from './npy.js';
export { loadNpz, saveNpz } from './npz.js';
export { fromPixels, type Pixels, toPixels } from './pixels.js';
export { loadSafetensors, type Safetensors, saveSafetensors } from './safetensors.js';
export { loadTraining, saveTraining } from './training.js';

export { type LoadOptions, load } from './load.js';
export type { Network, ValueInfo } from './network.js';
export { type SaveOptions, save } from './save/index.js';

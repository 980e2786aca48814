// The ops on images and sequences that are not methods. A page downloads them only if it uses one.
export * from './losses.js';
export * from './norms.js';
export * from './pixels.js';
export * from './search.js';
export * from './windows.js';

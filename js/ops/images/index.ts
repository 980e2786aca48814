// The ops on images and sequences that are not methods. A page downloads them only if it uses one.
export * from './pixels.js';

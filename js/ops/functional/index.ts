// The ops of the family, which a page downloads only if it calls one of them.
export * from './activations.js';
export * from './losses.js';
export * from './making.js';
export * from './products.js';
export * from './shapes.js';
export * from './statistics.js';

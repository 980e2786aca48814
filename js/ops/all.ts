// Every public op.
export * from './elementwise.js';
export * from './layers.js';
export * from './losses.js';
export * from './making.js';
export * from './reductions.js';
export * from './shapes.js';
export * from './statistics.js';

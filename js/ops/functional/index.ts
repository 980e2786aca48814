// The ops of the family, which a page downloads only if it calls one of them.
export * from './activations.js';
export * from './statistics.js';

export * from './classes.js';
export { Distribution, type Given } from './distribution.js';
export { klDivergence } from './divergence.js';
export { MultivariateNormal } from './multivariate.js';

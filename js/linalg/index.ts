export { det, slogdet } from './determinants.js';
export * from './factors.js';
export * from './norms.js';
export * from './powers.js';
export { inv, lstsq, luSolve, pinv, solve, solveTriangular } from './systems.js';

export { type LeastSquaresOptions, type LeastSquaresResult, leastSquares } from './least-squares.js';
export { type OdeintOptions, odeint } from './odeint.js';

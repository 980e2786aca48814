// node demos/node/gaussian-process.mjs
// Fits a Gaussian process to noisy points on a curve, by the gradient of its marginal likelihood, and predicts.
import * as wg from 'wengert';

const POINTS = 200;

await wg.init();
wg.manualSeed(0);
wg.setDefaultDtype('float64');

/** @param {wg.Tensor} x */
const curve = (x) => x.mul(2).sin().add(x.mul(0.3));
const x = wg.rand([POINTS]).mul(8).sub(4);
const y = curve(x)
  .add(wg.randn([POINTS]).mul(0.1))
  .unsqueeze(1);

// As logarithms, which keeps them positive.
const logs = { length: wg.parameter(0), height: wg.parameter(0), noise: wg.parameter(-1) };

/**
 * The covariance of the curve between two sets of points.
 * @param {wg.Tensor} a
 * @param {wg.Tensor} b
 */
function kernel(a, b) {
  const distances = a.unsqueeze(1).sub(b).div(logs.length.exp());
  return distances.square().mul(-0.5).add(logs.height.mul(2)).exp();
}

const factor = () => wg.linalg.cholesky(kernel(x, x).add(wg.eye(POINTS).mul(logs.noise.mul(2).exp())));

/** Minus the log likelihood, less a constant. Half the log determinant is the sum of the logs of L's diagonal. */
function loss() {
  const l = factor();
  return y.mul(wg.choleskySolve(y, l)).sum().div(2).add(l.diagonal().log().sum());
}

const lbfgs = new wg.optim.LBFGS(logs, { lineSearchFn: 'strong_wolfe' });
console.log(`loss at the start: ${loss().item().toFixed(2)}`);
lbfgs.minimize(loss);
console.log(`loss at the end: ${loss().item().toFixed(2)}`);
for (const [name, log] of Object.entries(logs)) console.log(`${name}: ${log.exp().item().toFixed(3)}`);

const grid = wg.linspace(-4, 4, 101);
const [l, across] = [factor(), kernel(x, grid)];
const mean = across.T.matmul(wg.choleskySolve(y, l)).squeeze(1);
const explained = wg.linalg.solveTriangular(l, across, { upper: false }).square().sum(0);
const deviation = logs.height.mul(2).exp().sub(explained).sqrt();

const error = mean.sub(curve(grid)).abs();
console.log(`mean distance from the curve: ${error.mean().item().toFixed(4)}`);
console.log(
  `share within two standard deviations: ${error.lt(deviation.mul(2)).to('float64').mean().item().toFixed(2)}`,
);

// node demos/node/hmc.mjs
// Hamiltonian Monte Carlo on the eight schools, a hierarchical model of what coaching adds to a test's score.
// A chain is one scan, and vmap runs many of them side by side.
import * as wg from 'wengert';

const { Normal, StudentT } = wg.distributions;
const [CHAINS, WARM_UP, DRAWS, LEAPS, STEP] = [32, 200, 500, 10, 0.3];

await wg.init();
wg.manualSeed(0);

const effects = wg.tensor([28, 8, -3, 7, -1, 1, 18, 12]);
const errors = wg.tensor([15, 10, 16, 11, 9, 11, 10, 18]);
const standard = new Normal(0, 1);

/**
 * A position is ten numbers that have no bounds, and about one scale.
 * @param {wg.Tensor} position
 */
const unpack = (position) => ({
  mean: position.select(-1, 0).mul(5),
  spread: position.select(-1, 1).exp(),
  offsets: position.slice(-1, 2),
});

/** @param {wg.Tensor} position */
function logPosterior(position) {
  const { mean, spread, offsets } = unpack(position);
  // A leap may overflow, which must only get it rejected.
  const unchecked = { validateArgs: false };
  const prior = new Normal(0, 5, unchecked)
    .logProb(mean)
    .add(new StudentT(1, 0, 5, unchecked).logProb(spread).add(spread.log()))
    .add(new Normal(0, 1, unchecked).logProb(offsets).sum());
  return new Normal(offsets.mul(spread).add(mean), errors, unchecked).logProb(effects).sum().add(prior);
}

const force = wg.grad(logPosterior);

/** @type {(position: wg.Tensor, momentum: wg.Tensor) => wg.Tensor} */
const energy = (position, momentum) => momentum.square().sum().div(2).sub(logPosterior(position));

/** @param {wg.Tensor[]} state */
function leapfrog([position, momentum]) {
  const halfway = position.add(momentum.mul(STEP / 2));
  const pushed = momentum.add(force(halfway).mul(STEP));
  return [halfway.add(pushed.mul(STEP / 2)), pushed];
}

/** @type {(position: wg.Tensor) => [wg.Tensor, { position: wg.Tensor, isAccepted: wg.Tensor }]} */
function transition(position) {
  const momentum = standard.sample(position.shape);
  const [[proposal, final]] = wg.scan((state) => [leapfrog(state), null], [position, momentum], null, {
    length: LEAPS,
  });
  const isAccepted = wg
    .rand([])
    .log()
    .lt(energy(position, momentum).sub(energy(proposal, final)));
  const next = wg.where(isAccepted, proposal, position);
  return [next, { position: next, isAccepted }];
}

/** @param {wg.Tensor} start */
const chain = (start) => wg.scan(transition, start, null, { length: WARM_UP + DRAWS })[1];

const { position, isAccepted } = wg.jit(wg.vmap(chain))(standard.sample([CHAINS, 10]));
const kept = position.slice(1, WARM_UP);
const { mean, spread } = unpack(kept);

// Gelman and Rubin's ratio is near 1 if the chains agree with one another.
const rHat = kept
  .mean(1)
  .var(0)
  .div(kept.var(1).mean(0))
  .add(1 - 1 / DRAWS)
  .sqrt();

console.log(`acceptance rate: ${isAccepted.to('float32').mean().item().toFixed(2)}`);
console.log(`largest R-hat: ${rHat.max().item().toFixed(3)}`);
console.log(`mean effect: ${mean.mean().item().toFixed(2)} ± ${mean.std().item().toFixed(2)}`);
console.log(`spread between schools: ${spread.mean().item().toFixed(2)} ± ${spread.std().item().toFixed(2)}`);

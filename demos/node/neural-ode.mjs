// node demos/node/neural-ode.mjs
// A neural ODE: a network learns the vector field of a damped pendulum, from short stretches of its motion.
import * as wg from 'wengert';

const { nn } = wg;
const { odeint } = wg.solvers;
const [STEPS, BATCH] = [400, 32];

await wg.init();
wg.manualSeed(0);

/**
 * @param {wg.Tensor} _ the time
 * @param {wg.Tensor} y rows of an angle and its speed
 */
function pendulum(_, y) {
  const [angle, speed] = y.unbind(-1);
  return wg.stack([speed, angle.sin().neg().sub(speed.mul(0.2))], -1);
}

const field = new nn.Sequential(new nn.Linear(2, 32), new nn.Tanh(), new nn.Linear(32, 2));

/** @type {(starts: wg.Tensor, times: wg.Tensor) => wg.Tensor} */
function error(starts, times) {
  const learnt = odeint((_, y) => field.forward(y), starts, times, { rtol: 1e-3, atol: 1e-4, maxSteps: 100 });
  return wg.mseLoss(learnt, odeint(pendulum, starts, times));
}

const optimizer = new wg.optim.Adam(field, { lr: 0.02 });
const step = wg.jit(() => optimizer.minimize(() => error(wg.rand([BATCH, 2]).mul(4).sub(2), wg.linspace(0, 1, 3))));

// The test follows one swing for ten times as long as any stretch in training.
const test = () => error(wg.tensor([[1.5, 0]]), wg.linspace(0, 10, 50)).item();
console.log(`error before training: ${test().toFixed(4)}`);
for (let i = 0; i < STEPS; i++) step().dispose();
console.log(`error after training: ${test().toFixed(4)}`);

// node demos/node/maml.mjs
// Model-agnostic meta-learning: weights from which one step of gradient descent fits a new sine, given ten points.
import * as wg from 'wengert';

const { nn } = wg;
const [STEPS, TASKS, SHOTS, INNER_LR] = [1500, 10, 10, 0.01];

await wg.init();
wg.manualSeed(0);

const model = new nn.Sequential(
  new nn.Linear(1, 40),
  new nn.ReLU(),
  new nn.Linear(40, 40),
  new nn.ReLU(),
  new nn.Linear(40, 1),
);

/** @typedef {{ x: wg.Tensor, y: wg.Tensor }} Points */

/**
 * For each of some sines, points to adapt to and points to be judged on.
 * @param {number} count
 */
function sampleTasks(count) {
  const amplitude = wg.rand([count, 1, 1]).mul(4.9).add(0.1);
  const phase = wg.rand([count, 1, 1]).mul(Math.PI);
  const points = () => {
    const x = wg.rand([count, SHOTS, 1]).mul(10).sub(5);
    return { x, y: x.add(phase).sin().mul(amplitude) };
  };
  return { support: points(), query: points() };
}

/** @type {(params: Record<string, wg.Tensor>, points: Points) => wg.Tensor} */
const loss = (params, { x, y }) => wg.mseLoss(nn.functionalCall(model, params, x), y);

/** @param {{ support: Points, query: Points }} task */
function lossAfterAdapting({ support, query }) {
  /** @type {Record<string, wg.Tensor>} */
  const params = model.parameters();
  const gradients = wg.grad(loss)(params, support);
  const adapted = wg.tree.map((param, gradient) => param.sub(gradient.mul(INNER_LR)), params, gradients);
  return loss(adapted, query);
}

const optimizer = new wg.optim.Adam(model, { lr: 0.005 });
const step = wg.jit(() => optimizer.minimize(() => wg.vmap(lossAfterAdapting)(sampleTasks(TASKS)).mean()));
for (let i = 0; i < STEPS; i++) step().dispose();

const tasks = sampleTasks(500);
console.log(`loss before adapting: ${loss({}, tasks.query).item().toFixed(2)}`);
console.log(`loss after one step: ${wg.vmap(lossAfterAdapting)(tasks).mean().item().toFixed(2)}`);

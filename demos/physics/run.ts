import * as wg from 'wengert';
import type { Run } from '../../web/training/demo';
import { warmCosine } from '../../web/training/schedule';
import { checkRange } from '../../web/training/settings';
import type { Curves, Physics, PhysicsView } from './demo';
import { compile, Solution } from './model';
import { CONSTANTS, type Constants, derivative, position, springOf } from './spring';

const BATCH_SIZE = 128;
const SHOWN_TIMES = 301;
const STEPS_A_SECOND = 200;
const WARMUP_STEPS = 200;

/** The exact solution is used here alone, to judge the network. It has no part in the training. */
function viewOf(net: Solution): PhysicsView {
  const { spring } = net;
  const t = wg.linspace(0, spring.duration, SHOWN_TIMES).unsqueeze(1);
  const times = [...t.data()];
  const motion = net.motion(t);
  const curves = (learnt: wg.Tensor, constants: Constants): Curves => ({
    network: [...learnt.data()],
    exact: times.map((time) => position(constants, time)),
  });
  const x = curves(motion.x, spring);
  const distance = Math.hypot(...x.exact.map((exact, i) => x.network[i] - exact));
  return {
    times,
    x,
    v: curves(motion.v, derivative(spring)),
    a: curves(motion.a, derivative(derivative(spring))),
    residual: [...motion.residual.data()],
    error: distance / (Math.hypot(...x.exact) || 1),
  };
}

export function begin(settings: Physics['settings']): Run<Physics> {
  for (const [key, { name, min, max }] of Object.entries(CONSTANTS))
    checkRange(name.toLowerCase(), settings[key as keyof Constants], min, max);
  const spring = springOf(settings);
  const model = new Solution(spring);
  const optimizer = new wg.optim.Adam(model.parameters(), { betas: [0.9, 0.99] });
  const learn = compile(model, optimizer);

  /** One time at random from each of as many equal stretches, so that no stretch goes unchecked. */
  const drawTimes = () =>
    wg
      .arange(BATCH_SIZE)
      .add(wg.rand([BATCH_SIZE]))
      .mul(spring.duration / BATCH_SIZE)
      .unsqueeze(1);

  return {
    model,
    optimizer,
    schedule: warmCosine(settings, WARMUP_STEPS),
    pace: STEPS_A_SECOND,
    step: () => learn(drawTimes()).item(),
    forward: () => model.motion(drawTimes()),
    view: () => viewOf(model),
    queries: {},
    dispose: () => learn.dispose(),
  };
}

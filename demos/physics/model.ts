import * as wg from 'wengert';
import type { Spring } from './spring';

export class Solution extends wg.nn.Module {
  waves = new wg.nn.Linear(1, 32);
  hidden = new wg.nn.Linear(32, 32);
  out = new wg.nn.Linear(32, 1);

  constructor(readonly spring: Spring) {
    super();
    const phases = this.waves.bias as wg.Parameter;
    wg.nn.init.uniform(phases, { a: -3, b: 3 });
  }

  // The position at the times t. It starts at x0 with the
  // speed v0 whatever the weights, since `ramp` starts at 0.
  forward(t: wg.Tensor) {
    const { x0, v0, duration, pitch, rate, size } = this.spring;
    const phase = t.sub(duration / 2).mul(pitch);
    const waves = this.waves.forward(phase).sin();
    const hidden = this.hidden.forward(waves).tanh();
    const free = this.out.forward(hidden.add(waves)).mul(size);
    const ramp = wg.sub(1, t.mul(-rate).exp());
    const slope = ramp.mul(free).add(v0 / rate);
    return ramp.mul(slope).add(x0);
  }

  // Forward mode, twice, gives the first two derivatives.
  motion(t: wg.Tensor) {
    const position = (t: wg.Tensor) => this.forward(t);
    const once = (t: wg.Tensor) => wg.jvp(position, [t], [1]);
    const [[x, v], [, a]] = wg.jvp(once, [t], [1]);

    // The force that the equation leaves unexplained.
    const { m, c, k, force } = this.spring;
    const residual = a.mul(m).add(v.mul(c)).add(x.mul(k));
    const loss = residual.div(force).square().mean();
    return { x, v, a, residual, loss };
  }
}

// Reverse mode through all of that, and the update, compiled.
export function compile(net: Solution, adam: wg.optim.Adam) {
  return wg.jit((t: wg.Tensor) => {
    return adam.minimize(() => net.motion(t).loss);
  });
}

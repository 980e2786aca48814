// A damped pendulum, integrated by Runge-Kutta: the gradient of its last angle by gravity and drag.
const STEPS = 1000;
const H = 0.005;
const START = [1, 0]; // angle and speed
const CONSTANTS = [9.8, 0.1]; // gravity and drag

function wengert(wg) {
  const float64 = (value) => wg.tensor(value, { dtype: 'float64' });
  const along = (state, rates, h) => state.map((value, i) => value.add(rates[i].mul(h)));
  const lastAngle = (constants) => {
    const [gravity, drag] = [0, 1].map((i) => constants.select(0, i));
    const rates = ([angle, speed]) => [speed, gravity.mul(angle.sin()).neg().sub(drag.mul(speed))];
    const advance = (state) => {
      const a = rates(state);
      const b = rates(along(state, a, H / 2));
      const c = rates(along(state, b, H / 2));
      const d = rates(along(state, c, H));
      const blend = state.map((_, i) => a[i].add(d[i]).add(b[i].add(c[i]).mul(2)));
      return [along(state, blend, H / 6), null];
    };
    const [[angle]] = wg.scan(advance, START.map(float64), null, { length: STEPS });
    return angle;
  };
  return { f: wg.grad(lastAngle), args: [float64(CONSTANTS)] };
}

/** The adjoint of the steps. Each stage keeps its angle, sine and speed, so no sine is taken twice. */
function byHand() {
  const constants = Float64Array.from(CONSTANTS);
  const kept = new Float64Array(STEPS * 4 * 3);
  // A stage's share of the step, and how far along its rates the next stage lies.
  const share = Float64Array.of(H / 6, H / 3, H / 3, H / 6);
  const reach = Float64Array.of(H / 2, H / 2, H, 0);
  return () => {
    const gravity = constants[0];
    const drag = constants[1];
    let at = 0;
    let angle = START[0];
    let speed = START[1];
    for (let step = 0; step < STEPS; step++) {
      const angle0 = angle;
      const speed0 = speed;
      let x = angle;
      let v = speed;
      for (let stage = 0; stage < 4; stage++, at += 3) {
        const sine = Math.sin(x);
        const acceleration = -gravity * sine - drag * v;
        kept[at] = x;
        kept[at + 1] = sine;
        kept[at + 2] = v;
        angle += share[stage] * v;
        speed += share[stage] * acceleration;
        x = angle0 + reach[stage] * v;
        v = speed0 + reach[stage] * acceleration;
      }
    }

    let dGravity = 0;
    let dDrag = 0;
    let dAngle = 1;
    let dSpeed = 0;
    while (at > 0) {
      const dAngle1 = dAngle;
      const dSpeed1 = dSpeed;
      let dx = 0;
      let dv = 0;
      for (let stage = 3; stage >= 0; stage--) {
        at -= 3;
        const dAcceleration = share[stage] * dSpeed1 + reach[stage] * dv;
        dv = share[stage] * dAngle1 + reach[stage] * dx - drag * dAcceleration;
        dx = -gravity * Math.cos(kept[at]) * dAcceleration;
        dGravity -= kept[at + 1] * dAcceleration;
        dDrag -= kept[at + 2] * dAcceleration;
        dAngle += dx;
        dSpeed += dv;
      }
    }
    return Float64Array.of(dGravity, dDrag);
  };
}

/** @type {import('./index.mjs').Application} */
export const ode = {
  wengert,
  peers: { 'by hand': { stepper: byHand, target: 0.7 } },
  tolerance: 1e-9,
  firstCallMs: 100,
  needs: ['scan'],
};

import * as wg from 'wengert';

const [GRAVITY, DRAG] = [9.8, 0.02];
const [TICKS, DT] = [50, 0.04]; // two seconds of flight

type State = [place: wg.Tensor, velocity: wg.Tensor];

/** Where the ball is after each tick. */
export function fly(launch: wg.Tensor): wg.Tensor {
  const gravity = wg.tensor([0, -GRAVITY], { dtype: 'float64' });
  const tick = ([place, velocity]: State): [State, wg.Tensor] => {
    const speed = velocity.square().sum().sqrt();
    const pull = gravity.sub(velocity.mul(speed).mul(DRAG));
    const next = velocity.add(pull.mul(DT));
    const moved = place.add(next.mul(DT));
    return [[moved, next], moved];
  };
  const start: State = [wg.zerosLike(launch), launch];
  return wg.scan(tick, start, null, { length: TICKS })[1];
}

/** The squared miss, at the last tick. */
function loss(launch: wg.Tensor, target: wg.Tensor) {
  const end = fly(launch).select(0, -1);
  return end.sub(target).square().sum();
}

export const gradient = wg.grad(loss);

import { Plot } from '../../web/ui/Plot';
import type { Curves, PhysicsView } from './demo';

const TIME = { label: 'Time' };
const SMALL = 200;

interface Props {
  label: string;
  times: number[];
  curves: Curves;
  height: number;
}

/** The network's curve over the exact one, on an axis that fits the exact one and so holds still. */
export function Comparison({ label, times, curves: { network, exact }, height }: Props) {
  const [least, most] = [Math.min(0, ...exact), Math.max(0, ...exact)];
  const margin = 0.15 * (most - least || 1);
  return (
    <Plot
      label={`${label} over time: the network's and the exact one`}
      x={times}
      series={[
        { label: 'Exact', values: exact, color: 'accent', width: 3 },
        { label: 'Network', values: network, color: 'warm', width: 3, dashed: true },
      ]}
      xAxis={TIME}
      yAxis={{ min: least - margin, max: most + margin }}
      height={height}
    />
  );
}

export function Derivatives({ view: { times, v, a, residual } }: { view: PhysicsView }) {
  return (
    <section>
      <h2>What it is trained on</h2>
      <p class="note">
        The network gives a position. Differentiating twice gives its velocity and acceleration, and the three go into
        the equation. What is left over is squared to make the loss.
      </p>
      <div class="card padded derivatives">
        <figure>
          <figcaption>Velocity</figcaption>
          <Comparison label="Velocity" times={times} curves={v} height={SMALL} />
        </figure>
        <figure>
          <figcaption>Acceleration</figcaption>
          <Comparison label="Acceleration" times={times} curves={a} height={SMALL} />
        </figure>
        <figure>
          <figcaption>What is left over</figcaption>
          <Plot
            label="The equation's residual over time"
            x={times}
            series={[{ label: 'Residual', values: residual }]}
            xAxis={TIME}
            height={SMALL}
          />
        </figure>
      </div>
    </section>
  );
}

import { usePicking } from '../../ui/picking';
import { FIELD, type Point, type Throw } from './setting';
import './simulation.css';

interface Props {
  /** The last is drawn boldly. */
  throws: Throw[];
  /** Where the hardest throws end. */
  edge: Point[];
  target: Point;
  onTarget(target: Point): void;
}

const MARGIN = 2;
const [WIDTH, HEIGHT] = [FIELD.width + 2 * MARGIN, FIELD.height + 2 * MARGIN];

/** To the nearest half metre on the field. */
const snap = (metres: number, most: number) => Math.max(0, Math.min(Math.round(2 * metres) / 2, most));

/** The throws from the side. Pressing on it moves the target. */
export function Field({ throws, edge, target, onTarget }: Props) {
  const { path } = throws[throws.length - 1];
  const [x, y] = path[path.length - 1];

  const picking = usePicking(({ currentTarget, clientX, clientY }) => {
    const { left, bottom, width } = (currentTarget as Element).getBoundingClientRect();
    const metres = (pixels: number) => (pixels * WIDTH) / width - MARGIN;
    onTarget([snap(metres(clientX - left), FIELD.width), snap(metres(bottom - clientY), FIELD.height)]);
  });

  return (
    <svg
      class="throws"
      role="img"
      aria-label="The path of each throw so far, the hoop, and the region that is in reach"
      viewBox={`${-MARGIN} ${MARGIN - HEIGHT} ${WIDTH} ${HEIGHT}`}
      {...picking}
    >
      <g transform="scale(1 -1)">
        <polygon class="reach" points={[...edge, ...edge.map(([x, y]) => [-x, y]).reverse()].join(' ')} />
        <line x1={-MARGIN} x2={WIDTH} />
        {throws.map(({ path }, i) => (
          <polyline key={i} class={i === throws.length - 1 ? 'latest' : ''} points={path.join(' ')} />
        ))}
        <circle class="target" cx={target[0]} cy={target[1]} r={1} />
        <circle class="ball" cx={x} cy={y} r={0.5} />
      </g>
    </svg>
  );
}

import { useMemo } from 'preact/hooks';
import { usePicking } from '../../ui/picking';
import { SignedImage } from '../../ui/SignedImage';
import { GRID, type Point, REACH, type Run } from './course';
import './descent.css';

const BANDS = 12;
/** How much deeper in colour the edge of a band is. */
const CONTOUR = 0.3;

/** How each racer is drawn. The pairs that colour blindness may confuse differ in their dashes. */
export const LOOKS = [
  { color: 'text', dashed: false },
  { color: 'warm', dashed: false },
  { color: 'good', dashed: true },
  { color: 'violet', dashed: true },
] as const;

/** Each height as one of a few bands, from -1 for the lowest up to 0. The low ones are narrow, to show the valley floor. */
function bandsOf(heights: number[]): number[] {
  const sorted = Float64Array.from(heights.filter(Number.isFinite)).sort();
  const levels = Array.from(
    { length: BANDS },
    (_, i) => sorted[Math.floor(((i + 1) / (BANDS + 1)) ** 2 * sorted.length)],
  );
  const bands = heights.map((height) =>
    Number.isFinite(height) ? -levels.filter((level) => height < level).length / BANDS : NaN,
  );
  const isEdge = (i: number) =>
    bands[i] < bands[i + GRID] ||
    bands[i] < bands[i - GRID] ||
    (i % GRID > 0 && bands[i] < bands[i - 1]) ||
    ((i + 1) % GRID > 0 && bands[i] < bands[i + 1]);
  return bands.map((band, i) => (isEdge(i) ? band - CONTOUR : band));
}

/** Brings a point that is far off the map nearer, in the same direction, so that the line to it is quick to draw. */
function withinReach([x, y]: Point): Point {
  const scale = Math.min(1, (20 * REACH) / Math.hypot(x, y));
  return [scale * x, scale * y];
}

interface Props {
  heights?: number[];
  runs: Run[];
  step: number;
  start: Point;
  onStart(start: Point): void;
}

/** The surface from above, with each racer's path so far. A click, a tap or a drag moves the start. */
export function RaceMap({ heights, runs, step, start, onStart }: Props) {
  const bands = useMemo(() => heights && bandsOf(heights), [heights]);

  const picking = usePicking(({ clientX, clientY, currentTarget }) => {
    const { left, top, width } = (currentTarget as Element).getBoundingClientRect();
    // A finger that drags may leave the map.
    const along = (pixels: number) => Math.round(10 * REACH * Math.max(-1, Math.min((2 * pixels) / width - 1, 1))) / 10;
    onStart([along(clientX - left), -along(clientY - top)]);
  });

  return (
    <div class="race-map">
      {bands && <SignedImage values={bands} columns={GRID} limit={1 + CONTOUR} strength={0.5} />}
      <svg
        viewBox={`${-REACH} ${-REACH} ${2 * REACH} ${2 * REACH}`}
        role="img"
        aria-label="The surface from above, with the path of each optimizer"
        {...picking}
      >
        <g transform="scale(1 -1)">
          {runs.map(({ path }, i) => {
            const shown = path.slice(0, step + 1).map(withinReach);
            const [cx, cy] = shown[shown.length - 1];
            return (
              <g key={i} style={{ color: `var(--${LOOKS[i].color})` }}>
                <polyline points={shown.join(' ')} stroke-dasharray={LOOKS[i].dashed ? '6 4' : undefined} />
                <circle cx={cx} cy={cy} r={0.075} fill="currentColor" />
              </g>
            );
          })}
          <circle class="start" cx={start[0]} cy={start[1]} r={0.13} />
        </g>
      </svg>
      <small>
        x across and y up, from −{REACH} to {REACH}
      </small>
    </div>
  );
}

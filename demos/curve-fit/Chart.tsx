import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { shareOf, ticksOf } from './axes';
import type { Choice } from './columns';
import type { Points } from './points';
import type { Frame } from './work';

interface Props {
  /** What it shows, for those who cannot see it. */
  label: string;
  frame: Frame;
  labels: Choice;
  height: number;
  points: Points;
  /** Points to mark as at fault. */
  marked?: Points;
  /** In the order of x. A value that is not finite leaves a gap. */
  curve?: Points;
  isDoubtful?: boolean;
  /** Lies over the area within the axes. */
  children?: ComponentChildren;
}

const MARGIN = { top: 4, right: 6, bottom: 22, left: 58 };
const CHARACTER_WIDTH = 6.6;
const MANY_POINTS = 500;

type Place = (x: number, y: number) => [number, number];

/** One dot for each cell of a grid that holds a point, so that a million take no longer to paint than fill the chart. */
function dotsOf({ x, y }: Points, place: Place): string {
  const cell = x.length > MANY_POINTS ? 2 : 0.25;
  const dots = new Map<number, string>();
  for (let i = 0; i < x.length; i++) {
    const [left, top] = place(x[i], y[i]);
    const key = Math.round(left / cell) * 1e4 + Math.round(top / cell);
    if (Number.isFinite(key) && !dots.has(key)) dots.set(key, `M${left.toFixed(1)} ${top.toFixed(1)}h0`);
  }
  return [...dots.values()].join('');
}

function lineOf({ x, y }: Points, place: Place, height: number): string {
  let [path, last] = ['', NaN];
  for (let i = 0; i < x.length; i++) {
    const [left, exact] = place(x[i], y[i]);
    const top = Number.isFinite(exact + left) ? Math.max(-height, Math.min(exact, 2 * height)) : NaN;
    // A leap from above the chart to below it is a pole.
    if (!Number.isNaN(top))
      path += `${Math.abs(top - last) < 2 * height ? 'L' : 'M'}${left.toFixed(1)} ${top.toFixed(1)}`;
    last = top;
  }
  return path;
}

/** Points in any order, and a curve. It fills its container's width. */
export function Chart({ label, frame, labels, height, points, marked, curve, isDoubtful, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(300);
  useLayoutEffect(() => {
    const container = box.current as HTMLElement;
    const resizing = new ResizeObserver(() => setWidth(container.clientWidth));
    resizing.observe(container);
    return () => resizing.disconnect();
  }, []);

  const widthOf = (ticks: { text: string }[]) => CHARACTER_WIDTH * Math.max(0, ...ticks.map(({ text }) => text.length));
  const rows = ticksOf(frame.y, height / 38);
  const left = Math.max(MARGIN.left, widthOf(rows) + 8);
  const area = { width: Math.max(width - left - MARGIN.right, 1), height: height - MARGIN.top - MARGIN.bottom };
  const columns = ticksOf(frame.x, area.width / Math.max(45, widthOf(ticksOf(frame.x, 10)) + 14));
  const place: Place = (x, y) => [area.width * shareOf(x, frame.x), area.height * (1 - shareOf(y, frame.y))];
  const scale = [area.width, height, ...frame.x, ...frame.y];
  const dots = useMemo(() => dotsOf(points, place), [points, ...scale]);
  const marks = useMemo(() => marked && dotsOf(marked, place), [marked, ...scale]);
  const line = useMemo(() => curve && lineOf(curve, place, height), [curve, ...scale]);

  return (
    <div class="chart">
      <span>{labels.y}</span>
      <div ref={box} style={{ height: `${height}px` }}>
        <svg role="img" aria-label={label} width={width} height={height}>
          <g transform={`translate(${left} ${MARGIN.top})`}>
            {columns.map(({ value, text }) => (
              <g key={value} transform={`translate(${place(value, 0)[0]})`}>
                <line y2={area.height} />
                <text y={area.height + 16} text-anchor="middle">
                  {text}
                </text>
              </g>
            ))}
            {rows.map(({ value, text }) => (
              <g key={value} transform={`translate(0 ${place(0, value)[1]})`}>
                <line class={value === 0 ? 'zero' : undefined} x2={area.width} />
                <text x={-6} y={4} text-anchor="end">
                  {text}
                </text>
              </g>
            ))}
            <rect {...area} />
            <svg {...area} aria-hidden="true">
              <path class={points.x.length > MANY_POINTS ? 'dots many' : 'dots'} d={dots} />
              {marks && <path class="dots marked" d={marks} />}
              {line && <path class={isDoubtful ? 'curve doubtful' : 'curve'} d={line} />}
            </svg>
          </g>
        </svg>
        <div class="area" style={{ inset: `${MARGIN.top}px ${MARGIN.right}px ${MARGIN.bottom}px ${left}px` }}>
          {children}
        </div>
      </div>
      <span>{labels.x}</span>
    </div>
  );
}

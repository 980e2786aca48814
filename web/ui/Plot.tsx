import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { formatNumber } from './format';
import { usePicking } from './picking';
import { LINE_COLORS, type ThemeColor, themeColor, useIsDark } from './theme';
import './plot.css';

export interface Series {
  label: string;
  /** One for each x. `null`, NaN and the infinities leave a gap. */
  values: ArrayLike<number | null>;
  color?: ThemeColor;
  width?: number;
  dashed?: boolean;
  /** Marks each value with a dot, and joins the dots across gaps. With a `width` of 0 there are only the dots. */
  points?: boolean;
}

export interface Axis {
  label?: string;
  /** Spaces it by ratio. Values that are not positive leave a gap. */
  log?: boolean;
  /** An end that is left out fits the data. */
  min?: number;
  max?: number;
  /** Puts ticks at whole numbers only. */
  whole?: boolean;
  format?(value: number): string;
}

interface Props {
  /** What it shows, for those who cannot see it. */
  label: string;
  /** Ascending and finite. */
  x: ArrayLike<number>;
  series: Series[];
  xAxis?: Axis;
  yAxis?: Axis;
  height?: number;
  /** An x at which to draw an upright line. */
  marker?: number;
  /** Called with the x that is clicked, tapped or dragged to. */
  onPick?(x: number): void;
}

/** Farther out than this, uPlot finds no ticks and a canvas draws nothing. */
const FARTHEST = 1e30;
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

// uPlot gets logarithms on a linear scale, since its own log scale fails on values far from 1.
function placeOf(value: number | null | undefined, { log }: Axis): number | null {
  const place = log ? Math.log10(value ?? NaN) : (value ?? NaN);
  return Math.abs(place) < FARTHEST ? place : null;
}
const valueAt = (place: number, { log }: Axis) => (log ? 10 ** place : place);

function rangeOf(axis: Axis, least: number | null, most: number | null, margin: number): [number, number] {
  const [min, max] = [placeOf(axis.min, axis), placeOf(axis.max, axis)];
  const [low, high] = [min ?? least ?? 0, max ?? most ?? 1];
  const size = Math.max(Math.abs(low), Math.abs(high));
  if (high - low <= 1e-9 * size + 1e-15) return [min ?? low - Math.max(size, 1), low + Math.max(size, 1)];
  return [min ?? low - margin * (high - low), max ?? high + margin * (high - low)];
}

/**
 * The places of each line's values. Those far outside the axis are brought nearer, since a canvas takes seconds over a
 * dashed line that is millions of pixels long.
 */
function placesOf(series: Series[], axis: Axis): (number | null)[][] {
  const lines = series.map(({ values }) => Array.from(values, (value) => placeOf(value, axis)));
  const all = lines.flat().filter((place) => place !== null);
  const low = placeOf(axis.min, axis) ?? all.reduce((a, b) => Math.min(a, b), Infinity);
  const high = placeOf(axis.max, axis) ?? all.reduce((a, b) => Math.max(a, b), -Infinity);
  const reach = 20 * Math.abs(high - low);
  return lines.map((places) =>
    places.map((place) => (place === null ? null : Math.max(low - reach, Math.min(place, high + reach)))),
  );
}

function optionsOf(latest: () => Required<Omit<Props, 'marker' | 'onPick'>>): Omit<UPlot.Options, 'width'> {
  const font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const { series, xAxis, yAxis, height } = latest();
  const axisOf = (axis: Axis): UPlot.Axis => ({
    font,
    labelFont: font,
    label: axis.label,
    labelSize: 18,
    stroke: themeColor('muted'),
    ticks: { show: false },
    grid: { stroke: themeColor('line'), width: 1 },
    ...((axis.whole || axis.log) && { incrs: axis.log ? [0.1, 0.25, 0.5, ...WHOLE_STEPS] : WHOLE_STEPS }),
    values: (_, places) =>
      places.map(
        (place) => axis.format?.(valueAt(place, axis)) ?? formatNumber(valueAt(place, axis), axis.log ? 2 : 5),
      ),
  });
  return {
    height,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: (_, least, most) => rangeOf(latest().xAxis, least, most, 0) },
      y: { range: (_, least, most) => rangeOf(latest().yAxis, least, most, 0.06) },
    },
    axes: [
      { ...axisOf(xAxis), size: 24 },
      { ...axisOf(yAxis), size: (_, ticks) => 12 + 7 * Math.max(3, ...(ticks ?? []).map((tick) => tick.length)) },
    ],
    series: [
      {},
      ...series.map((line, i) => ({
        stroke: themeColor(colorOf(line, i)),
        width: line.width ?? 2,
        dash: line.dashed ? [6, 5] : undefined,
        pxAlign: 0,
        spanGaps: line.points,
        ...(line.width === 0 && { paths: () => null }),
        points: { show: line.points ?? false, size: line.width === 0 ? 9 : 6, fill: themeColor(colorOf(line, i)) },
      })),
    ],
  };
}

function drawMarker(chart: UPlot, place: number | null): void {
  if (place === null) return;
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.fillStyle = themeColor('edge');
  ctx.fillRect(chart.valToPos(place, 'x', true) - devicePixelRatio, bbox.top, 2 * devicePixelRatio, bbox.height);
  ctx.restore();
}

const colorOf = (line: Series, index: number) => line.color ?? LINE_COLORS[index % LINE_COLORS.length];

/** A line chart that fills its container's width and follows the theme. Its key shows the values under the pointer. */
export function Plot({ label, x, series, xAxis = {}, yAxis = {}, height = 260, marker, onPick }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const props = { label, x, series, xAxis, yAxis, height, marker };
  const latest = useRef(props);
  latest.current = props;

  // The chart is made again only when its look changes. New data and new ranges go into the one that is there.
  const look = JSON.stringify([useIsDark(), height, xAxis, yAxis, series], (key, value) =>
    ['values', 'min', 'max'].includes(key) ? undefined : value,
  );
  useLayoutEffect(() => {
    const container = frame.current as HTMLElement;
    const hooks = {
      setCursor: [({ cursor }: UPlot) => setPointed(cursor.idx ?? null)],
      drawAxes: [(chart: UPlot) => drawMarker(chart, placeOf(latest.current.marker, latest.current.xAxis))],
    };
    const made = new UPlot(
      { ...optionsOf(() => latest.current), width: container.clientWidth, hooks },
      [[], ...series.map(() => [])],
      container,
    );
    const resizing = new ResizeObserver(() => made.setSize({ width: container.clientWidth, height }));
    resizing.observe(container);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [look]);

  useLayoutEffect(() => {
    plot.current?.setData([Array.from(x, (value) => placeOf(value, xAxis) as number), ...placesOf(series, yAxis)]);
  }, [look, x, series, marker, xAxis.min, xAxis.max, yAxis.min, yAxis.max]);

  const picking = usePicking(({ clientX }) => {
    if (!onPick || !plot.current) return;
    const { left, width } = plot.current.over.getBoundingClientRect();
    onPick(valueAt(plot.current.posToVal(Math.max(0, Math.min(clientX - left, width)), 'x'), xAxis));
  });

  const reading = (values: ArrayLike<number | null>, { format = formatNumber }: Axis) => {
    const value = pointed === null ? null : values[pointed];
    return typeof value === 'number' && <span class="reading">{format(value)}</span>;
  };
  return (
    <div class={onPick ? 'plot pickable' : 'plot'}>
      <div ref={frame} role="img" aria-label={label} style={{ height: `${height}px` }} {...picking} />
      <ul>
        {series.map((line, i) => (
          <li key={line.label}>
            <i
              class={line.width === 0 ? 'dot' : line.dashed ? 'dashed' : ''}
              style={{ color: `var(--${colorOf(line, i)})` }}
            />
            {line.label} {reading(line.values, yAxis)}
          </li>
        ))}
      </ul>
    </div>
  );
}

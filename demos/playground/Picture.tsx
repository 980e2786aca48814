import type { TargetedKeyboardEvent } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatNumber } from '../../web/ui/format';
import { usePicking } from '../../web/ui/picking';
import { signedColor } from '../../web/ui/scale';
import { useIsDark } from '../../web/ui/theme';
import type { Axis, PlaygroundView, Square } from './demo';
import { classColor, markerPath, paint } from './paint';

/** In the plane's units: the gap between the points of a stroke, and the move of an arrow key. */
const SPACING = 0.05;
const MOVES: Record<string, number[]> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

type Place = [x: number, y: number];

interface Props {
  view: PlaygroundView;
  /** A map to show in place of the answers. */
  neuron?: Square;
  /** Lets the visitor draw, in a plane from -1 to 1. */
  onDraw?(place: Place): void;
}

const onPlane = (place: number[]) => place.map((x) => Number(Math.max(-1, Math.min(x, 1)).toFixed(2))) as Place;

function Ruler({ axis, direction }: { axis: Axis; direction: string }) {
  return (
    <div class={`ruler ${direction}`}>
      <span>{formatNumber(axis.min, 3)}</span>
      <span class="name">{axis.name}</span>
      <span>{formatNumber(axis.max, 3)}</span>
    </div>
  );
}

function Marker({ label = 0, fill, stroke }: { label?: number; fill: string; stroke?: string }) {
  return (
    <svg viewBox="-7 -7 14 14" aria-hidden="true">
      <path d={markerPath(label, 4.5)} style={{ fill, stroke, strokeWidth: '1.5' }} />
    </svg>
  );
}

function Key({ view: { classes, targetName, heldOutCount } }: { view: PlaygroundView }) {
  const entries = classes?.map((text, label) => ({ text, label, fill: classColor(label) })) ?? [
    { text: `Low ${targetName}`, fill: signedColor(-1, 1) },
    { text: `High ${targetName}`, fill: signedColor(1, 1) },
  ];
  const heldOut = heldOutCount ? [{ text: 'Held out', fill: 'none', stroke: 'var(--text)' }] : [];
  return (
    <ul class="plane-key">
      {[...entries, ...heldOut].map(({ text, ...marker }, i) => (
        <li key={i}>
          <Marker {...marker} />
          {text}
        </li>
      ))}
    </ul>
  );
}

/** The examples, over what the network answers at each place. */
export function Picture({ view, neuron, onDraw }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const lastDrawn = useRef<Place | null>(null);
  const [cursor, setCursor] = useState<Place>([0, 0]);
  const isDark = useIsDark();

  // An observer reports at once, and so makes the first painting too.
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const resizing = new ResizeObserver(() => paint(element, view, neuron));
    resizing.observe(element);
    return () => resizing.disconnect();
  }, [view, neuron, isDark]);

  const picking = usePicking(({ type, clientX, clientY }) => {
    const { left, top, width } = (canvas.current as HTMLCanvasElement).getBoundingClientRect();
    const place = onPlane([(2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / width]);
    const last = type === 'pointermove' && lastDrawn.current;
    if (last && Math.hypot(place[0] - last[0], place[1] - last[1]) < SPACING) return;
    lastDrawn.current = place;
    onDraw?.(place);
  });

  function press(event: TargetedKeyboardEvent<HTMLElement>): void {
    const move = MOVES[event.key];
    if (move) setCursor(onPlane(cursor.map((x, i) => x + SPACING * move[i])));
    else if (event.key === 'Enter' || event.key === ' ') onDraw?.(cursor);
    else return;
    event.preventDefault();
  }

  const [across, up] = view.axes;
  const drawing = {
    role: 'application',
    'aria-label': 'The plane. The arrow keys move, and Enter draws a point.',
    tabIndex: 0,
    ...picking,
    onKeyDown: press,
  } as const;
  return (
    <>
      <div class="plane">
        <Ruler axis={up} direction="up" />
        <div class="sheet" {...(onDraw && drawing)}>
          <canvas
            ref={canvas}
            role="img"
            aria-label={`The examples and the network’s answers, by ${across.name} and ${up.name}`}
          />
          <i style={{ left: `${50 + 50 * cursor[0]}%`, top: `${50 - 50 * cursor[1]}%` }} />
        </div>
        <Ruler axis={across} direction="across" />
      </div>
      <Key view={view} />
    </>
  );
}

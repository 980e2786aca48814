import type { TargetedPointerEvent } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Pixels } from './demo';
import { type Point, type Size, stroke } from './ink';
import { Picture } from './Picture';

/** Each brush's radius, as a share of the picture's width. */
const BRUSHES = { Pen: 0.04, Brush: 0.1, Eraser: 0.08 };
type Brush = keyof typeof BRUSHES;

interface Props {
  pixels: Pixels;
  size: Size;
  onChange(change: (pixels: Pixels) => Pixels): void;
}

/** A picture to draw on. */
export function Pad({ pixels, size: { width, height }, onChange }: Props) {
  const [brush, setBrush] = useState<Brush>('Brush');
  const last = useRef<Point>(null);

  function draw({ currentTarget, clientX, clientY }: TargetedPointerEvent<HTMLCanvasElement>): void {
    const box = currentTarget.getBoundingClientRect();
    const to = { x: ((clientX - box.left) / box.width) * width, y: ((clientY - box.top) / box.height) * height };
    const from = last.current ?? to;
    last.current = to;
    onChange((old) => stroke(old, width, from, to, BRUSHES[brush] * width, brush === 'Eraser'));
  }

  return (
    <>
      <div class="pad">
        <Picture
          pixels={pixels}
          width={width}
          role="img"
          aria-label="The pad"
          onPointerDown={(event) => {
            if (event.button !== 0) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            draw(event);
          }}
          onPointerMove={(event) => last.current && draw(event)}
          onLostPointerCapture={() => {
            last.current = null;
          }}
        />
      </div>
      <div class="row tools">
        {(Object.keys(BRUSHES) as Brush[]).map((name) => (
          <button
            key={name}
            type="button"
            class="button small"
            aria-pressed={name === brush}
            onClick={() => setBrush(name)}
          >
            {name}
          </button>
        ))}
        <button type="button" class="button small" onClick={() => onChange((old) => new Uint8Array(old.length))}>
          Clear
        </button>
      </div>
    </>
  );
}

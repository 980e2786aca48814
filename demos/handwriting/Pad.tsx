import type { TargetedPointerEvent } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { useAnswer } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { reportSuccess, useProblem } from '../../web/ui/problem';
import type { Handwriting } from './demo';
import { clamp, type Picture } from './line';
import { Reading } from './Readings';
import { drawStrokes, type Point, type Stroke } from './strokes';

/** Writing that is lower than this, in CSS pixels, is not enlarged to fill its line. */
const LEAST_HEIGHT = 40;

interface Props {
  training: Training<Handwriting>;
  /** If it throws, the writing stays on the pad, over the message. */
  onAdd(picture: Picture): Promise<void>;
}

type PadEvent = TargetedPointerEvent<SVGSVGElement>;

/** Where the pointer has been since the event before. */
function pointsOf(event: PadEvent): Point[] {
  const { left, top, width, height } = event.currentTarget.getBoundingClientRect();
  const moves = event.getCoalescedEvents?.() ?? [];
  return (moves.length ? moves : [event]).map(({ clientX, clientY }) => [
    clamp(clientX - left, 0, width),
    clamp(clientY - top, 0, height),
  ]);
}

/** A line to write on, with a mouse, a pen or a finger. The model reads it after each stroke. */
export function Pad({ training, onAdd }: Props) {
  const [strokes, setStrokes] = useState<Stroke[]>([]);
  const [wet, setWet] = useState<Stroke>([]);
  const [problem, setProblem] = useProblem();
  /** The stroke under way. Any other pointer, such as a resting palm, is ignored until it ends. */
  const pen = useRef<{ id: number; stroke: Stroke }>(null);
  const picture = useMemo(() => (strokes.length ? drawStrokes(strokes, LEAST_HEIGHT) : null), [strokes]);
  const { answer } = useAnswer(training, 'read', picture);

  function move(event: PadEvent): void {
    if (pen.current?.id !== event.pointerId) return;
    pen.current.stroke = [...pen.current.stroke, ...pointsOf(event)];
    setWet(pen.current.stroke);
  }

  function press(event: PadEvent): void {
    // A pen takes over from the palm that landed before it.
    if (event.button !== 0 || (pen.current && event.pointerType !== 'pen')) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    pen.current = { id: event.pointerId, stroke: [] };
    setProblem('');
    move(event);
  }

  function lift({ pointerId }: PadEvent): void {
    if (pen.current?.id !== pointerId) return;
    const { stroke } = pen.current;
    pen.current = null;
    setStrokes((old) => [...old, stroke]);
    setWet([]);
  }

  async function add(): Promise<void> {
    if (!picture) return setProblem('The pad is blank. Write a few words on it first.');
    setStrokes([]);
    try {
      await onAdd(picture);
      reportSuccess();
    } catch (error) {
      setStrokes((since) => [...strokes, ...since]);
      setProblem(messageOf(error));
    }
  }

  return (
    <>
      <svg
        class="writing-pad"
        role="img"
        aria-label="The pad"
        onPointerDown={press}
        onPointerMove={move}
        onLostPointerCapture={lift}
      >
        <line x1="2%" x2="98%" y1="66%" y2="66%" />
        {!picture && !wet.length && (
          <text x="50%" y="56%">
            Write a few words here
          </text>
        )}
        {/* The first point comes twice, so that a dot shows. */}
        <path
          d={[...strokes, wet].map((stroke) => (stroke.length ? `M${stroke[0]} ${stroke.join(' ')}` : '')).join('')}
        />
      </svg>
      <div class="under-pad">
        <div class="row">
          <button type="button" class="button" onClick={add}>
            Add this line
          </button>
          <button type="button" class="button" disabled={!picture} onClick={() => setStrokes(strokes.slice(0, -1))}>
            Undo
          </button>
          <button type="button" class="button" disabled={!picture} onClick={() => setStrokes([])}>
            Clear
          </button>
        </div>
        <div id="pad-reading" class={picture && answer ? '' : 'unread'}>
          <Reading reading={answer} />
        </div>
      </div>
      {problem && <Notice tone="error">{problem}</Notice>}
    </>
  );
}

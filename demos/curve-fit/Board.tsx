import type { TargetedKeyboardEvent, TargetedMouseEvent } from 'preact';
import { useState } from 'preact/hooks';
import { formatNumber, parseNumber } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { shareOf, snap, valueAt } from './axes';
import { withoutPoint, withPoint } from './drawing';
import type { Drawing, Frame } from './work';

interface Props {
  drawing: Drawing;
  onChange(drawing: Drawing): void;
}

/** A place within the axes, from 0 to 1 rightwards and upwards. */
type Spot = [number, number];

/** A click this many pixels from a point is on it. */
const REACH = 8;
const KEY_STEP = 0.02;
const MOVES: Record<string, Spot> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const inWords = (x: number, y: number) => `x = ${formatNumber(x, 15)}, y = ${formatNumber(y, 15)}`;

/** Lies over a chart, and adds and removes points. It listens only for clicks, so a swipe scrolls the page. */
export function Board({ drawing, frame, onChange, onUndo }: Props & { frame: Frame; onUndo(): void }) {
  const [cursor, setCursor] = useState<Spot>([0.5, 0.5]);
  const [said, say] = useState('');
  const pointAt = ([u, v]: Spot) => ({ x: snap(valueAt(u, frame.x), frame.x), y: snap(valueAt(v, frame.y), frame.y) });

  function add(spot: Spot): void {
    const point = pointAt(spot);
    onChange(withPoint(drawing, point));
    say(`Added ${inWords(point.x, point.y)}`);
  }

  /** Removes the nearest point within `reach` pixels, and says whether there was one. */
  function remove([u, v]: Spot, { clientWidth, clientHeight }: HTMLElement, reach: number): boolean {
    const distances = drawing.x.map((x, i) =>
      Math.hypot(clientWidth * (shareOf(x, frame.x) - u), clientHeight * (shareOf(drawing.y[i], frame.y) - v)),
    );
    const nearest = distances.indexOf(Math.min(reach, ...distances));
    if (nearest < 0) return false;
    onChange(withoutPoint(drawing, nearest));
    say(`Removed ${inWords(drawing.x[nearest], drawing.y[nearest])}`);
    return true;
  }

  function click({ currentTarget, clientX, clientY }: TargetedMouseEvent<HTMLElement>): void {
    const { left, bottom, width, height } = currentTarget.getBoundingClientRect();
    const spot: Spot = [(clientX - left) / width, (bottom - clientY) / height];
    setCursor(spot);
    if (!remove(spot, currentTarget, REACH)) add(spot);
  }

  function move(by: Spot, step: number): void {
    const spot = cursor.map((share, i) => Math.max(0, Math.min(share + by[i] * step, 1))) as Spot;
    const { x, y } = pointAt(spot);
    setCursor(spot);
    say(inWords(x, y));
  }

  function press(event: TargetedKeyboardEvent<HTMLElement>): void {
    const { key, shiftKey, currentTarget } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) {
      if (key !== 'z') return;
      onUndo();
    } else if (key in MOVES) move(MOVES[key], shiftKey ? 5 * KEY_STEP : KEY_STEP);
    else if (key === 'Enter' || key === ' ') add(cursor);
    else if (key === 'Delete' || key === 'Backspace') remove(cursor, currentTarget, Infinity);
    else return;
    event.preventDefault();
  }

  return (
    <div
      class="board"
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys
      tabIndex={0}
      aria-label="Draw points"
      aria-describedby="drawing-help"
      onClick={click}
      onKeyDown={press}
    >
      <i style={{ left: `${100 * cursor[0]}%`, bottom: `${100 * cursor[1]}%` }} />
      <span role="status">{said}</span>
    </div>
  );
}

interface FormProps {
  fields: [label: string, value?: number][];
  action: string;
  /** Gives what is wrong with the numbers, if anything is. */
  onSubmit(numbers: number[]): string | undefined;
}

function NumbersForm({ fields, action, onSubmit }: FormProps) {
  const [problem, setProblem] = useState<string>();

  function submit(form: HTMLFormElement): void {
    const numbers = [...new FormData(form).values()].map((text) => parseNumber(`${text}`));
    const [bad] = fields[numbers.indexOf(null)] ?? [];
    const fault = bad ? `“${bad}” needs a number, such as 2.5 or 1e-9.` : onSubmit(numbers as number[]);
    setProblem(fault);
    if (fault || fields[0][1] !== undefined) return;
    form.reset();
    form.querySelector('input')?.focus();
  }

  return (
    <form
      class="numbers"
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      {fields.map(([label, value]) => (
        <label key={`${label} ${value}`} class="field">
          <span>{label}</span>
          <input name={label} type="text" autocomplete="off" defaultValue={`${value ?? ''}`} />
        </label>
      ))}
      <button type="submit" class="button small">
        {action}
      </button>
      {problem && <Notice tone="error">{problem}</Notice>}
    </form>
  );
}

/** Fields for a point with exact values, and for the ends of the axes. */
export function DrawingForms({ drawing, onChange }: Props) {
  const { x, y } = drawing.frame;
  return (
    <details>
      <summary>Type a point, or set the axes</summary>
      <NumbersForm
        fields={[['New x'], ['New y']]}
        action="Add the point"
        onSubmit={([x, y]) => void onChange(withPoint(drawing, { x, y }))}
      />
      <NumbersForm
        fields={[
          ['x from', x[0]],
          ['x to', x[1]],
          ['y from', y[0]],
          ['y to', y[1]],
        ]}
        action="Set the axes"
        onSubmit={([left, right, bottom, top]) => {
          if (!(left < right && bottom < top)) return 'An axis must end above where it starts.';
          onChange({ ...drawing, frame: { x: [left, right], y: [bottom, top] } });
        }}
      />
    </details>
  );
}

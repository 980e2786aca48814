// Play, back, next and the scrubber.
import { Range } from '../ui/Range';
import type { Moment } from './timeline';

interface Props {
  moments: readonly Moment[];
  position: number;
  /** The moment in words, for a screen reader. */
  description: string;
  isPlaying: boolean;
  onMove(position: number): void;
  onToggle(): void;
}

const ICONS = {
  first: 'M3 3h2v10H3zM13 3v10L6 8z',
  back: 'M10.5 2.5L5 8l5.5 5.5l1.4-1.4L7.8 8l4.1-4.1z',
  play: 'M4 2.5v11L13.5 8z',
  pause: 'M4 3h3v10H4zM9 3h3v10H9z',
  next: 'M5.5 2.5L11 8l-5.5 5.5l-1.4-1.4L8.2 8L4.1 3.9z',
  last: 'M11 3h2v10h-2zM3 3v10l7-5z',
};

export function Stepper({ moments, position, description, isPlaying, onMove, onToggle }: Props) {
  const last = moments.length - 1;
  const turn = moments.filter(({ phase }) => phase === 'forward').length;
  // A button that became `disabled` would lose the focus, and the keys with it.
  const button = (icon: keyof typeof ICONS, label: string, key: string, to?: number) => (
    <button
      type="button"
      class={to === undefined ? 'button primary' : 'button'}
      aria-label={label}
      title={`${label} (${key})`}
      aria-disabled={to === position}
      onClick={() => (to === undefined ? onToggle() : onMove(to))}
    >
      <svg aria-hidden="true" viewBox="0 0 16 16">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
  return (
    <div class="tape-stepper">
      <div class="tape-buttons">
        {button('first', 'First step', 'Home', 0)}
        {button('back', 'Step back', '←', Math.max(position - 1, 0))}
        {isPlaying ? button('pause', 'Pause', 'Space') : button('play', 'Play', 'Space')}
        {button('next', 'Next step', '→', Math.min(position + 1, last))}
        {button('last', 'Last step', 'End', last)}
      </div>
      <div class="tape-scrubber" style={{ '--turn': `${(100 * (turn + 0.5)) / Math.max(last, 1)}%` }}>
        <Range aria-label="Step" aria-valuetext={description} min={0} max={last} value={position} onChange={onMove} />
        <div aria-hidden="true">
          <span>forward</span>
          {turn < last && <span class="tape-gradient">backward</span>}
        </div>
      </div>
      <span class="tape-count">
        {position} / {last}
      </span>
    </div>
  );
}

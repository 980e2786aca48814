// Picking a place on a figure, without taking from a finger its way to scroll the page.
import { useRef } from 'preact/hooks';

/** How far a finger goes sideways, in pixels, before it counts as dragging. */
const SLOP = 12;

/**
 * Handlers for an element with `touch-action: pan-y pinch-zoom`. A mouse picks while its button is down. A finger picks by a
 * tap or a sideways drag, but not when it lands, since it may be about to scroll: the browser then cancels its pointer.
 */
export function usePicking(pick: (event: PointerEvent) => void) {
  const finger = useRef<{ from: PointerEvent; isDragging: boolean }>(null);

  function follow(event: PointerEvent): void {
    if (event.pointerType === 'mouse') {
      if (event.buttons === 1) pick(event);
    } else if (finger.current?.from.pointerId === event.pointerId) {
      const { from } = finger.current;
      const [across, down] = [event.clientX - from.clientX, event.clientY - from.clientY].map(Math.abs);
      finger.current.isDragging ||= across > Math.max(SLOP, 2 * down);
      const isTap = event.type === 'pointerup' && Math.max(across, down) <= SLOP;
      if (finger.current.isDragging || isTap) pick(event);
    }
  }

  return {
    onPointerDown(event: PointerEvent) {
      // A second finger makes it a pinch.
      finger.current = event.isPrimary ? { from: event, isDragging: false } : null;
      follow(event);
    },
    onPointerMove: follow,
    onPointerUp(event: PointerEvent) {
      follow(event);
      finger.current = null;
    },
    onPointerCancel() {
      finger.current = null;
    },
  };
}

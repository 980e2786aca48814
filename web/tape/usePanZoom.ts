// Pan and zoom for the graph, by d3-zoom.
import { select } from 'd3-selection';
import { type ZoomTransform, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { NODE, type Point } from './layout';

const MARGIN = 14;
const LEAST_SCALE = 0.005;
/** How far a finger goes before its direction counts, in pixels. */
const SLOP = 6;

/** Keeps from d3-zoom, which would take every touch, a single finger that sets off up or down to scroll the page. */
function letScroll(element: HTMLElement): void {
  let start: Touch;
  let scrolls: boolean | undefined;
  const options = { capture: true, passive: true };
  const begin = ({ touches }: TouchEvent) => {
    [start, scrolls] = [touches[0], touches.length > 1 ? false : undefined];
  };
  const move = (event: TouchEvent) => {
    const { clientX, clientY } = event.touches[0];
    const [across, down] = [Math.abs(clientX - start.clientX), Math.abs(clientY - start.clientY)];
    if (across + down > SLOP) scrolls ??= down >= across;
    if (scrolls !== false) event.stopImmediatePropagation();
  };
  element.addEventListener('touchstart', begin, options);
  element.addEventListener('touchmove', move, options);
}

/** Give `frame` to the window's element, and `sheet` to the one that moves inside it. */
export function usePanZoom() {
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width: 0, height: 0 });

  const camera = useMemo(() => {
    const element = () => frame.current as HTMLDivElement;
    const behaviour = zoom<HTMLDivElement, unknown>()
      .scaleExtent([LEAST_SCALE, 2.5])
      .clickDistance(4)
      // A plain wheel scrolls the page. A pinch on a touchpad comes as a wheel with Ctrl.
      .filter((event) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
      .wheelDelta(({ deltaY, deltaMode }) => Math.max(-0.3, Math.min(-deltaY * (deltaMode ? 0.1 : 0.02), 0.3)))
      .on('zoom', ({ transform: { x, y, k } }: { transform: ZoomTransform }) => {
        const { style } = sheet.current as HTMLElement;
        style.transform = `translate(${x}px, ${y}px) scale(${k})`;
        // Lines and rings are thickened by this, so that they can be seen from far out.
        style.setProperty('--far', String(Math.max(1, Math.round(0.5 / k))));
      });
    return {
      attach: () => select(element()).call(behaviour).on('dblclick.zoom', null),
      zoomBy: (factor: number) => behaviour.scaleBy(select(element()), factor),
      panBy(x: number, y: number) {
        const { k } = zoomTransform(element());
        behaviour.translateBy(select(element()), x / k, y / k);
      },
      /** Centres the whole sheet, and shrinks it to fit, but not below `least`. */
      fit(size: { width: number; height: number }, least = LEAST_SCALE) {
        const { clientWidth, clientHeight } = element();
        const fitting = Math.min(
          (clientWidth - 2 * MARGIN) / size.width,
          (clientHeight - 2 * MARGIN) / size.height,
          1.1,
        );
        const k = Math.max(fitting, least);
        const centred = zoomIdentity.translate(
          (clientWidth - k * size.width) / 2,
          (clientHeight - k * size.height) / 2,
        );
        behaviour.transform(select(element()), centred.scale(k));
      },
      /** Brings a node that is out of sight towards the middle, as far as that leaves the window full. */
      reveal(centre: Point, size: { width: number; height: number }) {
        const { clientWidth, clientHeight } = element();
        const { x, y, k } = zoomTransform(element());
        const along = (offset: number, at: number, node: number, room: number, length: number) => {
          if (Math.abs(offset + k * at - room / 2) <= (room - k * node) / 2) return offset;
          const slack = room - k * length;
          return slack >= 2 * MARGIN ? slack / 2 : Math.max(slack - MARGIN, Math.min(room / 2 - k * at, MARGIN));
        };
        const moved = zoomIdentity.translate(
          along(x, centre.x, NODE.width, clientWidth, size.width),
          along(y, centre.y, NODE.height, clientHeight, size.height),
        );
        behaviour.transform(select(element()), moved.scale(k));
      },
    };
  }, []);

  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    letScroll(element);
    camera.attach();
    const observer = new ResizeObserver(() => setRoom({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return { frame, sheet, ...room, camera };
}

import type { CanvasHTMLAttributes } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { SignedImage } from '../../web/ui/SignedImage';
import { limitOf } from '../../web/ui/scale';
import type { Maps, Pixels } from './demo';
import { toImage } from './ink';

interface Props extends CanvasHTMLAttributes<HTMLCanvasElement> {
  pixels: Pixels;
  width: number;
}

/** An image as black ink, which the dark theme inverts. */
export function Picture({ pixels, width, ...attributes }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext('2d')?.putImageData(toImage(pixels, width), 0, 0), [pixels, width]);
  return <canvas ref={canvas} class="picture" width={width} height={pixels.length / width} {...attributes} />;
}

/** Matrices side by side, on one signed scale. */
export function MapGrid({ label, maps }: { label: string; maps: Maps }) {
  const { values, count, columns } = maps;
  const area = values.length / count;
  const each = useMemo(
    () => Array.from({ length: count }, (_, i) => values.subarray(i * area, (i + 1) * area)),
    [maps],
  );
  const limit = limitOf(values);
  return (
    <div class={count === 1 ? 'maps single' : 'maps'} role="img" aria-label={label}>
      {each.map((map, i) => (
        <SignedImage key={i} values={map} columns={columns} limit={limit} />
      ))}
    </div>
  );
}

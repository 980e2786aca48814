import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Size } from './demo';

/** RGB pixels. */
export function Photo({ pixels, size: { height, width } }: { pixels: Uint8Array; size: Size }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    for (let to = 0, from = 0; to < image.data.length; to++) image.data[to] = to % 4 < 3 ? pixels[from++] : 255;
    canvas.current?.getContext('2d')?.putImageData(image, 0, 0);
  }, [pixels, height, width]);
  return <canvas ref={canvas} class="photo" width={width} height={height} />;
}

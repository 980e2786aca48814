import { useLayoutEffect, useRef } from 'preact/hooks';
import { HEIGHT, type Picture } from './line';

/** A line's picture as black ink, which the dark theme inverts. */
export function Ink({ picture: { pixels, width }, label }: { picture: Picture; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(width, HEIGHT);
    for (const [i, ink] of pixels.entries()) image.data[4 * i + 3] = ink;
    canvas.current?.getContext('2d')?.putImageData(image, 0, 0);
  }, [pixels, width]);
  return <canvas ref={canvas} class="ink" width={width} height={HEIGHT} role="img" aria-label={label} />;
}

import type { CanvasHTMLAttributes } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { limitOf, signedPixels } from './scale';

interface Props extends CanvasHTMLAttributes<HTMLCanvasElement> {
  /** Row-major, and not empty. */
  values: ArrayLike<number>;
  columns: number;
  limit?: number;
  strength?: number;
}

/** A canvas with a pixel for each value, on the signed scale. Its size on the page is the caller's to style. */
export function SignedImage({ values, columns, limit, strength, ...attributes }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    canvas.current
      ?.getContext('2d')
      ?.putImageData(signedPixels(values, columns, limit ?? limitOf(values), strength), 0, 0);
  }, [values, columns, limit, strength]);
  return <canvas ref={canvas} width={columns} height={values.length / columns} {...attributes} />;
}

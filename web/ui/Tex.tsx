import katex from 'katex';
import { useLayoutEffect, useRef } from 'preact/hooks';
import 'katex/dist/katex.min.css';
import './tex.css';

/** Mathematics: `<Tex>{'x^2'}</Tex>`. A `block` stands on its own line, and scrolls if it is too wide. */
export function Tex({ children, block = false }: { children: string; block?: boolean }) {
  const target = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    // KaTeX builds nodes, not HTML, and without `trust` it makes no link and loads nothing.
    if (target.current)
      katex.render(children, target.current, { displayMode: block, throwOnError: false, strict: false, maxSize: 10 });
  }, [children, block]);
  return <span ref={target} class={block ? 'tex block' : 'tex'} tabIndex={block ? 0 : undefined} />;
}

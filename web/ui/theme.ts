// For canvases, which cannot use the theme's custom properties by themselves.
import { useEffect, useState } from 'preact/hooks';

/** The colours that tell lines apart, in the order that a plot gives them out. */
export const LINE_COLORS = ['accent', 'warm', 'good', 'violet', 'muted', 'text'] as const;
export type ThemeColor = (typeof LINE_COLORS)[number] | 'line' | 'surface' | 'edge' | 'bad';

export const themeColor = (name: ThemeColor): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const darkness = () => matchMedia('(prefers-color-scheme: dark)');

/** Whether the theme is dark. A component that asks is drawn again when that changes. */
export function useIsDark(): boolean {
  const [isDark, setIsDark] = useState(() => darkness().matches);
  useEffect(() => {
    const query = darkness();
    const update = () => setIsDark(query.matches);
    query.addEventListener('change', update);
    return () => query.removeEventListener('change', update);
  }, []);
  return isDark;
}

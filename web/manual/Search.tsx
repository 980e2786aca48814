// The search box: a combobox whose options are sections of the manual and entries of the API reference.
import sectionsUrl from 'virtual:manual-sections';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Found, finder } from './find';

type Find = (query: string) => Found;

function summarise({ hits, isNear }: Found, query: string): string {
  if (!hits.length) return `Nothing was found for “${query}”.`;
  return isNear ? `Nothing has “${query}”. These are the nearest.` : `Sections with “${query}”, the best first.`;
}

/** `top` is the relative way to manual/. */
export function Search({ top }: { top: string }) {
  const [query, setQuery] = useState('');
  const [index, setIndex] = useState<{ find?: Find; isLoading?: boolean }>({});
  const [isOpen, setOpen] = useState(false);
  const [chosen, setChosen] = useState(0);
  /** Whether Enter was pressed, and waits for the index. */
  const [isGoing, setGoing] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);

  const words = query.trim();
  const found = useMemo(() => (words ? index.find?.(words) : undefined), [words, index]);
  const isShown = isOpen && words !== '';
  const hits = isShown && found ? found.hits : [];
  const option = () => box.current?.querySelector<HTMLElement>('[aria-selected="true"]');

  async function open(): Promise<void> {
    setOpen(true);
    if (index.find || index.isLoading) return;
    setIndex({ isLoading: true });
    try {
      const download = async (url: string) => (await fetch(url)).json();
      const [sections, exports] = await Promise.all([sectionsUrl, `${top}../api/exports.json`].map(download));
      setIndex({ find: finder(sections, exports) });
    } catch {
      setIndex({});
    }
  }

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const isTyping = (event.target as Element).closest('input, [contenteditable]');
      if (event.ctrlKey || event.metaKey ? event.key !== 'k' : event.key !== '/' || isTyping) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    const onLeave = ({ target }: Event) => box.current?.contains(target as Node) || setOpen(false);
    const listening = new AbortController();
    addEventListener('keydown', onKey, listening);
    for (const type of ['pointerdown', 'focusin']) addEventListener(type, onLeave, listening);
    return () => listening.abort();
  }, []);

  useLayoutEffect(() => option()?.scrollIntoView({ block: 'nearest' }), [chosen, found]);

  useLayoutEffect(() => {
    if (!isGoing || index.isLoading) return;
    setGoing(false);
    option()?.click();
  }, [isGoing, index]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === 'Escape' && isShown) setOpen(false);
    else if (step && hits.length) setChosen((chosen + step + hits.length) % hits.length);
    else if (step || event.key === 'Enter') {
      setGoing(isShown && !step);
      open();
    } else return;
    event.preventDefault();
  }

  const waiting = index.isLoading ? 'Searching…' : 'The index could not be downloaded. Press Enter to try again.';
  return (
    <div ref={box} aria-busy={index.isLoading === true}>
      <input
        ref={input}
        type="text"
        enterKeyHint="search"
        role="combobox"
        aria-label="Search the manual"
        aria-keyshortcuts="/ Control+K"
        aria-autocomplete="list"
        aria-controls="search-hits"
        aria-expanded={hits.length > 0}
        aria-activedescendant={hits.length ? `search-hit-${chosen}` : undefined}
        placeholder="Search the manual ( / )"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={query}
        onFocus={open}
        onClick={open}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => {
          setQuery(currentTarget.value);
          setChosen(0);
          open();
        }}
      />
      <div class={isShown ? 'card found' : undefined}>
        <p role="status">{isShown && (found ? summarise(found, words) : waiting)}</p>
        <div id="search-hits" role="listbox" aria-label="Sections found" tabIndex={-1} hidden={!hits.length}>
          {hits.map(({ section: { place, page, title }, snippet }, i) => (
            <a
              key={place}
              id={`search-hit-${i}`}
              role="option"
              aria-selected={i === chosen}
              tabIndex={-1}
              href={top + place}
              onClick={() => setOpen(false)}
            >
              <strong>{title === page ? page : `${page} › ${title}`}</strong>{' '}
              {snippet.map((piece, at) => (at % 2 ? <mark>{piece}</mark> : piece))}
            </a>
          ))}
        </div>
      </div>
    </div>
  );
}

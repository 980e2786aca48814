import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../ui/format';

interface Props<T> {
  items: T[];
  /** What is searched. */
  textOf(item: T): string;
  /** An `li` with a key. */
  children(item: T): ComponentChildren;
}

const PAGE = 10;

/** A list of any length, a page at a time, with a search if it needs several. */
export function Paged<T>({ items, textOf, children }: Props<T>) {
  const [{ wanted, page }, setPlace] = useState({ wanted: '', page: 0 });
  const found = wanted ? items.filter((item) => textOf(item).toLowerCase().includes(wanted.toLowerCase())) : items;
  const pages = Math.max(1, Math.ceil(found.length / PAGE));
  const start = PAGE * (page % pages);
  const shown = found.slice(start, start + PAGE);
  const turn = (by: number) => setPlace({ wanted, page: (page + by + pages) % pages });
  return (
    <>
      {(items.length > PAGE || wanted) && (
        <div class="row">
          <input
            type="search"
            aria-label="Find"
            placeholder="Find"
            value={wanted}
            onInput={({ currentTarget }) => setPlace({ wanted: currentTarget.value, page: 0 })}
          />
          <button type="button" class="button small" disabled={pages < 2} onClick={() => turn(-1)}>
            Previous
          </button>
          <button type="button" class="button small" disabled={pages < 2} onClick={() => turn(1)}>
            Next
          </button>
          <span role="status">
            {shown.length > 0
              ? `${formatCount(start + 1)} to ${formatCount(start + shown.length)} of ${formatCount(found.length)}`
              : 'None found'}
          </span>
        </div>
      )}
      <ul>{shown.map((item) => children(item))}</ul>
    </>
  );
}

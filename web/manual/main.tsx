import { render } from 'preact';
import { type Block, Example } from './Example';
import { Search } from './Search';

const search = document.querySelector('search') as HTMLElement;
render(<Search top={search.dataset.top as string} />, search);

const blocks = Array.from(document.querySelectorAll<HTMLElement>('[data-program]'), (figure, i): Block => {
  const listing = figure.querySelector('pre') as HTMLElement;
  const original = listing.textContent as string;
  return { figure, listing, number: i + 1, original, code: original };
});

for (const [i, block] of blocks.entries()) {
  const earlier = blocks.slice(0, i).filter(({ figure }) => figure.dataset.program === block.figure.dataset.program);
  render(<Example block={block} earlier={earlier} />, block.figure.querySelector('.example') as HTMLElement);
}

// The list of pages scrolls by itself, and the page that is open may be far down it.
const sidebar = document.querySelector('.sidebar') as HTMLElement;
const current = sidebar.querySelector<HTMLElement>('[aria-current]');
if (current) sidebar.scrollTop = current.offsetTop - sidebar.clientHeight / 2;

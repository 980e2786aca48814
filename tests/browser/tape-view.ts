// Puts the view of any snapshot on a page, for tape-view.test.mjs.
import { h, render } from 'preact';
import type { Snapshot } from '../../web/tape/snapshot';
import { TapeView } from '../../web/tape/TapeView';

export function show(snapshot: Snapshot): void {
  const main = document.querySelector('main') as HTMLElement;
  main.replaceChildren();
  render(h(TapeView, { snapshot }), main);
}

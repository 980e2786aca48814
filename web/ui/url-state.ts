// A page's state in its URL, as `#v=VERSION&s=STATE`, where STATE is JSON in UTF-8 and then base64url.
// It is in the fragment, so that no server sees it.
import { type Dispatch, type StateUpdater, useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { messageOf } from './format';

const MAX_LINK_LENGTH = 2_000_000;
/** Safari throws if the URL is replaced 100 times in 30 s. So after a burst of writes, each waits for its turn. */
const [WRITE_GAP_MS, BURST] = [400, 20];
/** When the writes so far would have ended, had each waited. */
let caughtUpAt = 0;

export interface LinkFormat<T> {
  /** The version that is written, from 1. */
  version: number;
  /** Checks what a link of this or an earlier version held, which may be anything, and throws if it will not do. */
  read(stored: unknown, version: number): T;
}

/** The fragment, with its `#`, that holds a state. */
export function encodeState<T>({ version }: LinkFormat<T>, state: T): string {
  const bytes = Array.from(new TextEncoder().encode(JSON.stringify(state)), (byte) => String.fromCharCode(byte));
  return `#v=${version}&s=${btoa(bytes.join('')).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}`;
}

/** The state in a fragment, or `null` if it holds none. Throws a message for the reader if it cannot be opened. */
export function decodeState<T>(format: LinkFormat<T>, fragment: string): T | null {
  if (!fragment.startsWith('#v=')) return null;
  if (fragment.length > MAX_LINK_LENGTH) throw new Error('This link is too long to open.');
  const fields = new URLSearchParams(fragment.slice(1));
  const version = Number(fields.get('v'));
  if (version > format.version) {
    throw new Error(
      `This link is of version ${version}, from a newer Wengert. This page reads up to version ${format.version}.`,
    );
  }
  let stored: unknown;
  try {
    if (!Number.isInteger(version) || version < 1) throw new RangeError('No such version');
    // A link that ends a sentence is often copied with the punctuation.
    const encoded = (fields.get('s') ?? '').replace(/[.,;:!?)\]>'"]{1,4}$/, '');
    const text = atob(encoded.replaceAll('-', '+').replaceAll('_', '/'));
    stored = JSON.parse(new TextDecoder().decode(Uint8Array.from(text, (character) => character.charCodeAt(0))));
  } catch (cause) {
    throw new Error('This link is damaged. It may have been cut short when it was copied.', { cause });
  }
  return format.read(stored, version);
}

/**
 * `useState`, kept in the URL. The third result says why the page's link could not be opened, if it could not. The URL
 * is left as it came until the state is changed.
 */
export function useUrlState<T>(format: LinkFormat<T>, initial: T): [T, Dispatch<StateUpdater<T>>, string | null] {
  function open(): { state: T; problem: string | null; isChanged?: true } {
    try {
      return { state: decodeState(format, location.hash) ?? initial, problem: null };
    } catch (error) {
      return { state: initial, problem: messageOf(error) };
    }
  }
  const [current, setCurrent] = useState(open);

  useEffect(() => {
    const reopen = () => (location.hash === '' || location.hash.startsWith('#v=')) && setCurrent(open());
    addEventListener('hashchange', reopen);
    return () => removeEventListener('hashchange', reopen);
  }, []);

  useLayoutEffect(() => {
    if (!current.isChanged) return;
    const wait = caughtUpAt - BURST * WRITE_GAP_MS - performance.now();
    const timer = setTimeout(write, wait);
    // A click may follow a link, and Back must then find the last edit.
    addEventListener('click', write, true);
    function cancel(): void {
      clearTimeout(timer);
      removeEventListener('click', write, true);
    }
    function write(): void {
      cancel();
      const fragment = encodeState(format, current.state);
      if (fragment === location.hash) return;
      caughtUpAt = Math.max(caughtUpAt, performance.now()) + WRITE_GAP_MS;
      history.replaceState(null, '', fragment);
    }
    if (wait <= 0) write();
    return cancel;
  }, [current]);

  const setState = (update: StateUpdater<T>) =>
    setCurrent(({ state }) => ({
      state: update instanceof Function ? update(state) : update,
      problem: null,
      isChanged: true,
    }));
  return [current.state, setState, current.problem];
}

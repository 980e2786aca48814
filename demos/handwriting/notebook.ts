// The visitor's lines in IndexedDB. They are apart from the run, and each has a record to itself, so that neither a new
// run nor a second tab can cost them a line. Every later release must open the record (docs/contributing/demos.md).
import { createStore, entries } from 'idb-keyval';
import { useEffect, useRef, useState } from 'preact/hooks';
import { counted } from '../../web/files/problem';
import { explain, transact } from '../../web/training/database';
import { HEIGHT, type Line } from './line';

const VERSION = 1;

export interface Entry extends Line {
  /** Its key, which sorts by the time of writing. */
  id: string;
}

type Change = (lines: IDBObjectStore) => unknown;

const store = createStore('wengert-handwriting', 'lines');
let lastTime = 0;

export function newId(): string {
  lastTime = Math.max(lastTime + 1, Date.now());
  return `${lastTime}-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
}

function isSound(record: Partial<Line & { version: number }> | null): boolean {
  const { version, text, picture } = record ?? {};
  const hasPixels = picture?.pixels instanceof Uint8Array && picture.width > 0;
  return (
    version === VERSION && typeof text === 'string' && hasPixels && picture.pixels.length === picture.width * HEIGHT
  );
}

/** The lines, which are `null` until they have been read, and why any might be missing after a reload. */
export function useNotebook() {
  const [lines, setLines] = useState<Entry[] | null>(null);
  const [warning, setWarning] = useState<string | null>(null);

  /** The changes that could not be stored, by line. Each later write tries them again. */
  const unstored = useRef(new Map<string, Change>()).current;
  const [failure, setFailure] = useState<string | null>(null);

  async function read(): Promise<Entry[]> {
    const records = await entries<string, Line>(store);
    const sound = records.filter(([, record]) => isSound(record));
    const others = counted(records.length - sound.length, 'stored line');
    if (sound.length < records.length)
      setWarning(`${others} could not be opened: damaged, or from a newer release of this page.`);
    return sound.map(([id, { picture, text, isHeldOut }]) => ({ id, picture, text, isHeldOut }));
  }

  async function write(id: string, change: Change): Promise<void> {
    const changes = [...unstored.set(id, change)];
    try {
      await transact(store, 'readwrite', (lines) => changes.map(([, change]) => change(lines)));
      for (const [id, change] of changes) if (unstored.get(id) === change) unstored.delete(id);
      setFailure(null);
    } catch (error) {
      setFailure(`A change to your lines will not survive a reload. ${explain(error)}`);
    }
  }

  // Without storage there are no stored lines. The first write says why.
  useEffect(() => void read().then(setLines, () => setLines([])), []);

  return {
    lines,
    warning: failure ?? warning,
    /** Adds a line, or replaces the one with its id. */
    put(entry: Entry): Promise<void> {
      const { id, ...line } = entry;
      setLines((old) =>
        [...(old ?? []).filter((other) => other.id !== id), entry].sort((a, b) => (a.id < b.id ? -1 : 1)),
      );
      return write(id, (lines) => lines.put({ version: VERSION, ...line }, id));
    },
    remove({ id }: Entry): Promise<void> {
      setLines((old) => (old ?? []).filter((other) => other.id !== id));
      return write(id, (lines) => lines.delete(id));
    },
  };
}

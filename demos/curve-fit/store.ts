// The visitor's work in IndexedDB. docs/curve-fit.md describes the record, which every later release must open.
import { createStore, promisifyRequest } from 'idb-keyval';
import { explain, transact } from '../../web/training/database';
import type { Work } from './work';

const VERSION = 1;

/** Why the work on the page is not stored. */
export type Obstacle = { kind: 'newer' | 'damaged' | 'otherTab' } | { kind: 'failed'; why: string };

interface Head extends Omit<Work, 'data'> {
  version: number;
  /** Counts the writes, so that a tab can tell whether another has written since it read. */
  revision: number;
}

const isString = (value: unknown) => typeof value === 'string';
const isListOf = (value: unknown, isItem: (item: unknown) => boolean, length?: number) =>
  Array.isArray(value) && value.every(isItem) && value.length === (length ?? value.length);

function isWhole({ version, revision, formula, variable = '', starts }: Head, data?: Work['data']): boolean {
  const hasData =
    data?.kind === 'file'
      ? data.bytes instanceof Uint8Array &&
        data.options instanceof Object &&
        [data.name, data.x, data.y].every(isString)
      : data?.kind === 'drawing' &&
        isListOf(data.x, Number.isFinite) &&
        isListOf(data.y, Number.isFinite, data.x.length) &&
        [data.frame?.x, data.frame?.y].every((range) => isListOf(range, Number.isFinite, 2));
  const hasStarts = isListOf(starts, (start) => isListOf(start, isString, 2));
  return (
    version === VERSION && Number.isInteger(revision) && [formula, variable].every(isString) && hasStarts && hasData
  );
}

export class WorkStore {
  readonly #store = createStore('wengert-curve-fit', 'work');
  /** What this tab last read or wrote. */
  #known: { revision: number; data: Work['data'] } | undefined;
  #isDamaged = false;
  #writing: Promise<unknown> = Promise.resolve();

  async read(): Promise<{ work?: Work; obstacle?: Obstacle }> {
    try {
      const [head, data]: [Head?, Work['data']?] = await transact(this.#store, 'readonly', (objects) =>
        Promise.all([promisifyRequest(objects.get('head')), promisifyRequest(objects.get('data'))]),
      );
      if (!head) return {};
      if (head.version > VERSION) return { obstacle: { kind: 'newer' } };
      this.#isDamaged = !isWhole(head, data);
      if (this.#isDamaged || !data) return { obstacle: { kind: 'damaged' } };
      this.#known = { revision: head.revision, data };
      return { work: { formula: head.formula, variable: head.variable, starts: head.starts, data } };
    } catch (error) {
      return { obstacle: { kind: 'failed', why: explain(error) } };
    }
  }

  /** Stores the work, unless that would replace what this tab has not seen and `mayReplace` does not allow it. */
  write(work: Work, mayReplace = false): Promise<Obstacle | undefined> {
    const written = this.#writing
      .then(() => this.#write(work, mayReplace))
      .catch((error): Obstacle => ({ kind: 'failed', why: explain(error) }));
    this.#writing = written;
    return written;
  }

  async #write({ data, ...rest }: Work, mayReplace: boolean): Promise<Obstacle | undefined> {
    const outcome = await transact(this.#store, 'readwrite', async (objects): Promise<Obstacle | number> => {
      const head: Head | undefined = await promisifyRequest(objects.get('head'));
      if (head && head.version > VERSION) return { kind: 'newer' };
      const isKnown = this.#known !== undefined && head?.revision === this.#known.revision;
      if (head && !isKnown && !mayReplace) return { kind: this.#isDamaged ? 'damaged' : 'otherTab' };
      const revision = head && Number.isInteger(head.revision) ? head.revision + 1 : 1;
      objects.put({ version: VERSION, revision, ...rest } satisfies Head, 'head');
      // A file is large, and is not written again for each key that is pressed in the formula.
      if (!isKnown || data !== this.#known?.data) objects.put(data, 'data');
      return revision;
    });
    if (typeof outcome !== 'number') return outcome;
    this.#known = { revision: outcome, data };
    this.#isDamaged = false;
  }
}

// A demo's runs in IndexedDB, and the one rule about them: only `discard` deletes what the visitor trained or brought.
// The main record is the one that a visit opens. The others are kept beside it.
import { createStore, promisifyRequest } from 'idb-keyval';
import { fromStorable, toStorable } from './blobs';
import { keysUnder, transact } from './database';
import type { Demo } from './demo';
import {
  type Checkpoint,
  type Entry,
  entryOf,
  isPrecious,
  type Label,
  newId,
  type RunRecord,
  type Upload,
  VERSION,
} from './record';

/** The visitor's data, which may be large. It is stored apart from the records, once, under its `id`. */
export interface Own<D extends Demo> {
  id: string;
  data: D['own'];
}

export interface StoredRun<D extends Demo> {
  /** Tells a later state of one run, which takes its record's place, from another run. It is not stored. */
  id: string;
  settings: D['settings'];
  own: Own<D> | null;
  checkpoint: Checkpoint;
}

/** The stored runs other than the one on the page. */
export interface Kept {
  /** The latest first. */
  runs: Entry[];
  /** The main one among them, if the run on the page may not take its place. */
  main?: Entry;
}

export interface Writing {
  /** The visitor wants this run for the main one. */
  claims?: boolean;
  /** The visitor wants the data gone that the last run had and this one lacks. */
  forgets?: boolean;
}

/** A record as this tab last read or wrote it, and the run that it holds, if that could be opened. */
interface Held extends Entry {
  runId?: string;
}

const isSame = (a: Entry, b?: Entry) => a.key === b?.key && a.revision === b.revision;
const isNewer = (entry?: Entry) => (entry?.version ?? 0) > VERSION;

export class RunStore<D extends Demo> {
  readonly #name: string;
  readonly #label: (settings: D['settings'], own: D['own'] | null) => Label;
  readonly #store = createStore('wengert-demos', 'runs');
  #held?: Held;
  #entries: Entry[] = [];
  #defers = false;

  constructor(name: string, label: (settings: D['settings'], own: D['own'] | null) => Label) {
    this.#name = name;
    this.#label = label;
  }

  /** Whether the run that was last opened or written has the main record. */
  get holdsMain(): boolean {
    return this.#held?.key === this.#name;
  }

  /** What was stored besides this run, when the store last looked. */
  keptBeside(runId?: string): Kept {
    const isPresent = (entry: Entry) => runId !== undefined && this.#held?.runId === runId && isSame(entry, this.#held);
    const runs = this.#entries.filter((entry) => !isPresent(entry));
    const main = runs.find((entry) => entry.key === this.#name && !this.#mayReplace(entry));
    // An untrained main record that is about to be replaced is not worth a mention.
    const listed = runs.filter((entry) => entry.key !== this.#name || entry === main || isPrecious(entry));
    return { runs: listed.sort((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0)), main };
  }

  async refresh(): Promise<void> {
    // Without storage there are no stored runs. The first write says why.
    this.#entries = await transact(this.#store, 'readonly', (runs) => this.#survey(runs)).catch(() => []);
  }

  /**
   * Gives a stored run to `use`, by default the main one, if there is such a run. Once `use` has taken it, its later
   * states go to its record. Data that is `loaded` is not read again. The first release did not note an upload, so
   * `use` is told if an untrained record may hide one, and gives the run's upload.
   */
  async open(
    use: (run: StoredRun<D>, mayHideUpload: boolean) => Promise<Upload | undefined>,
    key = this.#name,
    loaded?: Own<D> | null,
  ): Promise<void> {
    const record = await this.#get<RunRecord>(key).catch(() => undefined);
    if (record === undefined) return;
    const held: Held = entryOf(key, record);
    // A first record that does not open is moved aside like any other, so that the next run can be the main one.
    if (!this.#held?.runId && key === this.#name) this.#held = held;
    if (isNewer(held)) throw new Error(`It has version ${held.version}, from a newer release of this page`);
    const { version, settings, ownId, training, history, seconds, loss, upload } = await fromStorable(record ?? {});
    const curves = [history?.training, history?.heldOut];
    if (version !== VERSION || !curves.every((curve) => Array.isArray(curve?.points))) throw new Error('It is damaged');
    const own = ownId === null ? null : ownId === loaded?.id ? loaded : await this.#readOwn(ownId);
    const id = newId();
    const checkpoint = { training, history, seconds, loss, upload };
    const found = await use({ id, settings, own, checkpoint }, held.step === 0 && record.revision === undefined);
    this.#held = { ...held, ...this.#label(settings, own?.data ?? null), upload: found, runId: id };
    this.#defers = false;
  }

  /** The next run was not of the visitor's making, so it leaves a main record that is precious where it is. */
  defer(): void {
    this.#defers = true;
  }

  /** One transaction, so that a full disk or a second tab never leaves a record without its data. */
  async write({ id, settings, own, checkpoint }: StoredRun<D>, writing: Writing = {}): Promise<void> {
    const stamps = { version: VERSION, revision: newId(), savedAt: Date.now(), ownId: own?.id ?? null };
    const record = { ...stamps, ...this.#label(settings, own?.data ?? null), settings, ...checkpoint };
    const { key, entries } = await transact(this.#store, 'readwrite', async (runs) => {
      const place = await this.#makeRoom(runs, id, entryOf('', record), writing);
      if (!place.key) return place;
      runs.put(toStorable(record), place.key);
      if (own && !(await promisifyRequest(runs.count(this.#ownKey(own.id)))))
        runs.put(toStorable(own.data), this.#ownKey(own.id));
      return place;
    });
    this.#entries = entries;
    if (!key) return;
    this.#held = { ...entryOf(key, record), runId: id };
    this.#entries.push(this.#held);
    this.#defers &&= key !== this.#name;
  }

  /** Deletes runs, and the data that only they have. One that has changed since it was listed stays. */
  async discard(listed: Entry[]): Promise<void> {
    this.#entries = await transact(this.#store, 'readwrite', async (runs) => {
      const entries = await this.#survey(runs);
      const staying = entries.filter((entry) => !listed.some((other) => isSame(entry, other)));
      for (const entry of entries) if (!staying.includes(entry)) this.#delete(runs, entry, staying);
      return staying;
    });
  }

  /** Finds the key for a run's next record, if it needs one, and gives the entries that will stand beside it. */
  async #makeRoom(runs: IDBObjectStore, runId: string, next: Entry, { claims, forgets }: Writing) {
    const before = await this.#survey(runs);
    const main = before.find(({ key }) => key === this.#name);
    if (isNewer(main)) throw new Error('A run from a newer release of this page is stored in its place');
    const takesMain = claims || !main || this.#mayReplace(main);
    const held = before.find((entry) => isSame(entry, this.#held));
    const dataOf = (entries: Entry[]) => entries.flatMap(({ brought = [] }) => brought);
    // Two records may go: an earlier state of this very run, and the one that it follows, if nothing is lost with that.
    const outdated = this.#held?.runId === runId ? held : undefined;
    const rest = before.filter((entry) => entry !== outdated);
    const isLeft = (entry: Entry) => (entry === main ? takesMain : entry === held);
    const isSpare = (entry: Entry) =>
      !isPrecious(entry, dataOf(forgets ? [entry] : [next, ...rest.filter((other) => other !== entry)]));
    const spare = rest.find((entry) => isLeft(entry) && isSpare(entry));
    const staying = rest.filter((entry) => entry !== spare);

    for (const entry of before) if (!staying.includes(entry)) this.#delete(runs, entry, [next, ...staying]);
    if (!takesMain) {
      const needsRecord = outdated || isPrecious(next, dataOf(staying));
      return { key: needsRecord ? this.#keptKey(newId()) : undefined, entries: staying };
    }
    if (main && staying.includes(main)) {
      const record = await promisifyRequest(runs.get(main.key));
      main.key = this.#keptKey(newId());
      const { title, brought, upload } = main;
      runs.put(brought ? { ...record, title, brought, ...(upload && { upload }) } : record, main.key);
    }
    return { key: this.#name, entries: staying };
  }

  /** Not if another tab wrote the main record, nor for a link's run if there is anything to lose. */
  #mayReplace(main: Entry): boolean {
    return isSame(main, this.#held) && !(this.#defers && isPrecious(main));
  }

  #delete(runs: IDBObjectStore, { key, ownId }: Entry, staying: Entry[]): void {
    runs.delete(key);
    if (ownId && !staying.some((entry) => entry.ownId === ownId)) runs.delete(this.#ownKey(ownId));
  }

  /** Records may be large, so they are read one at a time, and a kept one only once: each write gives it a new key. */
  async #survey(runs: IDBObjectStore): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const key of [this.#name, ...(await keysUnder(runs, this.#keptKey('')))]) {
      const known = key === this.#name ? undefined : this.#entries.find((entry) => entry.key === key);
      const record = known ?? (await promisifyRequest(runs.get(key)));
      if (record === undefined) continue;
      const entry = known ?? entryOf(key, record);
      // A record without a label has one here if this tab has opened it.
      entries.push(isSame(entry, this.#held) ? { ...entry, ...this.#held } : entry);
    }
    return entries;
  }

  #get<T>(key: string): Promise<T | undefined> {
    return transact(this.#store, 'readonly', (runs) => promisifyRequest(runs.get(key)));
  }

  async #readOwn(id: string): Promise<Own<D>> {
    const data = await this.#get(this.#ownKey(id)).then(fromStorable);
    if (data === undefined) throw new Error('Its data is missing');
    return { id, data };
  }

  #keptKey(id: string): string {
    return `${this.#name}/kept/${id}`;
  }

  #ownKey(id: string): string {
    return `${this.#name}/own/${id}`;
  }
}

// A demo's run in IndexedDB. docs/demos.md describes the record, which every later release must open.
import { createStore, get, promisifyRequest } from 'idb-keyval';
import { fromStorable, toStorable } from './blobs';
import type { Demo } from './demo';
import type { History } from './history';

const VERSION = 1;

/** How far a run has come. */
export interface Checkpoint {
  /** From `wg.io.saveTraining`: the weights, the optimizer's state and the step. */
  training: Uint8Array;
  history: History;
  seconds: number;
  loss: number | null;
}

/** The visitor's data, which may be large. It is stored apart from the record, once, under its `id`. */
export interface Own<D extends Demo> {
  id: string;
  data: D['own'];
}

export interface StoredRun<D extends Demo> {
  settings: D['settings'];
  own: Own<D> | null;
  checkpoint: Checkpoint;
}

export class RunStore<D extends Demo> {
  readonly #name: string;
  readonly #store = createStore('wengert-demos', 'runs');
  #holdsNewerRun = false;

  constructor(name: string) {
    this.#name = name;
  }

  async read(): Promise<StoredRun<D> | undefined> {
    let record: (Checkpoint & { version: number; settings: D['settings']; ownId: string | null }) | undefined;
    try {
      record = await get(this.#name, this.#store);
    } catch {
      // Without storage there is no stored run. The first write says why.
    }
    if (!record) return undefined;
    this.#holdsNewerRun = record.version > VERSION;
    if (this.#holdsNewerRun) throw new Error(`It has version ${record.version}, from a newer release of this page`);
    const { version, settings, ownId, ...checkpoint } = await fromStorable(record);
    const curves = [checkpoint.history?.training, checkpoint.history?.heldOut];
    if (version !== VERSION || !curves.every((curve) => Array.isArray(curve?.points))) throw new Error('It is damaged');
    if (ownId === null) return { settings, own: null, checkpoint };
    const data = await get(this.#ownKey(ownId), this.#store).then(fromStorable);
    if (data === undefined) throw new Error('Its data is missing');
    return { settings, own: { id: ownId, data }, checkpoint };
  }

  /** One transaction, so that a full disk or a second tab never leaves a record without its data. */
  async write({ settings, own, checkpoint }: StoredRun<D>): Promise<void> {
    if (this.#holdsNewerRun) throw new Error('A run from a newer release of this page is stored in its place');
    await this.#store('readwrite', (runs) => {
      runs.put(toStorable({ version: VERSION, settings, ownId: own?.id ?? null, ...checkpoint }), this.#name);
      const ownKey = own && this.#ownKey(own.id);
      const stored = runs.getAllKeys(IDBKeyRange.bound(this.#ownKey(''), this.#ownKey('\uffff')));
      stored.onsuccess = () => {
        for (const key of stored.result) if (key !== ownKey) runs.delete(key);
        if (ownKey && !stored.result.includes(ownKey)) runs.put(toStorable(own.data), ownKey);
      };
      return promisifyRequest(runs.transaction);
    });
  }

  #ownKey(id: string): string {
    return `${this.#name}/own/${id}`;
  }
}

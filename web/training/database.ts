// IndexedDB's transactions as promises, with errors in a visitor's words.
import { promisifyRequest, type UseStore } from 'idb-keyval';
import { messageOf } from '../ui/format';

export const FULL = 'The storage is full.';

/** Browsers differ in what they give for one failure, and may give nothing. */
export function explain(error: unknown): string {
  const { name = '', message } = (error ?? {}) as Partial<Error>;
  if (/quota/i.test(name)) return FULL;
  return message ? messageOf(message) : 'The browser would not store it. Its storage may be full, or turned off.';
}

/** Does all of some work or none of it, with no other tab between its steps. It may await only `promisifyRequest`. */
export async function transact<T>(
  store: UseStore,
  mode: IDBTransactionMode,
  work: (objects: IDBObjectStore) => T | Promise<T>,
): Promise<T> {
  return store(mode, (objects) => {
    const { transaction } = objects;
    const result = (async () => work(objects))();
    return new Promise<T>((resolve, reject) => {
      transaction.oncomplete = () => resolve(result);
      // Not `onerror`, at which Firefox has yet to set the transaction's error.
      transaction.onabort = () => reject(transaction.error);
      result
        .catch((error) => {
          reject(transaction.error ?? error);
          transaction.abort();
        })
        .catch(() => {}); // it was over already
    });
  });
}

/** The keys that begin with a prefix. */
export const keysUnder = (objects: IDBObjectStore, prefix: string) =>
  promisifyRequest(objects.getAllKeys(IDBKeyRange.bound(prefix, `${prefix}\uffff`))) as Promise<string[]>;

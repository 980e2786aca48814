// The page's half of reading a file.
import type { Opened } from './sheet';
import type { Upload } from './work';

type File = Pick<Upload, 'bytes' | 'options'>;

// It starts with the page, so that a file can be opened offline.
const reader = new Worker(new URL('./reader.ts', import.meta.url), { type: 'module' });
const failure = new Promise<Opened>((resolve) => {
  reader.onerror = (event) => {
    event.preventDefault();
    resolve({ problem: 'The reader of tables stopped, or could not be loaded. Reload the page.', review: null });
  };
});

/** By the options, which are another object for each file and each way to read it. */
const readings = new WeakMap<File['options'], Promise<Opened>>();

export function open({ bytes, options }: File): Promise<Opened> {
  const reading =
    readings.get(options) ??
    new Promise<Opened>((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => resolve(data);
      reader.postMessage({ bytes, options }, [port2]);
    });
  readings.set(options, reading);
  return Promise.race([reading, failure]);
}

/** A download that has brought nothing for this long is given up. */
const STALL_MS = 30_000;

/** A file of the site did not arrive. That says nothing of a stored run, and another try may work. */
export class DownloadFailure extends Error {}

export interface DownloadOptions {
  /** The file's size, which a host need not state. Anything else in its place, such as an error page, is refused. */
  size?: number;
  /** Gets the number of bytes so far. */
  onProgress?(bytes: number): void;
}

/** A file that ships with the site. */
export async function download(url: string, { size, onProgress }: DownloadOptions = {}) {
  const name = url.slice(url.lastIndexOf('/') + 1);
  const stalled = new AbortController();
  async function receive<T>(part: Promise<T>): Promise<T> {
    const timer = setTimeout(() => stalled.abort(), STALL_MS);
    try {
      return await part;
    } catch (cause) {
      throw new DownloadFailure(`${name} could not be downloaded.`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }

  const { ok, status, body } = await receive(fetch(url, { signal: stalled.signal }));
  if (!ok || !body) throw new DownloadFailure(`The server answered ${status} for ${name}.`);
  const [reader, chunks] = [body.getReader(), [] as Uint8Array<ArrayBuffer>[]];
  let received = 0;
  for (let part = await receive(reader.read()); !part.done; part = await receive(reader.read())) {
    chunks.push(part.value);
    received += part.value.length;
    onProgress?.(received);
  }
  if (received !== (size ?? received)) throw new DownloadFailure(`${name} did not arrive whole.`);
  return { name, bytes: new Uint8Array(await new Blob(chunks).arrayBuffer()) };
}

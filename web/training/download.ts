/** A file that ships with the site. */
export async function download(url: string): Promise<{ name: string; bytes: Uint8Array<ArrayBuffer> }> {
  const name = url.slice(url.lastIndexOf('/') + 1);
  const response = await fetch(url).catch((cause) => {
    throw new Error(`${name} could not be downloaded.`, { cause });
  });
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${name}.`);
  return { name, bytes: new Uint8Array(await response.arrayBuffer()) };
}

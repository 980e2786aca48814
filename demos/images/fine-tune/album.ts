// Reads a visitor's pictures, and keeps them small enough to store.
import { counted, FileProblem, quote } from '../../../web/files/problem';
import { formatBytes, messageOf } from '../../../web/ui/format';
import type { Album } from './demo';
import { checkCount, classesOf, isHidden, listClasses } from './folders';
import { draw } from './pixels';

export interface FolderFile {
  /** From the chosen folder on, with slashes. */
  path: string;
  file: File;
}

export const MAX_PICTURE_BYTES = 30e6;
const MAX_MEGAPIXELS = 64;
/** A picture with a longer side is shrunk to this. One that is smaller is kept as it came, unless its file is large. */
const KEPT = { side: 640, bytes: 250e3 };
const NAMED_FILES = 3;

/** The browser reads no more than the header for this, so a small file of a vast picture does no harm. */
function countPixels(file: Blob): Promise<number> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  return new Promise<number>((resolve) => {
    image.onload = image.onerror = () => resolve(image.naturalWidth * image.naturalHeight);
  }).finally(() => URL.revokeObjectURL(image.src));
}

/** The bytes to keep of a picture. */
export async function readPicture(file: Blob): Promise<Uint8Array<ArrayBuffer>> {
  if (file.size > MAX_PICTURE_BYTES) throw new FileProblem(`Over ${formatBytes(MAX_PICTURE_BYTES)}`);
  if ((await countPixels(file)) > MAX_MEGAPIXELS * 1e6) throw new FileProblem(`Over ${MAX_MEGAPIXELS} megapixels`);
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new FileProblem('Not a picture that this browser can read');
  });
  try {
    const shrink = Math.min(1, KEPT.side / Math.max(bitmap.height, bitmap.width));
    const [height, width] = [bitmap.height, bitmap.width].map((side) => Math.ceil(side * shrink));
    const isSmall = shrink === 1 && file.size <= KEPT.bytes;
    const encode = () => draw(bitmap, { height, width }).canvas.convertToBlob({ type: 'image/jpeg', quality: 0.92 });
    return new Uint8Array(await (isSmall ? file : await encode()).arrayBuffer());
  } finally {
    bitmap.close();
  }
}

/** A sentence for each reason that files were left out. */
const describe = (omitted: Map<string, string[]>) =>
  Array.from(omitted, ([why, paths]) => {
    const names = paths.slice(0, NAMED_FILES).map((path) => quote(path.split('/').slice(-2).join('/')));
    const more = paths.length > NAMED_FILES ? ' and others' : '';
    return `${why}, so left out: ${counted(paths.length, 'file')}, ${names.join(', ')}${more}.`;
  });

/** Gives the album, and what was left out of it. `tell` hears the share of the files that has been read. */
export async function readAlbum(all: FolderFile[], tell: (share: number) => void) {
  const files = all.filter(({ path }) => !isHidden(path)).sort((a, b) => (a.path < b.path ? -1 : 1));
  checkCount(files.length);
  const omitted = new Map<string, string[]>();
  const omit = (why: string, path: string) => omitted.set(why, [...(omitted.get(why) ?? []), path]);
  const read: { name: string; bytes: Uint8Array<ArrayBuffer> }[] = [];
  for (const [i, { path, file }] of files.entries()) {
    tell(i / files.length);
    try {
      read.push({ name: path, bytes: await readPicture(file) });
    } catch (error) {
      omit(error instanceof FileProblem ? error.message : 'Unreadable', path);
    }
  }
  const found = classesOf(read.map(({ name }) => name));
  for (const [i, { name }] of read.entries()) if (found[i] === undefined) omit('In no class’s folder', name);
  try {
    const classes = listClasses(found.filter((name) => name !== undefined));
    const labelled = read.map((picture, i) => ({ ...picture, label: classes.indexOf(found[i] as string) }));
    const album: Album = { classes, pictures: labelled.filter(({ label }) => label >= 0) };
    return { album, leftOut: describe(omitted) };
  } catch (error) {
    throw new FileProblem([messageOf(error), ...describe(omitted)].join(' '));
  }
}

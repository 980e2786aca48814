// The classes that a tree of folders stands for.
import { counted, FileProblem, quote } from '../../../web/files/problem';
import { formatCount } from '../../../web/ui/format';

export const MAX_FILES = 4000;
const MAX_CLASSES = 100;
const SPLIT = /^(train(ing)?|test(ing)?|val(id|idation)?)$/i;
const LAYOUT = 'Choose a folder that holds a folder of pictures for each class.';

/** Such as .DS_Store, and what else a system leaves in a folder unasked. */
export const isHidden = (path: string) => /\/(\.|(__MACOSX|Thumbs\.db|desktop\.ini)(\/|$))/i.test(path);

export function checkCount(files: number): void {
  if (files > MAX_FILES) throw new FileProblem(`There are too many files: the limit is ${formatCount(MAX_FILES)}.`);
}

/**
 * The class of each path: its folder, at the first depth where there are several. Folders such as `train` and `val`
 * are looked through. A file above that depth has none.
 */
export function classesOf(paths: string[]): (string | undefined)[] {
  const folders = paths.map((path) => path.normalize().split('/').slice(0, -1));
  const deepest = Math.max(0, ...folders.map(({ length }) => length));
  let depth = 0;
  for (; depth < deepest - 1; depth++) {
    const names = new Set(folders.flatMap((folder) => folder[depth] ?? []));
    if (names.size > 1 && ![...names].every((name) => SPLIT.test(name))) break;
  }
  return folders.map((folder) => folder[depth]);
}

/** The classes in order, from the class of each picture. Throws unless they can be trained and scored. */
export function listClasses(ofPictures: string[]): string[] {
  const classes = [...new Set(ofPictures)].sort();
  if (classes.length === 0) throw new FileProblem(`There are no pictures in folders. ${LAYOUT}`);
  if (classes.length === 1) throw new FileProblem(`There is only one class, ${quote(classes[0])}. ${LAYOUT}`);
  if (classes.length > MAX_CLASSES)
    throw new FileProblem(`There are ${counted(classes.length, 'folder')}, and the limit is ${MAX_CLASSES} classes.`);
  const lone = classes.filter((name) => ofPictures.indexOf(name) === ofPictures.lastIndexOf(name));
  if (lone.length) {
    const names = lone.slice(0, 5).map(quote).join(', ');
    throw new FileProblem(`There is only one picture of ${names}. A class needs one to train on and one to hold out.`);
  }
  return classes;
}

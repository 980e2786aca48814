import { useState } from 'preact/hooks';
import { formatPercent } from '../../../web/training/Figures';
import { formatCount, messageOf } from '../../../web/ui/format';
import { Notice } from '../../../web/ui/Notice';
import { reportSuccess, useProblem } from '../../../web/ui/problem';
import { type FolderFile, readAlbum } from './album';
import type { Album } from './demo';
import { checkCount, isHidden, MAX_FILES } from './folders';

const LABEL = 'Choose a folder of pictures';

/** The files in what was dropped. It gives up as soon as there are too many. */
async function walk(entries: FileSystemEntry[], found: FolderFile[] = []): Promise<FolderFile[]> {
  for (const entry of entries) {
    const path = entry.fullPath.slice(1);
    if (isHidden(path)) continue;
    if (entry.isFile) {
      const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
      checkCount(found.push({ path, file }));
    } else {
      const reader = (entry as FileSystemDirectoryEntry).createReader();
      const next = () => new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
      for (let some = await next(); some.length; some = await next()) await walk(some, found);
    }
  }
  return found;
}

/** A button and a drop zone for a folder with a folder for each class, or for the classes' folders themselves. */
export function FolderPicker({ onAlbum }: { onAlbum(album: Album): void }) {
  const [isOver, setOver] = useState(false);
  const [share, setShare] = useState<number | null>(null);
  const [problem, setProblem] = useProblem();
  const [leftOut, setLeftOut] = useState<string[]>([]);

  async function take(list: () => FolderFile[] | Promise<FolderFile[]>): Promise<void> {
    if (share !== null) return;
    setProblem('');
    setShare(0);
    try {
      const read = await readAlbum(await list(), setShare);
      setLeftOut(read.leftOut);
      onAlbum(read.album);
      reportSuccess();
    } catch (error) {
      setProblem(messageOf(error));
    } finally {
      setShare(null);
    }
  }

  return (
    <div class="file-picker">
      <label
        class={isOver ? 'drop-zone over' : 'drop-zone'}
        aria-busy={share !== null}
        onDragOver={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
          take(() => walk(entries));
        }}
      >
        <input
          type="file"
          aria-label={LABEL}
          {...{ webkitdirectory: true }}
          onChange={({ currentTarget: input }) => {
            const files = [...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath, file }));
            take(() => files);
            input.value = ''; // so that the same folder, mended, can be chosen again
          }}
        />
        <span class="button">{share === null ? LABEL : `Reading… ${formatPercent(share, 0)}`}</span>
        <span class="drop-hint">
          or drop it here. It holds a folder for each class, as in pets/cats/ and pets/dogs/. Up to{' '}
          {formatCount(MAX_FILES)} files.
        </span>
      </label>
      {problem && <Notice tone="error">{problem}</Notice>}
      {!problem && leftOut.length > 0 && <Notice tone="warning">{leftOut.join(' ')}</Notice>}
    </div>
  );
}

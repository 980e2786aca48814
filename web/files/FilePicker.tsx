import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { reportSuccess, useProblem } from '../ui/problem';
import './file-picker.css';
import { FileProblem } from './problem';

export interface PickedFile {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

interface Props {
  /** The button's text, such as "Choose a CSV file". */
  label: string;
  /** What the file should hold. The size limit is added to it. */
  hint?: ComponentChildren;
  /** What the browser's dialog offers. A drop is not filtered: a file is judged by its content. */
  accept?: string;
  multiple?: boolean;
  /** The most that one file may take. A larger one is refused unread. */
  maxBytes: number;
  /** Gets at least one file. The message of what it throws is shown under the zone, after the files' names. */
  onFiles(files: PickedFile[]): void | Promise<void>;
}

/** Rounded up, so that a file just over a limit does not seem to meet it. */
const megabytes = (bytes: number) => `${(Math.ceil(bytes / 1e5) / 10).toLocaleString('en')} MB`;

async function readFile(file: File, maxBytes: number): Promise<PickedFile> {
  if (file.size > maxBytes) {
    throw new FileProblem(
      `The file is too large: it takes ${megabytes(file.size)}, and the limit is ${megabytes(maxBytes)}.`,
    );
  }
  const buffer = await file.arrayBuffer().catch(() => {
    throw new FileProblem('It could not be read. It may be a folder, or have been moved.');
  });
  if (buffer.byteLength === 0) throw new FileProblem('The file is empty.');
  return { name: file.name, bytes: new Uint8Array(buffer) };
}

const carriesFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files') ?? false;

/** A browser opens a file that misses every drop zone, in place of the page and its run. */
function useIgnoreStrayDrops(): void {
  useEffect(() => {
    const ignore = (event: DragEvent) => carriesFiles(event) && event.preventDefault();
    const mounted = new AbortController();
    addEventListener('dragover', ignore, { signal: mounted.signal });
    addEventListener('drop', ignore, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);
}

/** A button and a drop zone that read files into memory. Nothing leaves the browser. */
export function FilePicker({ label, hint, accept, multiple = false, maxBytes, onFiles }: Props) {
  const [isOver, setOver] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useProblem();
  useIgnoreStrayDrops();

  async function take(files: File[]) {
    if (files.length === 0 || isBusy) return;
    setProblem('');
    setBusy(true);
    try {
      if (files.length > 1 && !multiple) throw new FileProblem('Choose one file at a time.');
      await onFiles(await Promise.all(files.map((file) => readFile(file, maxBytes))));
      reportSuccess();
    } catch (error) {
      const names = files.map((file) => file.name).join(', ');
      setProblem(`${names}: ${error instanceof Error ? error.message : String(error)}`);
    } finally {
      setBusy(false);
    }
  }

  return (
    <div class="file-picker">
      <label
        class={isOver ? 'drop-zone over' : 'drop-zone'}
        aria-busy={isBusy}
        onDragOver={(event) => setOver(carriesFiles(event))}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          setOver(false);
          take([...(event.dataTransfer?.files ?? [])]);
        }}
      >
        <input
          type="file"
          aria-label={label}
          accept={accept}
          multiple={multiple}
          onChange={({ currentTarget: input }) => {
            take([...(input.files ?? [])]);
            input.value = ''; // so that the same file, mended, can be chosen again
          }}
        />
        <span class="button">{isBusy ? 'Reading…' : label}</span>
        <span class="drop-hint">
          or drop {multiple ? 'them' : 'it'} here. {hint} Up to {megabytes(maxBytes)}.
        </span>
      </label>
      {problem && (
        <p class="notice error" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}

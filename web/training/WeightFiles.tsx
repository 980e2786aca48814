import type { ComponentChildren } from 'preact';
import { FilePicker } from '../files/FilePicker';
import type { Demo } from './demo';
import { useTraining } from './hooks';
import type { Training } from './training';

/** What stands beside each download's button. */
export interface FileNotes {
  /** Offers the run's `toOnnx`. */
  onnx?: string;
  /** What that file takes and gives. */
  signature?: ComponentChildren;
  weights?: string;
}

const MAX_BYTES = 100e6;
/** Time enough for a browser to begin a download, after which the file's memory is given back. */
const DOWNLOAD_MS = 10_000;

function saveFile(name: string, bytes: Uint8Array): void {
  const href = URL.createObjectURL(new Blob([bytes as Uint8Array<ArrayBuffer>]));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** Downloads the model or its weights, and uploads others. */
export function WeightFiles<D extends Demo>({ training, notes }: { training: Training<D>; notes?: FileNotes }) {
  const { onnx, signature, weights = 'as safetensors, with PyTorch’s names and layouts' } = notes ?? {};
  const isOff = useTraining(training, 'view') === null;
  const download = (method: 'onnx' | 'weights', ending: string) => () =>
    training.attempt(async () => saveFile(`${training.name}.${ending}`, await training.request(method)));

  return (
    <section class="card padded stack" aria-label="Weights">
      {onnx && (
        <div class="row">
          <button type="button" class="button" disabled={isOff} onClick={download('onnx', 'onnx')}>
            Download ONNX
          </button>
          <span class="note">{onnx}</span>
        </div>
      )}
      {signature}
      <div class="row">
        <button type="button" class="button" disabled={isOff} onClick={download('weights', 'safetensors')}>
          Download weights
        </button>
        <span class="note">{weights}</span>
      </div>
      <FilePicker
        label="Upload weights"
        hint="A new run begins from them."
        accept=".safetensors"
        maxBytes={MAX_BYTES}
        onFiles={([{ bytes }]) => training.request('upload', bytes)}
      />
    </section>
  );
}

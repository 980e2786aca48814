import { FilePicker } from '../files/FilePicker';
import type { Demo } from './demo';
import type { Training } from './training';

const MAX_BYTES = 100e6;
/** Time enough for a browser to begin a download, after which the file's memory is given back. */
const DOWNLOAD_MS = 10_000;

/** Downloads the model's weights, and uploads others. */
export function WeightFiles<D extends Demo>({ training }: { training: Training<D> }) {
  async function download(): Promise<void> {
    const href = URL.createObjectURL(new Blob([await training.request('weights')]));
    Object.assign(document.createElement('a'), { href, download: `${training.name}.safetensors` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  }

  return (
    <section class="card padded stack" aria-label="Weights">
      <div class="row">
        <button type="button" class="button" onClick={() => training.attempt(download)}>
          Download weights
        </button>
        <span class="note">as safetensors, with PyTorch’s names and layouts</span>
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

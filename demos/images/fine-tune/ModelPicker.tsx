import { FilePicker, type PickedFile } from '../../../web/files/FilePicker';
import type { Model } from './demo';

const MAX_BYTES = 400e6;

function surveyInWorker(files: PickedFile[], relaxedSimd: boolean): Promise<Model> {
  const worker = new Worker(new URL('./surveyor.ts', import.meta.url), { type: 'module' });
  return new Promise<Model>((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.model ? resolve(data.model) : reject(new Error(data.problem)));
    worker.onerror = () => reject(new Error('The worker that reads the model did not start.'));
    worker.postMessage({ files, relaxedSimd });
  }).finally(() => worker.terminate());
}

export function ModelPicker({ relaxedSimd, onModel }: { relaxedSimd: boolean; onModel(model: Model): void }) {
  return (
    <FilePicker
      label="Choose an ONNX model"
      hint="An image model, with its external data files if it has any."
      multiple
      maxBytes={MAX_BYTES}
      onFiles={async (files) => onModel(await surveyInWorker(files, relaxedSimd))}
    />
  );
}
